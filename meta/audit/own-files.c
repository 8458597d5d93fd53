#include "meta/audit/own-files.h"

#include "meta/base/name.h"
#include "meta/base/parallel.h"
#include "meta/manifest/partition.h"
#include "meta/statistics/blob.h"
#include "meta/table/branch-search.h"

#define UUID "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
#define ANY_BRANCH "(branch/branch-.+/)?"
#define FORMAT "(parquet|orc|avro|csv|json|text|lance|vortex|mosaic|row|blob|video)"
#define INDEX_FILE "index-" UUID "-[0-9]+|[a-z0-9_-]+-global-index-" UUID "\\.index"

/* `metadata/` is for Iceberg readers. */
static const char bookkeeping_pattern[] =
    "^" ANY_BRANCH "((snapshot|changelog)/(EARLIEST|LATEST)|"
    "(schema/schema|snapshot/snapshot|changelog/changelog)-[0-9]+|"
    "(tag/tag|consumer/consumer|service/service)-.*|metadata/.*)$|(^|/)_SUCCESS$";

/* As in cleanup, `statistics/stat-*` counts only without a dot. The last lines match temporary files. */
static const char metadata_pattern[] =
    "^(manifest/(manifest|manifest-list|index-manifest)-" UUID "(-[0-9]+|-changelog)*(\\.avro\\.sidecar)?|"
    "manifest/snapshot-[0-9]+-" UUID "\\.reassign-plan|"
    "index/(" INDEX_FILE ")|"
    "statistics/stat-[^/.]+|"
    "(statistics|" ANY_BRANCH "(snapshot|changelog|schema|tag|consumer))/"
    "(\\.[^/]+|(snapshot|schema)-[0-9]+)" UUID "\\.tmp)$";

/*
 * After the prefix: what a postponed bucket's writer adds; the number; a word such as "vector", "managed" or
 * a compression, around the format; and the ending of an extra file. An index that was rebuilt has no format.
 */
#define BUCKET_PATTERN                                                                                      \
    "^((%s)(-u-.+-s-[0-9]+-w-)?" UUID "-[0-9]+((\\.[a-z0-9]+){0,2}\\." FORMAT                               \
    "(\\.(gz|bz2|deflate|snappy|lz4|zst))?(\\.blobref|\\.row|\\.[0-9]+\\..+\\.lookup|(-[0-9]+)?\\.index)?|" \
    "\\.index)|(tmp-)?compacted-changelog-" UUID "(\\$[0-9]+-[0-9]+\\.cc-" FORMAT ")?|" INDEX_FILE ")$"

struct MetaOwnFiles {
    GRegex *bookkeeping;
    GRegex *metadata;
    GRegex *buckets;      /* their directories */
    GRegex *bucket_files; /* the names in those */
};

/* The sets hold pieces of patterns. */
typedef struct {
    MetaBranch *branch;
    const MetaIds *ids;
    GMutex lock; /* guards the sets */
    GHashTable *partitions;
    GHashTable *prefixes;
} Learning;

static void learn_prefix(Learning *learning, const char *prefix)
{
    g_hash_table_add(learning->prefixes, g_regex_escape_string(prefix, -1));
}

static gboolean learn_schema(gsize index, gpointer user, GError **error G_GNUC_UNUSED)
{
    Learning *learning = user;
    g_autoptr(MetaSchema) schema = meta_schema_load(learning->branch, learning->ids->ids[index], NULL);
    g_autofree char *top = schema != NULL ? meta_data_directory(schema, NULL) : NULL;
    if (top == NULL)
        return TRUE;
    g_autofree char *quoted_top = g_regex_escape_string(top, -1);
    GString *pattern = g_string_new(quoted_top);
    for (guint i = 0; i < schema->partition_keys->len; i++) {
        g_autofree char *key =
            meta_partition_escape(((const MetaField *)schema->partition_keys->pdata[i])->name);
        g_autofree char *quoted = g_regex_escape_string(key, -1);
        g_string_append_printf(pattern, "%s=[^/]+/", quoted);
    }
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&learning->lock);
    g_hash_table_add(learning->partitions, g_string_free(pattern, FALSE));
    learn_prefix(learning, meta_schema_option(schema, "data-file.prefix", "data-"));
    learn_prefix(learning, meta_schema_option(schema, "changelog-file.prefix", "changelog-"));
    return TRUE;
}

