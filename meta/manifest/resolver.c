#include "meta/manifest/resolver.h"

#include "meta/base/out.h"
#include "meta/manifest/locator.h"
#include "meta/table/schema-sharing.h"

/*
 * Beyond these, a few megabytes each, a streaming resolver forgets what it has learned. One that keeps its
 * layouts has their schemas share fields instead.
 */
#define MAX_PARTITIONS 16384
#define MAX_LAYOUT_COLUMNS 65536

typedef struct {
    MetaSlice key;
    MetaLayout *layout;
} KnownLayout;

struct MetaResolver {
    MetaBranch *branch;
    MetaSchema *schema;
    MetaResolveFlags flags;

    GHashTable *partitions; /* a set of MetaPartition, by row */
    MetaPartition *last_partition;
    MetaLocator *locator;

    GHashTable *layouts; /* a set of KnownLayout */
    const KnownLayout *last_layout;
    gsize layout_columns;
    GString *layout_key;
    GHashTable *schemas; /* by id, those of the layouts that are kept beyond MAX_LAYOUT_COLUMNS */
    MetaSchema *base;    /* the last of those that is whole */
};

static void known_layout_free(gpointer data)
{
    KnownLayout *known = data;
    g_free((gpointer)known->key.data);
    meta_layout_free(known->layout);
    g_free(known);
}

MetaResolver *meta_resolver_new(MetaBranch *branch, MetaSchema *schema, MetaResolveFlags flags)
{
    MetaResolver *resolver = g_new(MetaResolver, 1);
    *resolver = (MetaResolver){
        .branch = g_atomic_rc_box_acquire(branch),
        .schema = g_atomic_rc_box_acquire(schema),
        .flags = flags,
        .partitions = g_hash_table_new_full(meta_slice_key_hash, meta_slice_key_equal,
                                            (GDestroyNotify)meta_partition_free, NULL),
        .locator = meta_locator_new(branch, schema),
        .layouts = g_hash_table_new_full(meta_slice_key_hash, meta_slice_key_equal, known_layout_free, NULL),
        .layout_key = g_string_new(NULL),
        .schemas =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)meta_schema_unref)};
    return resolver;
}

void meta_resolver_free(MetaResolver *resolver)
{
    g_hash_table_unref(resolver->partitions);
    g_hash_table_unref(resolver->layouts);
    g_string_free(resolver->layout_key, TRUE);
    g_hash_table_unref(resolver->schemas);
    meta_locator_free(resolver->locator);
    meta_schema_unref(resolver->schema);
    meta_branch_unref(resolver->branch);
    g_free(resolver);
}

/* Everything in an entry that its layout depends on. */
static MetaSlice layout_key(GString *key, const MetaEntry *entry)
{
    const gint64 head[] = {entry->schema_id, (gint64)entry->write_cols.encoded.size,
                           (gint64)meta_row_arity(entry->value_stats.min) * 2 +
                               (meta_row_arity(entry->min_key) > 0)};
    key->len = 0;
    meta_out_append(key, head, sizeof head);
    if (entry->write_cols.encoded.data != NULL)
        meta_out_append(key, entry->write_cols.encoded.data, entry->write_cols.encoded.size);
    if (entry->value_stats_cols.encoded.data != NULL)
        meta_out_append(key, entry->value_stats_cols.encoded.data, entry->value_stats_cols.encoded.size);
    return meta_slice_of_text(key);
}

static MetaSchema *load_written(MetaResolver *resolver, gint64 id, GError **error)
{
    MetaSchema *known =
        id == resolver->schema->id ? resolver->schema : g_hash_table_lookup(resolver->schemas, &id);
    if (known != NULL)
        return g_atomic_rc_box_acquire(known);
    g_autoptr(MetaSchema) whole = meta_schema_load(resolver->branch, id, error);
    if (whole == NULL || whole->id != id || resolver->layout_columns <= MAX_LAYOUT_COLUMNS ||
        !(resolver->flags & META_RESOLVE_KEEP))
        return g_steal_pointer(&whole);
    MetaSchema *kept = resolver->base != NULL ? meta_schema_share_fields(whole, resolver->base) : NULL;
    if (kept == NULL)
        kept = resolver->base = g_steal_pointer(&whole);
    g_hash_table_insert(resolver->schemas, &kept->id, kept);
    return g_atomic_rc_box_acquire(kept);
}

