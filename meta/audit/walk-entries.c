/* The step of the walk that reads each manifest once, and works out where each file is live. */
#include "meta/audit/blob-refs.h"
#include "meta/audit/walk-steps.h"
#include "meta/base/name.h"
#include "meta/base/parallel.h"
#include "meta/manifest/scan.h"

/* A file of an entry, as a thread notes it until its turn at the lock. */
typedef struct {
    MetaHash identity;
    MetaHash key;
    gint64 size;
    gint32 schema_id;
    guint8 kind; /* MetaEntryKind */
    guint8 outside;
} Mention;

/* One manifest, read by one thread. */
typedef struct {
    MetaWalkEntry at;
    GString *path;
    MetaWalkEntryFunc visit;
    gpointer user;
    GArray *mentions; /* NULL on a revisit */
    gint64 net_rows;
} Reader;

static MetaRootSet users_of(const MetaWalk *walk, const MetaWalkManifest *manifest)
{
    return meta_set_or(walk->pool, manifest->data.set, manifest->log.set);
}

/* An entry of a packed changelog has the name and the size of its own part. */
static gboolean visit_pack(const MetaNamedFile *file, MetaNamedFileFunc visit, gpointer user, GError **error)
{
    MetaSlice name = meta_slice_of_string(meta_path_name(file->path));
    g_autofree char *uri = file->external != NULL ? meta_path_beside(file->external, name) : NULL;
    return visit(user, &(MetaNamedFile){file->kind, file->path, uri, META_ABSENT}, error);
}