static gboolean learn_schemas(Learning *learning, MetaTable *table, GError **error)
{
    g_autoptr(GPtrArray) branches = meta_branches_list(table, error);
    for (guint i = 0; branches != NULL && i < branches->len; i++) {
        learning->branch = branches->pdata[i];
        g_autoptr(MetaIds) ids = meta_branch_ids(learning->branch, META_SCHEMAS, NULL);
        learning->ids = ids;
        if (ids != NULL && !meta_parallel_for(ids->count, meta_storage_parallelism(table->storage),
                                              learn_schema, learning, error))
            return FALSE;
    }
    return branches != NULL;
}

/* A pattern that matches any piece in the set. */
static char *any_of(GHashTable *pieces)
{
    g_autofree char **all = (char **)g_hash_table_get_keys_as_array(pieces, NULL);
    return all[0] != NULL ? g_strjoinv("|", all) : g_strdup("(?!)");
}

static gboolean compile(GRegex **regex, const char *pattern, GError **error)
{
    *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    return *regex != NULL || meta_damaged(error, "the schemas' partition keys or file prefixes are too long");
}

MetaOwnFiles *meta_own_files_load(MetaTable *table, GError **error)
{
    g_autoptr(GHashTable) partitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) prefixes = g_hash_table_new_similar(partitions);
    Learning learning = {.partitions = partitions, .prefixes = prefixes};
    /* pypaimon has used these whatever the options say. */
    learn_prefix(&learning, "data-");
    learn_prefix(&learning, "changelog-");
    g_mutex_init(&learning.lock);
    gboolean learned = learn_schemas(&learning, table, error);
    g_mutex_clear(&learning.lock);

    g_autofree char *any_partition = any_of(partitions);
    g_autofree char *any_prefix = any_of(prefixes);
    g_autofree char *buckets = g_strdup_printf("^(%s)bucket-([0-9]+|postpone)$", any_partition);
    g_autofree char *bucket_files = g_strdup_printf(BUCKET_PATTERN, any_prefix);
    g_autoptr(MetaOwnFiles) own = g_new0(MetaOwnFiles, 1);
    return learned && compile(&own->bookkeeping, bookkeeping_pattern, error) &&
                   compile(&own->metadata, metadata_pattern, error) &&
                   compile(&own->buckets, buckets, error) && compile(&own->bucket_files, bucket_files, error)
               ? g_steal_pointer(&own)
               : NULL;
}

void meta_own_files_free(MetaOwnFiles *own)
{
    g_clear_pointer(&own->bookkeeping, g_regex_unref);
    g_clear_pointer(&own->metadata, g_regex_unref);
    g_clear_pointer(&own->buckets, g_regex_unref);
    g_clear_pointer(&own->bucket_files, g_regex_unref);
    g_free(own);
}

gboolean meta_own_files_is_bucket(const MetaOwnFiles *own, const char *directory)
{
    return g_regex_match(own->buckets, directory, 0, NULL);
}

MetaPathKind meta_own_files_classify(const MetaOwnFiles *own, const char *path)
{
    if (g_str_has_prefix(path, META_STORE_DIRECTORY "/"))
        return META_PATH_PAIMONFS;
    if (g_regex_match(own->bookkeeping, path, 0, NULL))
        return META_PATH_BOOKKEEPING;
    g_autofree char *directory = g_path_get_dirname(path);
    gboolean is_own = meta_own_files_is_bucket(own, directory)
                          ? g_regex_match(own->bucket_files, meta_path_name(path), 0, NULL)
                          : g_regex_match(own->metadata, path, 0, NULL);
    return is_own ? META_PATH_PAIMON : META_PATH_FOREIGN;
}
