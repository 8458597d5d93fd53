#include "meta/files/pruner.h"

#include "meta/files/buckets.h"
#include "meta/files/condition-tests.h"
#include "meta/files/extent.h"
#include "meta/files/indexed.h"
#include "meta/index/container.h"

/* Key columns after these are judged by their own bounds alone. */
#define MAX_KEY_COLUMNS 32

struct MetaPruner {
    const MetaCondition *condition;
    MetaTable *table;
    const MetaSchema *schema;
    GPtrArray *fields; /* those that the condition names */
    guint *numbers;    /* by position in the schema: 1 for the first of `fields`, and 0 if it is not there */
    MetaBuckets *buckets; /* NULL if they tell nothing */
    gboolean is_off;
    gboolean has_column_files; /* data evolution: a row's columns can be in several files */
    gboolean combines_records;
    gboolean sorted_by_key;
};

/* Which columns may rule a file out. */
typedef enum { BY_KEYS, BY_ALL_COLUMNS } Basis;

/* What is known of one file. */
typedef struct {
    const MetaPruner *pruner;
    const MetaEntry *entry;
    const MetaLayout *layout;
    MetaExtent *extents; /* one for each of the pruner's `fields` */
    MetaBounds *keys;    /* the first columns of the least and the greatest key */
    guint key_count;
    const MetaField *unnamed; /* a column assumed to equal none of the condition's values */
} File;

gboolean meta_pruning_is_off(void)
{
    const char *value = g_getenv("PAIMONFS_NO_PRUNING");
    return value != NULL && *value != '\0';
}

MetaPruner *meta_pruner_new(const MetaCondition *condition, MetaBranch *branch, const MetaSchema *schema)
{
    MetaPruner *pruner = g_new(MetaPruner, 1);
    *pruner = (MetaPruner){
        .condition = condition,
        .table = branch->table,
        .schema = schema,
        .fields = g_ptr_array_new(),
        .numbers = g_new0(guint, schema->fields->len),
        .buckets = meta_buckets_new(condition, branch, schema),
        .is_off = meta_pruning_is_off(),
        .has_column_files = meta_schema_flag(schema, "data-evolution.enabled", FALSE),
        .combines_records = schema->primary_keys->len > 0 &&
                            (meta_schema_option_is(schema, "merge-engine", "partial-update") ||
                             meta_schema_option_is(schema, "merge-engine", "aggregation")),
        .sorted_by_key = !meta_schema_overrides_key_order(schema),
    };
    meta_condition_add_fields(condition, pruner->fields);
    for (guint i = 0; i < pruner->fields->len; i++)
        pruner->numbers[((const MetaField *)pruner->fields->pdata[i])->position] = i + 1;
    return pruner;
}

void meta_pruner_free(MetaPruner *pruner)
{
    g_ptr_array_unref(pruner->fields);
    g_free(pruner->numbers);
    g_clear_pointer(&pruner->buckets, meta_buckets_free);
    g_free(pruner);
}

gboolean meta_pruner_sees_combined_rows(const MetaPruner *pruner)
{
    return pruner->combines_records;
}

/* NULL if `field` is, or if the condition does not name it. */
static MetaExtent *extent_of(const File *file, const MetaField *field)
{
    guint number = field != NULL ? file->pruner->numbers[field->position] : 0;
    return number > 0 ? &file->extents[number - 1] : NULL;
}

static gboolean test_can_be(gconstpointer user, const MetaCondition *test, gboolean truth)
{
    const File *file = user;
    const MetaExtent *extent = extent_of(file, test->field);
    if (test->field != file->unnamed || test->kind != META_CONDITION_COMPARE)
        return meta_extent_can_be(extent, test, truth);
    return (meta_extent_relations(extent, &test->field->type, &test->value) &
            meta_test_relations(test, truth) & ~META_EQUAL) != 0;
}

static gboolean may_match(const File *file)
{
    return meta_condition_can_hold(file->pruner->condition, test_can_be, file);
}

/* A column that was added after the file was written is null in all of its rows. */
static void apply_schema(File *file, Basis basis)
{
    const MetaPruner *pruner = file->pruner;
    for (guint i = 0; i < pruner->fields->len; i++) {
        const MetaField *field = pruner->fields->pdata[i];
        file->extents[i] = pruner->has_column_files || basis == BY_KEYS ||
                                   meta_schema_field_with_id(file->layout->schema, field->id) != NULL
                               ? meta_extent_of_anything(&field->type)
                               : meta_extent_of_value(&field->type, &(MetaValue){.is_null = TRUE});
    }
}

