#include "meta/audit/walk-steps.h"
#include "meta/base/limits.h"
#include "meta/base/name.h"
#include "meta/base/out.h"
#include "meta/storage/listing.h"

/* Lists are read once each, so this serves little but schemas. */
#define CACHE_SIZE (8 * META_MIB)

MetaHash meta_walk_path_key(const char *path)
{
    return (MetaHash){.low = meta_hash(meta_slice_of_string(path)).low,
                      .high = meta_hash(meta_slice_of_string(meta_path_name(path))).high};
}

MetaHash meta_walk_key(const MetaWalk *walk, const MetaNamedFile *file, gboolean *outside)
{
    g_autofree char *inner = NULL;
    g_autoptr(MetaStorage) storage =
        file->external != NULL ? meta_table_locate(walk->table, file->path, file->external, &inner, NULL)
                               : NULL;
    gboolean moved_within = storage == walk->table->storage;
    *outside = file->external != NULL && !moved_within;
    return meta_walk_path_key(moved_within ? inner : file->path);
}

gboolean meta_walk_keep_going(const MetaWalk *walk, GError **error)
{
    return meta_keep_going(error) && meta_outage_rule_out(&walk->outage, error);
}

MetaStorage *meta_walk_locate(MetaWalk *walk, const MetaNamedFile *file, char **inner, GError **error)
{
    g_autoptr(MetaStorage) storage = meta_table_locate(walk->table, file->path, file->external, inner, error);
    return storage == NULL || storage == walk->table->storage ? g_steal_pointer(&storage)
                                                              : meta_outage_watch(&walk->outage, storage);
}

MetaHeld *meta_walk_find(const MetaWalk *walk, const MetaNamedFile *file)
{
    return meta_packed_map_find(&walk->held, meta_walk_key(walk, file, &(gboolean){FALSE}));
}

gboolean meta_walk_wants(const MetaWalk *walk, const char *path)
{
    /* Who holds a schema depends on every file. */
    if (walk->options.only_name == NULL || g_str_has_prefix(walk->options.only_name, "schema-"))
        return TRUE;
    return g_str_equal(meta_path_name(path), walk->options.only_name);
}

gboolean meta_walk_reserve(MetaWalk *walk, GError **error)
{
    /* Roughly: a root with its strings and its share of the lists in the cache, and a path. */
    const gsize root_cost = 1024;
    const gsize path_cost = 80;
    gsize roots = walk->roots != NULL ? walk->roots->len : 0;
    gsize size = meta_packed_map_cost(&walk->held) + meta_packed_map_cost(&walk->identities) +
                 meta_packed_map_cost(&walk->files) + meta_packed_map_cost(&walk->manifests) +
                 meta_packed_map_count(&walk->files) * path_cost + roots * root_cost;
    return meta_reservation_resize(&walk->reservation, size, meta_packed_map_count(&walk->held), error);
}

MetaHeld *meta_walk_hold(MetaWalk *walk, MetaHash key, gint64 size, gboolean outside, guint32 *index)
{
    MetaHeld *held = meta_packed_map_get(&walk->held, key, index);
    held->size_in_doubt |= size == 0;
    size = size != META_ABSENT ? size : 0;
    held->size_in_doubt |= held->named && held->size != size;
    held->named = TRUE;
    held->size = size;
    held->outside = outside;
    return held;
}

MetaWalkFile *meta_walk_name(MetaWalk *walk, const MetaNamedFile *file, MetaRootSet holders,
                             MetaRootSet dependents)
{
    gboolean outside = FALSE;
    MetaHash key = meta_walk_key(walk, file, &outside);
    MetaHeld *held = meta_walk_hold(walk, key, file->size, outside, NULL);
    meta_walk_add(walk, held->holders, holders);

    const gint64 claims[] = {file->kind, file->size};
    MetaWalkFile *named = meta_packed_map_get(
        &walk->files, meta_hash_extend(key, (MetaSlice){(const guint8 *)claims, sizeof claims}), NULL);
    if (named->file.path == NULL)
        named->file = (MetaNamedFile){
            file->kind, g_string_chunk_insert(walk->strings, file->path),
            file->external != NULL ? g_string_chunk_insert(walk->strings, file->external) : NULL, file->size};
    meta_walk_add(walk, named->holders, holders);
    meta_walk_add(walk, named->dependents, dependents);
    return named;
}

