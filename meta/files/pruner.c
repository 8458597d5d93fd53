#include "meta/files/pruner.h"

#include "meta/files/extent.h"

/* Key columns after these are judged by their own bounds alone. */
#define MAX_KEY_COLUMNS 32

struct MetaPruner {
    const MetaCondition *condition;
    const MetaSchema *schema;
    GPtrArray *fields; /* those that the condition names */
    guint *numbers;    /* by position in the schema: 1 for the first of `fields`, and 0 if it is not there */
    gboolean has_column_files; /* data evolution: a row's columns can be in several files */
    gboolean combines_records; /* a row can have values that no one of its key's records has */
    gboolean sorted_by_key;
};

/* What is known of one file. */
typedef struct {
    const MetaPruner *pruner;
    const MetaEntry *entry;
    const MetaLayout *layout;
    MetaExtent *extents; /* one for each of the pruner's `fields` */
    MetaBounds *keys;    /* the first columns of the least and the greatest key */
    guint key_count;
} File;

static void collect_fields(MetaPruner *pruner, const MetaCondition *node)
{
    if (node->field != NULL && pruner->numbers[node->field->position] == 0) {
        g_ptr_array_add(pruner->fields, (gpointer)node->field);
        pruner->numbers[node->field->position] = pruner->fields->len;
    }
    for (guint i = 0; i < node->operands->len; i++)
        collect_fields(pruner, node->operands->pdata[i]);
}

MetaPruner *meta_pruner_new(const MetaCondition *condition, const MetaSchema *schema)
{
    MetaPruner *pruner = g_new(MetaPruner, 1);
    *pruner = (MetaPruner){
        .condition = condition,
        .schema = schema,
        .fields = g_ptr_array_new(),
        .numbers = g_new0(guint, schema->fields->len),
        .has_column_files = meta_schema_flag(schema, "data-evolution.enabled", FALSE),
        .combines_records = schema->primary_keys->len > 0 &&
                            (meta_schema_option_is(schema, "merge-engine", "partial-update") ||
                             meta_schema_option_is(schema, "merge-engine", "aggregation")),
        .sorted_by_key = !meta_schema_flag(schema, "pk-clustering-override", FALSE),
    };
    collect_fields(pruner, condition);
    return pruner;
}

void meta_pruner_free(MetaPruner *pruner)
{
    g_ptr_array_unref(pruner->fields);
    g_free(pruner->numbers);
    g_free(pruner);
}

/* NULL if `field` is, or if the condition does not name it. */
static MetaExtent *extent_of(const File *file, const MetaField *field)
{
    guint number = field != NULL ? file->pruner->numbers[field->position] : 0;
    return number > 0 ? &file->extents[number - 1] : NULL;
}

/* Whether `node` can come out as `truth` for a record of the file. Unknown is neither true nor false. */
static gboolean can_be(const File *file, const MetaCondition *node, gboolean truth)
{
    if (node->kind == META_CONDITION_NOT)
        return can_be(file, node->operands->pdata[0], !truth);
    if (node->field == NULL) {
        gboolean one_decides = truth == (node->kind == META_CONDITION_OR);
        for (guint i = 0; i < node->operands->len; i++)
            if (can_be(file, node->operands->pdata[i], truth) == one_decides)
                return one_decides;
        return !one_decides;
    }
    const MetaExtent *extent = extent_of(file, node->field);
    if (node->kind == META_CONDITION_IS_NULL)
        return truth ? extent->may_be_null : extent->may_be_value;
    return (meta_extent_relations(extent, &node->field->type, &node->value) &
            (truth ? node->accepts : ~node->accepts)) != 0;
}

static gboolean may_match(const File *file)
{
    return can_be(file, file->pruner->condition, TRUE);
}

/* A column that was added after the file was written is null in all of its rows. */
static void apply_schema(File *file)
{
    const MetaPruner *pruner = file->pruner;
    for (guint i = 0; i < pruner->fields->len; i++) {
        const MetaField *field = pruner->fields->pdata[i];
        file->extents[i] = pruner->has_column_files || pruner->combines_records ||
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

/* Values of the other types can compare equal and yet sort apart, or be read back other than they sorted. */
static gboolean sorts_as_compared(const MetaType *type)
{
    return !meta_type_is_real(type) && !meta_type_is_timestamp(type) && type->kind != META_CHAR;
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
    if (!sorts_as_compared(type) || !sorts_as_compared(&key->written->type)) {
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

gboolean meta_pruner_test(const MetaPruner *pruner, MetaResolver *resolver, const MetaEntry *entry,
                          gboolean *admits, GError **error)
{
    const MetaPartition *partition = meta_resolver_partition(resolver, entry->partition, error);
    const MetaLayout *layout = partition != NULL ? meta_resolver_layout(resolver, entry, error) : NULL;
    if (layout == NULL)
        return FALSE;
    MetaBounds keys[MAX_KEY_COLUMNS];
    /* The size of a condition limits its columns. */
    File file = {pruner, entry, layout, g_newa(MetaExtent, pruner->fields->len), .keys = keys};
    apply_schema(&file);
    apply_partition(&file, partition);
    *admits = may_match(&file);
    if (!*admits)
        return TRUE;

    if ((!pruner->combines_records &&
         !apply_stats(&file, meta_layout_value_stats(layout, entry), layout->stats, error)) ||
        (pruner->sorted_by_key && !apply_stats(&file, &entry->key_stats, layout->keys, error)))
        return FALSE;
    *admits = may_match(&file);

    /* In a file that is not sorted by key, the "least" and "greatest" key are just the first and the last. */
    if (!*admits || !pruner->sorted_by_key || entry->bucket == META_POSTPONE_BUCKET)
        return TRUE;
    if (!read_keys(&file, error))
        return FALSE;
    *admits = keys_may_match(&file, 0, TRUE, TRUE);
    return TRUE;
}