static void apply_partition(File *file, const MetaPartition *partition)
{
    const GPtrArray *fields = file->pruner->schema->partition_keys;
    for (guint i = 0; i < fields->len; i++) {
        const MetaField *field = fields->pdata[i];
        MetaExtent *extent = extent_of(file, field);
        if (extent != NULL)
            *extent = meta_extent_of_value(&field->type, &partition->values[i]);
    }
}

static gboolean apply_stats(File *file, const MetaStats *stats, const GArray *columns, GError **error)
{
    MetaBoundsIter iter;
    if (!meta_bounds_open(&iter, stats, columns->len,
                          stats == &file->entry->key_stats ? "_KEY_STATS" : "_VALUE_STATS", error))
        return FALSE;
    for (guint i = 0; i < columns->len; i++) {
        const MetaColumn *column = &g_array_index(columns, MetaColumn, i);
        MetaExtent *extent = extent_of(file, column->current);
        gboolean wanted = extent != NULL && meta_type_is_scalar(&column->written->type);
        MetaBounds bounds;
        if (!meta_bounds_next(&iter, wanted ? &column->written->type : NULL, &bounds, error))
            return FALSE;
        if (wanted)
            meta_extent_apply_bounds(extent, file->entry, file->layout, column, bounds);
    }
    return TRUE;
}

/* Reads the keys as far as their order tells anything. */
static gboolean read_keys(File *file, GError **error)
{
    const GArray *keys = file->layout->keys;
    MetaBoundsIter iter;
    if (!meta_bounds_open(&iter, &(MetaStats){.min = file->entry->min_key, .max = file->entry->max_key},
                          keys->len, "_MIN_KEY or _MAX_KEY", error))
        return FALSE;
    while (file->key_count < MIN(keys->len, MAX_KEY_COLUMNS)) {
        const MetaColumn *key = &g_array_index(keys, MetaColumn, file->key_count);
        MetaBounds *range = &file->keys[file->key_count];
        if (key->current == NULL || !meta_type_keeps_values(&key->written->type, &key->current->type))
            break;
        if (!meta_bounds_next(&iter, &key->written->type, range, error))
            return FALSE;
        if (range->min.is_null || range->max.is_null)
            break;
        file->key_count++;
    }
    return TRUE;
}

/*
 * Whether a record may match whose key columns before `index` are those of the least key (`at_min`), or of
 * the greatest (`at_max`). Only while they are does that key limit the next column.
 */
static gboolean keys_may_match(File *file, guint index, gboolean at_min, gboolean at_max)
{
    if (index == file->key_count || (!at_min && !at_max))
        return may_match(file);
    const MetaColumn *key = &g_array_index(file->layout->keys, MetaColumn, index);
    const MetaType *type = &key->current->type;
    MetaBounds range = file->keys[index];
    range.min.is_null = !at_min;
    range.max.is_null = !at_max;

    MetaExtent unasked = meta_extent_of_anything(type);
    MetaExtent *extent = extent_of(file, key->current) != NULL ? extent_of(file, key->current) : &unasked;
    const MetaExtent whole = *extent;
    gboolean found = FALSE;
    if (!meta_type_sorts_as_compared(type) || !meta_type_sorts_as_compared(&key->written->type)) {
        meta_extent_apply_bounds(extent, file->entry, file->layout, key, range);
        found = may_match(file);
    } else if (meta_value_compare(type, &range.min, &range.max) == 0) {
        *extent = meta_extent_of_value(type, &range.min);
        found = keys_may_match(file, index + 1, TRUE, TRUE);
    } else {
        meta_extent_limit(extent, type, (MetaLimit){range.min, TRUE}, (MetaLimit){range.max, TRUE});
        found = may_match(file);
        *extent = meta_extent_of_value(type, &range.min);
        found = found || (at_min && keys_may_match(file, index + 1, TRUE, FALSE));
        *extent = meta_extent_of_value(type, &range.max);
        found = found || (at_max && keys_may_match(file, index + 1, FALSE, TRUE));
    }
    *extent = whole;
    return found;
}

static gboolean bucket_key_may_match(gpointer user, const MetaValue *key)
{
    File file = *(const File *)user;
    gsize size = file.pruner->fields->len * sizeof(MetaExtent);
    file.extents = memcpy(g_alloca(size), file.extents, size);
    const GPtrArray *fields = meta_buckets_fields(file.pruner->buckets);
    for (guint i = 0; i < fields->len; i++) {
        const MetaField *field = fields->pdata[i];
        MetaExtent *extent = extent_of(&file, field);
        if (!(meta_extent_relations(extent, &field->type, &key[i]) & META_EQUAL))
            return FALSE;
        *extent = meta_extent_of_value(&field->type, &key[i]);
    }
    return may_match(&file);
}

