/*
 * Each level of each bucket is replayed through the roots, with its live files in order of their least key.
 * If any two of them overlap, then two neighbours do, so only neighbours are compared.
 */
#include "meta/base/out.h"
#include "meta/base/parallel.h"
#include "meta/check/key-ranges.h"
#include "meta/check/rules.h"
#include "meta/types/row.h"

typedef struct {
    MetaHash identity;
    const char *name;
    MetaSlice min_key;
    MetaSlice max_key;
    MetaRootSet live;
} File;

typedef struct {
    MetaHash key;
    const char *directory;
    gint64 number;
    MetaSchema *schema; /* for the types of the keys */
    GArray *files;
} Level;

struct MetaLevelRule {
    GMutex lock; /* guards the rest during the walk */
    MetaPackedMap levels;
    MetaHashSet known;
    GStringChunk *strings;
    MetaFindings *findings;
};

MetaLevelRule *meta_level_rule_new(void)
{
    MetaLevelRule *rule = g_new0(MetaLevelRule, 1);
    g_mutex_init(&rule->lock);
    meta_packed_map_init(&rule->levels, sizeof(Level));
    rule->strings = g_string_chunk_new(1 << 16);
    return rule;
}

void meta_level_rule_free(MetaLevelRule *rule)
{
    for (guint i = 0; i < meta_packed_map_count(&rule->levels); i++) {
        meta_schema_unref(meta_packed_map_at(&rule->levels, Level, i)->schema);
        g_array_unref(meta_packed_map_at(&rule->levels, Level, i)->files);
    }
    meta_packed_map_clear(&rule->levels);
    meta_hash_set_clear(&rule->known);
    g_string_chunk_free(rule->strings);
    g_mutex_clear(&rule->lock);
    g_free(rule);
}

static const MetaField *key_field(const MetaSchema *schema, guint index)
{
    return schema->trimmed_keys->pdata[index];
}

static gboolean key_is_comparable(const MetaSchema *schema, MetaSlice key)
{
    MetaRow row;
    MetaValue value;
    if (!meta_row_open(&row, key, schema->trimmed_keys->len, "a key", NULL))
        return FALSE;
    for (guint i = 0; i < row.arity; i++)
        if (!meta_type_is_scalar(&key_field(schema, i)->type) ||
            !meta_row_get(&row, i, &key_field(schema, i)->type, &value, NULL))
            return FALSE;
    return row.arity > 0;
}

/* The key has passed key_is_comparable(). */
static MetaValue key_value(const MetaSchema *schema, MetaSlice key, guint index)
{
    MetaRow row;
    MetaValue value = {.is_null = TRUE};
    if (meta_row_open(&row, key, schema->trimmed_keys->len, "a key", NULL))
        meta_row_get(&row, index, &key_field(schema, index)->type, &value, NULL);
    return value;
}

static MetaSlice keep(MetaLevelRule *rule, MetaSlice bytes)
{
    return (MetaSlice){(const guint8 *)g_string_chunk_insert_len(rule->strings, (const char *)bytes.data,
                                                                 (gssize)bytes.size),
                       bytes.size};
}

void meta_level_rule_watch(MetaLevelRule *rule, const MetaWalkEntry *at)
{
    const MetaEntry *entry = at->entry;
    if (entry->kind != META_ADD || entry->level <= 0 || meta_row_arity(entry->min_key) == 0 ||
        meta_set_is_empty(at->manifest->data.set))
        return;
    const MetaLayout *layout = meta_resolver_layout(at->resolver, entry, NULL);
    /* Under that option, files are sorted by other columns than the key. */
    if (layout == NULL || meta_schema_overrides_key_order(layout->schema))
        return;
    MetaHash key = meta_bucket_fingerprint(entry->partition, entry->bucket, entry->level);
    /* REPLACE TABLE can change the types, and it leaves none of the old files live beside the new. */
    for (guint i = 0; i < layout->schema->trimmed_keys->len; i++)
        key = meta_hash_extend(key, meta_slice_of_string(key_field(layout->schema, i)->type_name));

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&rule->lock);
    if (!meta_hash_set_add(&rule->known, at->identity))
        return;
    Level *level = meta_packed_map_get(&rule->levels, key, NULL);
    if (level->files == NULL)
        *level = (Level){key,
                         g_string_chunk_insert_len(rule->strings, at->path,
                                                   (gssize)(strlen(at->path) - entry->file_name.size)),
                         entry->level, g_atomic_rc_box_acquire(layout->schema),
                         g_array_new(FALSE, FALSE, sizeof(File))};
    if (!key_is_comparable(level->schema, entry->min_key) ||
        !key_is_comparable(level->schema, entry->max_key))
        return;
    File file = {at->identity, (const char *)keep(rule, entry->file_name).data, keep(rule, entry->min_key),
                 keep(rule, entry->max_key), META_NO_ROOTS};
    g_array_append_val(level->files, file);
}