void meta_walk_name_schema(MetaWalk *walk, gint64 id, MetaRootSet roots, gboolean needed)
{
    for (guint i = 0; i < walk->branches->len; i++) {
        const MetaWalkBranch *branch = meta_walk_branch(walk, i);
        MetaRootSet own = meta_set_and(walk->pool, roots, branch->roots);
        if (meta_set_is_empty(own))
            continue;
        g_autofree char *path = meta_branch_id_path(branch->branch, META_SCHEMAS, id);
        MetaNamedFile file = {META_FILE_SCHEMA, path, NULL, META_ABSENT};
        meta_walk_name(walk, &file, own, needed ? own : META_NO_ROOTS)->schema_id = id;
    }
}

void meta_walk_fault(MetaWalk *walk, MetaFileKind kind, const char *path, const GError *error,
                     MetaRootSet roots)
{
    if (meta_set_is_empty(roots))
        return;
    MetaFault *fault = g_hash_table_lookup(walk->faults_by_path, path);
    if (fault == NULL) {
        fault = g_new(MetaFault, 1);
        /* A sidecar is of no use once its statistics file is lost. */
        *fault = (MetaFault){kind, g_string_chunk_insert(walk->strings, path), g_error_copy(error),
                             .hides = kind != META_FILE_STATISTICS || !meta_error_is_missing(error)};
        g_ptr_array_add(walk->faults, fault);
        g_hash_table_insert(walk->faults_by_path, (gpointer)fault->path, fault);
    }
    meta_walk_add(walk, fault->roots, roots);
}

static void fault_free(gpointer fault)
{
    g_error_free(((MetaFault *)fault)->error);
    g_free(fault);
}

gboolean meta_walk_require_no_fault(const MetaWalk *walk, gboolean only_hiding, GError **error)
{
    for (guint i = 0; i < walk->faults->len; i++) {
        const MetaFault *fault = walk->faults->pdata[i];
        if ((fault->hides || !only_hiding) && !meta_set_covers(walk->gone, fault->roots))
            return meta_fail_as(fault->error, error);
    }
    return TRUE;
}

MetaSchema *meta_walk_schema(MetaWalk *walk, MetaRootSet roots)
{
    const MetaRoot *root = meta_walk_root(walk, meta_set_last(roots));
    g_autoptr(GError) failure = NULL;
    MetaSchema *schema = meta_schema_load(root->branch, root->schema_id, &failure);
    schema = schema != NULL ? schema : meta_schema_load_any(root->branch);
    g_autoptr(MetaBranch) trunk = meta_branch_new(walk->table, META_MAIN_BRANCH);
    schema = schema != NULL ? schema : meta_schema_load_any(trunk);
    if (schema != NULL)
        return schema;

    g_autofree char *path = meta_branch_id_path(root->branch, META_SCHEMAS, root->schema_id);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&walk->lock);
    meta_walk_fault(walk, META_FILE_SCHEMA, path, failure, meta_set_of(meta_set_last(roots)));
    meta_walk_add(walk, walk->incomplete, roots);
    meta_walk_add(walk, walk->lost_deletes, roots);
    return NULL;
}

guint32 meta_walk_previous(const MetaWalk *walk, guint32 root)
{
    const MetaRoot *later = meta_walk_root(walk, root);
    for (guint32 at = root; at-- > 0;) {
        const MetaRoot *earlier = meta_walk_root(walk, at);
        if (earlier->branch != later->branch || earlier->series == META_SNAPSHOTS)
            return earlier->branch == later->branch && earlier->id == meta_add(later->id, -1) ? at
                                                                                              : META_NO_ROOT;
    }
    return META_NO_ROOT;
}

const MetaWalkBranch *meta_walk_find_branch(const MetaWalk *walk, const char *name)
{
    for (guint i = 0; i < walk->branches->len; i++)
        if (g_str_equal(meta_walk_branch(walk, i)->branch->name, name))
            return meta_walk_branch(walk, i);
    return NULL;
}

void meta_out_roots(GString *out, const char *key, const MetaWalk *walk, MetaRootSet roots)
{
    static const char *const keys[] = {
        [META_SNAPSHOTS] = "snapshots", [META_TAGS] = "tags", [META_CHANGELOGS] = "changelogs"};
    meta_out_open_array(out, key);
    for (guint i = 0; i < walk->branches->len; i++) {
        MetaRootSet own = meta_set_and(walk->pool, roots, meta_walk_branch(walk, i)->roots);
        if (meta_set_is_empty(own))
            continue;
        meta_out_open(out, NULL);
        meta_out_string(out, "branch", meta_walk_branch(walk, i)->branch->name);
        for (MetaSeries series = 0; series < G_N_ELEMENTS(keys); series++) {
            meta_out_open_array(out, keys[series]);
            META_SET_FOREACH (index, own) {
                const MetaRoot *root = meta_walk_root(walk, index);
                if (root->series == series && root->name != NULL && series == META_TAGS)
                    meta_out_string(out, NULL, root->name);
                else if (root->series == series && root->name != NULL)
                    meta_out_int(out, NULL, root->id);
            }
            meta_out_close_array(out);
        }
        meta_out_close(out);
    }
    meta_out_close_array(out);
}