/* The bucket tells something only if every record that matches has a bucket key that the condition names. */
static gboolean bucket_may_match(File *file)
{
    MetaBuckets *buckets = file->pruner->buckets;
    if (buckets == NULL)
        return TRUE;
    const GPtrArray *fields = meta_buckets_fields(buckets);
    File supposed = *file;
    for (guint i = 0; i < fields->len; i++) {
        supposed.unnamed = fields->pdata[i];
        if (may_match(&supposed))
            return TRUE;
    }
    return meta_buckets_any_key(buckets, file->entry, file->layout, bucket_key_may_match, file);
}

static gboolean test_indexes(const File *file, MetaResolver *resolver, Basis basis, gboolean *admits,
                             GError **error)
{
    const MetaPruner *pruner = file->pruner;
    g_autoptr(GString) path = g_string_new(NULL);
    if (!meta_resolver_entry_path(resolver, file->entry, path, error))
        return FALSE;
    MetaIndexedFile indexed = {pruner->table,
                               file->entry,
                               file->layout,
                               path->str,
                               basis == BY_KEYS ? pruner->schema->primary_keys : NULL,
                               test_can_be,
                               file};
    g_autoptr(MetaPositions) found = NULL;
    if (!meta_indexed_file_search(&indexed, pruner->condition, &found, error))
        return FALSE;
    *admits = !meta_positions_are_none(found);
    return TRUE;
}

static gboolean test_file(const MetaPruner *pruner, MetaResolver *resolver, const MetaEntry *entry,
                          Basis basis, gboolean *admits, GError **error)
{
    *admits = TRUE;
    if (pruner->is_off)
        return TRUE;
    const MetaPartition *partition = meta_resolver_partition(resolver, entry->partition, error);
    const MetaLayout *layout = partition != NULL ? meta_resolver_layout(resolver, entry, error) : NULL;
    if (layout == NULL)
        return FALSE;
    MetaBounds keys[MAX_KEY_COLUMNS];
    /* The size of a condition limits its columns. */
    File file = {pruner, entry, layout, g_newa(MetaExtent, pruner->fields->len), .keys = keys};
    apply_schema(&file, basis);
    apply_partition(&file, partition);
    *admits = may_match(&file);
    if (!*admits)
        return TRUE;

    if ((basis == BY_ALL_COLUMNS &&
         !apply_stats(&file, meta_layout_value_stats(layout, entry), layout->stats, error)) ||
        (pruner->sorted_by_key && !apply_stats(&file, &entry->key_stats, layout->keys, error)))
        return FALSE;
    *admits = may_match(&file) && bucket_may_match(&file);

    /* In a file that is not sorted by key, the "least" and "greatest" key are just the first and the last. */
    if (*admits && pruner->sorted_by_key && entry->bucket != META_POSTPONE_BUCKET) {
        if (!read_keys(&file, error))
            return FALSE;
        *admits = keys_may_match(&file, 0, TRUE, TRUE);
    }
    return !*admits || !meta_entry_has_file_indexes(entry) ||
           test_indexes(&file, resolver, basis, admits, error);
}

gboolean meta_pruner_test_records(const MetaPruner *pruner, MetaResolver *resolver, const MetaEntry *entry,
                                  gboolean *admits, GError **error)
{
    return test_file(pruner, resolver, entry, BY_ALL_COLUMNS, admits, error);
}

gboolean meta_pruner_judge(const MetaPruner *pruner, MetaResolver *resolver, const MetaEntry *entry,
                           MetaVerdict *verdict, GError **error)
{
    gboolean admits = FALSE;
    if (!test_file(pruner, resolver, entry, pruner->combines_records ? BY_KEYS : BY_ALL_COLUMNS, &admits,
                   error))
        return FALSE;
    *verdict = admits ? META_FILE_MAY_MATCH : META_FILE_IRRELEVANT;
    gboolean stands_alone = pruner->schema->primary_keys->len == 0 && !pruner->has_column_files;
    if (admits || stands_alone || pruner->combines_records)
        return TRUE;
    if (!test_file(pruner, resolver, entry, BY_KEYS, &admits, error))
        return FALSE;
    *verdict = admits ? META_FILE_NO_MATCH : META_FILE_IRRELEVANT;
    return TRUE;
}