static char *describe_range(const MetaSchema *schema, const File *file)
{
    GString *text = g_string_new(NULL);
    const MetaSlice keys[] = {file->min_key, file->max_key};
    for (gsize end = 0; end < G_N_ELEMENTS(keys); end++) {
        g_string_append(text, end == 0 ? " [" : " to [");
        for (guint i = 0; i < schema->trimmed_keys->len; i++) {
            MetaValue value = key_value(schema, keys[end], i);
            meta_out_value(text, NULL, &key_field(schema, i)->type, &value);
        }
        meta_out_close_array(text);
    }
    return g_string_free(text, FALSE);
}

static void compare_neighbours(MetaFindings *findings, const Level *level, GTreeNode *lower, GTreeNode *upper)
{
    if (lower == NULL || upper == NULL)
        return;
    const File *a = g_tree_node_key(lower);
    const File *b = g_tree_node_key(upper);
    if (meta_key_rows_compare(level->schema, a->max_key, b->min_key) < 0)
        return;
    g_autofree char *path = g_strconcat(level->directory, b->name, NULL);
    gboolean hides = meta_findings_hide_values(findings);
    g_autofree char *own = hides ? g_strdup("") : describe_range(level->schema, b);
    g_autofree char *other = hides ? g_strdup("") : describe_range(level->schema, a);
    MetaRootSet roots = meta_set_and(findings->walk->pool, a->live, b->live);
    meta_findings_block(findings, roots);
    meta_findings_add(findings, &(MetaSubject){META_PROBLEM, "key-overlap", path, roots, NULL},
                      "its keys%s overlap the keys%s of %s, and both are at level %" G_GINT64_FORMAT, own,
                      other, a->name, level->number);
}

typedef struct {
    guint32 root;
    gboolean arrives;
    File *file;
} Change;

static int compare_changes(gconstpointer left, gconstpointer right)
{
    const Change *a = left;
    const Change *b = right;
    return a->root != b->root ? META_ORDER(a->root, b->root) : META_ORDER(a->arrives, b->arrives);
}

static int compare_files(gconstpointer left, gconstpointer right, gpointer schema)
{
    const File *a = left;
    const File *b = right;
    int order = meta_key_rows_compare(schema, a->min_key, b->min_key);
    return order != 0 ? order : strcmp(a->name, b->name);
}

/* The files are sorted, so their addresses are in key order. */
static int compare_addresses(gconstpointer a, gconstpointer b)
{
    return META_ORDER((const File *)a, (const File *)b);
}

static gboolean judge_level(gsize index, gpointer user, GError **error G_GNUC_UNUSED)
{
    MetaLevelRule *rule = user;
    const Level *level = meta_packed_map_at(&rule->levels, Level, index);
    g_array_sort_with_data(level->files, compare_files, level->schema);
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    for (guint i = 0; i < level->files->len; i++) {
        File *file = &g_array_index(level->files, File, i);
        file->live = meta_walk_live(rule->findings->walk, file->identity);
        MetaRun run;
        for (guint at = 0; meta_set_run(file->live, at, &run); at++)
            g_array_append_vals(changes, (Change[]){{run.first, TRUE, file}, {run.end, FALSE, file}}, 2);
    }
    g_array_sort(changes, compare_changes);

    g_autoptr(GTree) live = g_tree_new(compare_addresses);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        GTreeNode *node = change->arrives ? g_tree_insert_node(live, change->file, NULL)
                                          : g_tree_lookup_node(live, change->file);
        compare_neighbours(rule->findings, level, g_tree_node_previous(node),
                           change->arrives ? node : g_tree_node_next(node));
        if (change->arrives)
            compare_neighbours(rule->findings, level, node, g_tree_node_next(node));
        else
            g_tree_remove(live, change->file);
    }
    return TRUE;
}

gboolean meta_level_rule_judge(MetaLevelRule *rule, MetaFindings *findings, GError **error)
{
    rule->findings = findings;
    return meta_parallel_for(meta_packed_map_count(&rule->levels), meta_core_count(), judge_level, rule,
                             error);
}
