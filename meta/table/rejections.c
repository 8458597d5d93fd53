#include "meta/table/rejections.h"

#include "meta/table/rules/review.h"
#include "meta/table/snapshot.h"

static gboolean has_blob_files(const MetaSchema *schema)
{
    for (guint i = 0; i < schema->fields->len; i++) {
        const MetaField *field = schema->fields->pdata[i];
        if (meta_type_holds_blobs(&field->type) && field->dedicated)
            return TRUE;
    }
    return FALSE;
}

/* The oldest release that can have written `latest`, as 100 * major + minor, by the keys that it has. */
static int find_release(const MetaSchema *schema, const MetaSnapshot *latest)
{
    static const struct {
        const char *key;
        int release;
    } marks[] = {{"writerVersion", 201}, {"uuid", 200}, {"nextRowId", 103}, {"baseManifestListSize", 101}};
    for (gsize i = 0; latest != NULL && i < G_N_ELEMENTS(marks); i++)
        if (meta_json_get(latest->json, marks[i].key) != NULL)
            return marks[i].release;
    return schema->version >= 3 ? 9 : schema->version == 2 ? 8 : ALWAYS;
}

static GHashTable *index_options(const MetaSchema *schema)
{
    /* Java takes the first that is set. */
    static const char *const older_keys[][2] = {{"ignore-delete", "first-row.ignore-delete"},
                                                {"ignore-delete", "deduplicate.ignore-delete"},
                                                {"ignore-delete", "partial-update.ignore-delete"},
                                                {"write-only", "write.compaction-skip"},
                                                {"clustering.columns", "sink.clustering.by-columns"},
                                                {"scan.timestamp-millis", "log.scan.timestamp-millis"}};
    GHashTable *options = g_hash_table_new(g_str_hash, g_str_equal);
    META_JSON_FOREACH (item, schema->options)
        g_hash_table_insert(options, item->key, (char *)meta_option_text(item, NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(older_keys); i++)
        if (g_hash_table_lookup(options, older_keys[i][0]) == NULL)
            g_hash_table_insert(options, (char *)older_keys[i][0],
                                g_hash_table_lookup(options, older_keys[i][1]));
    return options;
}

GPtrArray *meta_rejections_find(MetaBranch *branch, const MetaSchema *schema, GError **error)
{
    /* One that is damaged tells of no release, and is for others to report. */
    g_autoptr(MetaSnapshot) latest = NULL;
    gboolean has_snapshot = !meta_snapshot_load_latest(branch, &latest, NULL) || latest != NULL;
    g_autoptr(GHashTable) options = index_options(schema);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    const MetaReview review = {branch, schema, options, find_release(schema, latest), has_blob_files(schema),
                               found};

    /* A catalog loads the other types as tables that have no snapshots, and validates nothing. */
    const char *type = meta_review_option(&review, "type");
    if (type != NULL && !meta_is_among_any_case(type, "table materialized-table")) {
        if (has_snapshot)
            meta_reject(&review, meta_is_among_any_case(type, "object-table") ? 103 : 9,
                        "the option type is \"%s\", which is no table with snapshots", type);
        return g_steal_pointer(&found);
    }
    meta_review_values(&review);
    meta_review_combinations(&review);
    meta_review_columns(&review);
    meta_review_merging(&review);
    return meta_review_references(&review, error) ? g_steal_pointer(&found) : NULL;
}

static gboolean check_accepted(MetaBranch *branch, const MetaSchema *schema, GError **error)
{
    g_autoptr(GPtrArray) rejections = meta_rejections_find(branch, schema, error);
    for (guint i = 0; rejections != NULL && i < rejections->len; i++) {
        const MetaRejection *rejection = rejections->pdata[i];
        if (rejection->certain) {
            g_autofree char *path = meta_branch_id_path(branch, META_SCHEMAS, schema->id);
            meta_fail(error, ENOTSUP, "%s", rejection->message);
            return meta_blame(error, path);
        }
    }
    return rejections != NULL;
}

static gboolean decides_rows(const char *key)
{
    static const char *const words[] = {"merge-engine",
                                        "fields.",
                                        "sequence.",
                                        "ignore-delete",
                                        "remove-record",
                                        "deletion-vectors.",
                                        "data-evolution.",
                                        "postpone.",
                                        "force-lookup",
                                        "changelog-producer",
                                        "scan",
                                        "incremental-",
                                        "chain-table.",
                                        "query-auth.",
                                        "orc.timestamp",
                                        "orc.proleptic",
                                        "partition.legacy-name",
                                        "partition.default-name",
                                        "path-directory"};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        if (strstr(key, words[i]) != NULL)
            return TRUE;
    return FALSE;
}

/* The name of a column or an option by which the two make other rows of the same files, or NULL. */
static const char *find_difference(const MetaSchema *a, const MetaSchema *b)
{
    const MetaField *retyped = meta_find_retyped(a, b);
    if (retyped != NULL)
        return retyped->name;
    for (guint i = 0; i < a->fields->len; i++) {
        const MetaField *left = a->fields->pdata[i];
        const MetaField *right = b->fields->pdata[i];
        if (left->id != right->id || !g_str_equal(left->name, right->name))
            return left->name;
    }
    g_autoptr(GHashTable) options_a = index_options(a);
    g_autoptr(GHashTable) options_b = index_options(b);
    const MetaSchema *both[] = {a, b};
    for (gsize i = 0; i < G_N_ELEMENTS(both); i++)
        META_JSON_FOREACH (item, both[i]->options)
            if (decides_rows(item->key) && g_strcmp0(g_hash_table_lookup(options_a, item->key),
                                                     g_hash_table_lookup(options_b, item->key)) != 0)
                return item->key;
    return NULL;
}

gboolean meta_rejections_check(MetaBranch *branch, const MetaSchema *schema, GError **error)
{
    if (branch->named || meta_branch_is_main(branch))
        return check_accepted(branch, schema, error);
    g_autoptr(MetaBranch) trunk = meta_branch_new(branch->table, META_MAIN_BRANCH);
    g_autoptr(MetaSchema) lent = meta_schema_load_latest(trunk, error);
    return lent != NULL && check_accepted(trunk, lent, error);
}

gboolean meta_rejections_check_own_schema(MetaBranch *branch, GError **error)
{
    if (branch->named || meta_branch_is_main(branch))
        return TRUE;
    g_autoptr(MetaBranch) trunk = meta_branch_new(branch->table, META_MAIN_BRANCH);
    g_autoptr(MetaSchema) lent = meta_schema_load_latest(trunk, error);
    g_autoptr(MetaSchema) schema = lent != NULL ? meta_schema_load_latest(branch, error) : NULL;
    if (schema == NULL)
        return FALSE;
    const char *difference = find_difference(lent, schema);
    return difference == NULL ||
           meta_fail(
               error, ENOTSUP,
               "with the table option branch=%s, Java reads that branch under main's schema, which differs "
               "from its own in \"%s\"; make them agree, or go by its own with --branch or under branches/",
               branch->name, difference);
}