static void note_listed(gpointer user, const char *directory, const GPtrArray *entries)
{
    MetaWalk *walk = user;
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *path = meta_path_join(directory, ((const MetaDirEntry *)entries->pdata[i])->name);
        MetaHeld *held = meta_packed_map_get(&walk->held, meta_walk_path_key(path), NULL);
        held->listed_first = TRUE;
    }
    /* The listing notices a cancellation itself. */
    meta_walk_reserve(walk, NULL);
}

static MetaWalk *walk_new(MetaTable *table, const MetaWalkOptions *options)
{
    MetaWalk *walk = g_new(MetaWalk, 1);
    *walk = (MetaWalk){.options = *options,
                       .config = *table->config,
                       .outage.home = table->storage,
                       .branches = g_array_new(FALSE, TRUE, sizeof(MetaWalkBranch)),
                       .reservation.cache = table->config->cache,
                       .pool = meta_set_pool_new(),
                       .repeats = g_array_new(FALSE, FALSE, sizeof(MetaRepeat)),
                       .faults = g_ptr_array_new_with_free_func(fault_free),
                       .faults_by_path = g_hash_table_new(g_str_hash, g_str_equal),
                       .strings = g_string_chunk_new(1 << 16)};
    walk->config.cache = meta_cache_new(CACHE_SIZE);
    walk->config.refresh = G_TIME_SPAN_DAY;
    g_autoptr(MetaStorage) watched = meta_outage_watch(&walk->outage, table->storage);
    walk->table = meta_table_with(table, &walk->config, watched);
    if (options->progress == NULL)
        walk->options.progress = &walk->own_progress;
    g_mutex_init(&walk->lock);
    meta_packed_map_init(&walk->held, sizeof(MetaHeld));
    meta_packed_map_init(&walk->files, sizeof(MetaWalkFile));
    meta_packed_map_init(&walk->manifests, sizeof(MetaWalkManifest));
    meta_packed_map_init(&walk->identities, sizeof(MetaIdentity));
    meta_packed_map_init(&walk->strays, sizeof(MetaStray));
    return walk;
}

MetaWalk *meta_walk_run(MetaTable *table, const MetaWalkOptions *options, GError **error)
{
    static const MetaListing first_listing = {.visit = note_listed};
    g_autoptr(MetaWalk) walk = walk_new(table, options);
    gboolean ok = (!options->list_first || meta_listing_run(table->storage, &first_listing, walk, error)) &&
                  meta_walk_read_roots(walk, error) && meta_walk_read_indexes(walk, error) &&
                  meta_walk_read_statistics(walk, error) && meta_walk_read_entries(walk, error) &&
                  meta_walk_read_blob_refs(walk, error) && meta_walk_keep_going(walk, error);
    return ok ? g_steal_pointer(&walk) : NULL;
}

void meta_walk_free(MetaWalk *walk)
{
    for (guint i = 0; i < meta_packed_map_count(&walk->manifests); i++)
        g_strfreev(meta_packed_map_at(&walk->manifests, MetaWalkManifest, i)->extra_files);
    meta_packed_map_clear(&walk->held);
    meta_packed_map_clear(&walk->files);
    meta_packed_map_clear(&walk->manifests);
    meta_packed_map_clear(&walk->identities);
    meta_packed_map_clear(&walk->strays);
    g_array_unref(walk->repeats);
    g_ptr_array_unref(walk->faults);
    g_hash_table_unref(walk->faults_by_path);
    g_string_chunk_free(walk->strings);
    g_mutex_clear(&walk->lock);
    meta_set_pool_free(walk->pool);
    g_array_unref(walk->branches);
    g_clear_pointer(&walk->roots, g_ptr_array_unref);
    meta_cache_free(walk->config.cache);
    meta_table_unref(walk->table);
    meta_outage_clear(&walk->outage);
    meta_reservation_clear(&walk->reservation);
    g_free(walk);
}