gboolean meta_walk_entry_files(const MetaWalkEntry *at, MetaNamedFileFunc visit, gpointer user,
                               GError **error)
{
    const MetaEntry *entry = at->entry;
    g_autofree char *external =
        entry->external_path.data != NULL ? meta_slice_dup(entry->external_path) : NULL;
    MetaFileKind kind = meta_set_is_empty(at->manifest->data.set) ? META_FILE_CHANGELOG : META_FILE_DATA;
    MetaNamedFile own = {kind, at->path, external, entry->file_size};
    if (!(meta_file_name_is_packed(entry->file_name) ? visit_pack(&own, visit, user, error)
                                                     : visit(user, &own, error)))
        return FALSE;
    MetaSlice name;
    for (MetaArrayIter iter = meta_array_iter(&entry->extra_files); meta_array_next(&iter, &name);) {
        if (!meta_name_check("_EXTRA_FILES", name, error))
            return FALSE;
        g_autofree char *path = meta_path_beside(at->path, name);
        g_autofree char *uri = external != NULL ? meta_path_beside(external, name) : NULL;
        if (!visit(user, &(MetaNamedFile){META_FILE_EXTRA, path, uri, META_ABSENT}, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean mention_file(gpointer user, const MetaNamedFile *file, GError **error G_GNUC_UNUSED)
{
    Reader *reader = user;
    MetaWalk *walk = reader->at.walk;
    const char *only_name = walk->options.only_name;
    gboolean is_extra = file->kind == META_FILE_EXTRA;
    gboolean names_packs = is_extra && g_str_has_suffix(file->path, META_BLOB_REFS_SUFFIX) &&
                           (only_name == NULL || g_str_has_suffix(only_name, META_BLOB_PACK_SUFFIX));
    if (!names_packs && !meta_walk_wants(walk, file->path) &&
        (is_extra || !meta_slice_equal(reader->at.entry->file_name, meta_slice_of_string(only_name))))
        return TRUE;

    gboolean outside = FALSE;
    MetaHash key = meta_walk_key(walk, file, &outside);
    gint64 schema_id = reader->at.entry->schema_id;
    Mention mention = {is_extra ? meta_hash_extend(reader->at.identity, meta_slice_of_string(file->path))
                                : reader->at.identity,
                       key,
                       file->size,
                       is_extra ? -1 : (gint32)(schema_id >= 0 ? MIN(schema_id, G_MAXINT32) : G_MAXINT32),
                       reader->at.entry->kind,
                       outside};
    g_array_append_val(reader->mentions, mention);
    if (names_packs) {
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&walk->lock);
        meta_walk_name(walk, file, META_NO_ROOTS, META_NO_ROOTS);
    }
    return TRUE;
}

static gboolean visit_entry(gpointer user, const MetaEntry *entry, GError **error)
{
    Reader *reader = user;
    if (!meta_resolver_entry_path(reader->at.resolver, entry, reader->path, error))
        return FALSE;
    reader->at.entry = entry;
    reader->at.identity = meta_entry_identity(entry);
    reader->at.path = reader->path->str;
    reader->net_rows = meta_add(reader->net_rows,
                                entry->kind == META_ADD ? entry->row_count : meta_add(~entry->row_count, 1));
    return (reader->mentions == NULL || meta_walk_entry_files(&reader->at, mention_file, reader, error)) &&
           (reader->visit == NULL || reader->visit(reader->user, &reader->at, error));
}

static void enter_mention(MetaWalk *walk, const MetaWalkManifest *manifest, const Mention *mention)
{
    guint32 index = 0;
    MetaHeld *held = meta_walk_hold(walk, mention->key, mention->size, mention->outside, &index);
    /* A file that a changelog's own commit deleted stays until that changelog expires. */
    meta_walk_add(walk, held->holders,
                  mention->kind == META_ADD
                      ? manifest->log.set
                      : meta_set_and(walk->pool, manifest->delta.set, walk->changelogs));
    MetaRootSet roots = manifest->data.set;
    if (meta_set_is_empty(roots))
        return;

    MetaIdentity *identity = meta_packed_map_get(&walk->identities, mention->identity, NULL);
    if (mention->kind == META_ADD || meta_set_is_empty(identity->added)) {
        identity->held = index;
        identity->schema_id = mention->schema_id;
    }
    MetaRootSet *before = mention->kind == META_ADD ? &identity->added : &identity->deleted;
    MetaRepeat repeat = {mention->identity, mention->kind,
                         meta_set_or(walk->pool, meta_set_and(walk->pool, *before, roots), manifest->twice)};
    if (!meta_set_is_empty(repeat.roots) && mention->schema_id >= 0)
        g_array_append_val(walk->repeats, repeat);
    meta_walk_add(walk, *before, roots);
}

static gboolean enter_mentions(gpointer user, GError **error)
{
    Reader *reader = user;
    if (reader->mentions == NULL)
        return TRUE;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&reader->at.walk->lock);
    for (guint i = 0; i < reader->mentions->len; i++)
        enter_mention(reader->at.walk, reader->at.manifest, &g_array_index(reader->mentions, Mention, i));
    g_array_set_size(reader->mentions, 0);
    return meta_walk_reserve(reader->at.walk, error);
}

static void blame_manifest(MetaWalk *walk, const MetaWalkManifest *manifest, const GError *failure,
                           gboolean first_reading)
{
    g_autofree char *path = meta_manifest_path(manifest->ref.name);
    MetaRootSet data = manifest->data.set;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&walk->lock);
    meta_walk_fault(
        walk, META_FILE_MANIFEST, path, failure,
        meta_set_or(walk->pool, meta_set_minus(walk->pool, data, walk->changelogs), manifest->log.set));
    if (first_reading)
        meta_walk_add(walk, walk->incomplete, data);
    if (first_reading && manifest->ref.deleted != 0)
        meta_walk_add(walk, walk->lost_deletes, data);
}

static gboolean read_manifest(Reader *reader)
{
    static const MetaVisitor visitor = {.visit = visit_entry, .flush = enter_mentions};
    MetaWalk *walk = reader->at.walk;
    const MetaWalkManifest *manifest = reader->at.manifest;
    MetaRootSet users = users_of(walk, manifest);
    g_autoptr(MetaSchema) schema = meta_walk_schema(walk, users);
    if (schema == NULL)
        return FALSE;
    MetaBranch *branch = meta_walk_last_branch(walk, users);
    g_autoptr(MetaSchema) retyped = meta_schema_load_if_retyped(branch, manifest->ref.schema_id, schema);
    g_autoptr(MetaResolver) resolver = reader->at.resolver =
        meta_resolver_new(branch, retyped != NULL ? retyped : schema, META_RESOLVE_OWN_NAMES);
    g_autoptr(GString) path = reader->path = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    if (!meta_manifest_scan(walk->table, &manifest->ref, &visitor, reader, &failure))
        blame_manifest(walk, manifest, failure, reader->mentions != NULL);
    return failure == NULL;
}

gboolean meta_walk_revisit_one(MetaWalk *walk, const MetaWalkManifest *manifest, MetaWalkEntryFunc visit,
                               gpointer user)
{
    return read_manifest(&(Reader){{.walk = walk, .manifest = manifest}, .visit = visit, .user = user});
}

typedef struct {
    MetaWalk *walk;
    MetaRootSet roots;
    MetaWalkEntryFunc visit;
    gpointer user;
} Revisit;

static gboolean revisit_manifest(gsize index, gpointer user, GError **error)
{
    const Revisit *revisit = user;
    const MetaWalkManifest *manifest = meta_packed_map_at(&revisit->walk->manifests, MetaWalkManifest, index);
    revisit->walk->options.progress->done++;
    if (meta_set_meets(users_of(revisit->walk, manifest), revisit->roots))
        meta_walk_revisit_one(revisit->walk, manifest, revisit->visit, revisit->user);
    return meta_walk_keep_going(revisit->walk, error);
}

static gboolean for_each_manifest(MetaWalk *walk, MetaTaskFunc task, gpointer user, GError **error)
{
    meta_progress_begin(walk->options.progress, meta_packed_map_count(&walk->manifests), "manifests");
    return meta_parallel_for(meta_packed_map_count(&walk->manifests),
                             meta_storage_parallelism(walk->table->storage), task, user, error);
}

gboolean meta_walk_revisit(MetaWalk *walk, MetaRootSet roots, MetaWalkEntryFunc visit, gpointer user,
                           GError **error)
{
    return meta_set_is_empty(roots) ||
           for_each_manifest(walk, revisit_manifest, &(Revisit){walk, roots, visit, user}, error);
}

static gboolean enter_manifest(gsize index, gpointer user, GError **error)
{
    MetaWalk *walk = user;
    MetaWalkManifest *manifest = meta_packed_map_at(&walk->manifests, MetaWalkManifest, index);
    g_autoptr(GArray) mentions = g_array_new(FALSE, FALSE, sizeof(Mention));
    Reader reader = {{.walk = walk, .manifest = manifest},
                     NULL,
                     walk->options.visit_entry,
                     walk->options.user,
                     mentions,
                     0};
    read_manifest(&reader);
    manifest->net_rows = reader.net_rows;
    walk->options.progress->done++;
    return meta_walk_keep_going(walk, error);
}

typedef struct {
    MetaHash key;
    gint32 id;
    MetaRootSet roots;
} SchemaUse;

static void hold_live_files(MetaWalk *walk)
{
    g_auto(MetaPackedMap) schemas;
    meta_packed_map_init(&schemas, sizeof(SchemaUse));
    for (guint i = 0; i < meta_packed_map_count(&walk->identities); i++) {
        const MetaIdentity *identity = meta_packed_map_at(&walk->identities, MetaIdentity, i);
        MetaRootSet live = meta_set_minus(walk->pool, identity->added, identity->deleted);
        meta_walk_add(walk, meta_packed_map_at(&walk->held, MetaHeld, identity->held)->holders, live);
        if (identity->schema_id < 0)
            continue;
        SchemaUse *use = meta_packed_map_get(&schemas, (MetaHash){identity->schema_id, 0}, NULL);
        use->id = identity->schema_id;
        meta_walk_add(walk, use->roots, live);
    }
    for (guint i = 0; i < meta_packed_map_count(&schemas); i++) {
        const SchemaUse *use = meta_packed_map_at(&schemas, SchemaUse, i);
        meta_walk_name_schema(walk, use->id, use->roots, TRUE);
    }
}

gboolean meta_walk_read_entries(MetaWalk *walk, GError **error)
{
    if (!for_each_manifest(walk, enter_manifest, walk, error))
        return FALSE;
    hold_live_files(walk);
    return TRUE;
}

MetaRootSet meta_walk_live(const MetaWalk *walk, MetaHash identity)
{
    const MetaIdentity *known = meta_packed_map_find(&walk->identities, identity);
    MetaRootSet live =
        known != NULL ? meta_set_minus(walk->pool, known->added, known->deleted) : META_NO_ROOTS;
    return meta_set_minus(walk->pool, meta_set_minus(walk->pool, live, walk->changelogs), walk->lost_deletes);
}

MetaRootSet meta_walk_dependents(const MetaWalkEntry *at)
{
    MetaSetPool *pool = at->walk->pool;
    if (at->entry->kind != META_ADD)
        return META_NO_ROOTS;
    return meta_set_or(pool,
                       meta_set_and(pool, meta_walk_live(at->walk, at->identity), at->manifest->data.set),
                       at->manifest->log.set);
}