static const KnownLayout *learn_layout(MetaResolver *resolver, const MetaEntry *entry, MetaSlice key,
                                       GError **error)
{
    g_autoptr(MetaSchema) written = load_written(resolver, entry->schema_id, error);
    if (written == NULL)
        return NULL;
    if (resolver->layout_columns > MAX_LAYOUT_COLUMNS && !(resolver->flags & META_RESOLVE_KEEP)) {
        g_hash_table_remove_all(resolver->layouts);
        resolver->layout_columns = 0;
    }
    KnownLayout *known = g_new(KnownLayout, 1);
    *known =
        (KnownLayout){{g_memdup2(key.data, key.size), key.size},
                      meta_layout_new(entry, written,
                                      resolver->flags & META_RESOLVE_OWN_NAMES ? written : resolver->schema)};
    resolver->layout_columns += written->fields->len + known->layout->stats->len;
    g_hash_table_add(resolver->layouts, known);
    return known;
}

const MetaLayout *meta_resolver_layout(MetaResolver *resolver, const MetaEntry *entry, GError **error)
{
    MetaSlice key = layout_key(resolver->layout_key, entry);
    const KnownLayout *known = resolver->last_layout;
    if (known == NULL || !meta_slice_equal(known->key, key))
        known = g_hash_table_lookup(resolver->layouts, &key);
    resolver->last_layout = known != NULL ? known : learn_layout(resolver, entry, key, error);
    return resolver->last_layout != NULL ? resolver->last_layout->layout : NULL;
}

static MetaPartition *learn_partition(MetaResolver *resolver, MetaSlice row, GError **error)
{
    MetaPartition *partition = meta_partition_new(resolver->schema, row, error);
    if (partition == NULL)
        return NULL;
    if (g_hash_table_size(resolver->partitions) > MAX_PARTITIONS && !(resolver->flags & META_RESOLVE_KEEP))
        g_hash_table_remove_all(resolver->partitions);
    g_hash_table_add(resolver->partitions, partition);
    return partition;
}

const MetaPartition *meta_resolver_partition(MetaResolver *resolver, MetaSlice row, GError **error)
{
    MetaPartition *partition = resolver->last_partition;
    if (partition == NULL || !meta_slice_equal(partition->row, row))
        partition = g_hash_table_lookup(resolver->partitions, &row);
    resolver->last_partition = partition != NULL ? partition : learn_partition(resolver, row, error);
    return resolver->last_partition;
}

gboolean meta_resolver_path(MetaResolver *resolver, const MetaPartition *partition, gint64 bucket,
                            MetaSlice file_name, GString *path, GError **error)
{
    const char *directory =
        meta_locator_find(resolver->locator, (MetaPartition *)partition, file_name, error);
    if (directory == NULL)
        return FALSE;

    path->len = 0;
    meta_out_append(path, directory, strlen(directory));
    meta_out_append(path, "bucket-", strlen("bucket-"));
    if (bucket == META_POSTPONE_BUCKET)
        g_string_append(path, "postpone");
    else
        meta_out_digits(path, bucket);
    meta_out_append(path, "/", 1);
    meta_out_append(path, file_name.data, file_name.size);
    return TRUE;
}

static gboolean pack_path(MetaResolver *resolver, const MetaPartition *partition, const MetaEntry *entry,
                          GString *path, GError **error)
{
    gint64 bucket = entry->bucket;
    g_autofree char *name = meta_file_name_pack(entry->file_name, &bucket);
    return meta_resolver_path(resolver, partition, bucket, meta_slice_of_string(name), path, error);
}

gboolean meta_resolver_entry_path(MetaResolver *resolver, const MetaEntry *entry, GString *path,
                                  GError **error)
{
    const MetaPartition *partition = meta_resolver_partition(resolver, entry->partition, error);
    if (partition != NULL && meta_file_name_is_packed(entry->file_name))
        return pack_path(resolver, partition, entry, path, error);
    return partition != NULL &&
           meta_resolver_path(resolver, partition, entry->bucket, entry->file_name, path, error);
}
