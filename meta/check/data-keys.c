/* A merge trusts a file's keys to ascend, and a plan trusts what the entry says of them. */
#include "meta/check/data.h"
#include "meta/check/key-ranges.h"
#include "meta/manifest/bounds.h"
#include "meta/rows/batch.h"

typedef struct {
    const GPtrArray *fields; /* of the key */
    int *columns;
    int sequence_column;
    int kind_column;
    gboolean is_sorted;   /* by its key, as it should be */
    gboolean has_range;   /* `least` and `greatest` are known */
    gboolean has_numbers; /* the entry's sequence numbers are those of the records */
    gboolean has_previous;
    MetaValue *key, *previous, *least, *greatest;
    MetaColumnClaim *claims; /* what _KEY_STATS says of each column */
    int *own_columns;        /* the table's; `columns` are Paimon's copies of them, if it has any */
    GStringChunk *kept;      /* the bytes of `previous`, between batches */

    gint64 retracts;
    MetaOffence unsorted, repeated, out_of_range, out_of_bounds, too_new, malformed;
} Keys;

static const MetaField *field_at(const Keys *keys, guint index)
{
    return keys->fields->pdata[index];
}

static gboolean is_exact(const Keys *keys, const MetaInspection *inspection, const MetaValue *key)
{
    for (guint i = 0; i < keys->fields->len; i++)
        if (!meta_inspection_is_exact(inspection, &field_at(keys, i)->type, &key[i]))
            return FALSE;
    return TRUE;
}

/* Beside a NaN, writers leave other values outside their bounds too. */
static gboolean has_ranks(const MetaType *type)
{
    return meta_type_is_scalar(type) && !meta_type_is_real(type);
}

static void take_claims(Keys *keys, const MetaInspection *inspection)
{
    MetaBoundsIter iter;
    gboolean has_bounds = meta_bounds_open(&iter, &inspection->entry->key_stats, keys->fields->len, "", NULL);
    for (guint i = 0; i < keys->fields->len; i++) {
        const MetaField *field = field_at(keys, i);
        MetaBounds bounds;
        keys->claims[i] = META_NO_CLAIM;
        keys->own_columns[i] = meta_inspection_column(inspection, field->name);
        has_bounds = has_bounds && meta_bounds_next(&iter, &field->type, &bounds, NULL);
        if (has_bounds && has_ranks(&field->type))
            meta_column_claim_set_bounds(&keys->claims[i], &field->type, &bounds.min, &bounds.max);
    }
}

static gpointer start(MetaInspection *inspection)
{
    const MetaDataFile *file = inspection->file;
    const MetaSchema *schema = file->layout->schema;
    gsize width = schema->trimmed_keys->len;
    g_autofree int *columns = g_new(int, 2 * width + 1);
    for (guint i = 0; i < width; i++)
        if ((columns[i] = meta_inspection_key_column(inspection, schema->trimmed_keys->pdata[i])) < 0)
            return NULL;
    if (file->keys == NULL)
        return NULL;
    gboolean is_postponed = file->bucket == META_POSTPONE_BUCKET;
    Keys *keys = g_new(Keys, 1);
    *keys =
        (Keys){.fields = schema->trimmed_keys,
               .columns = g_steal_pointer(&columns),
               .sequence_column = meta_inspection_column(inspection, META_SEQUENCE_COLUMN),
               .kind_column = meta_inspection_column(inspection, META_KIND_COLUMN),
               .is_sorted = !is_postponed && !meta_schema_overrides_key_order(schema),
               .has_numbers = !is_postponed && !meta_schema_flag(schema, "sequence.snapshot-ordering", FALSE),
               .key = g_new(MetaValue, 4 * width + 1),
               .claims = g_new(MetaColumnClaim, width + 1),
               .kept = g_string_chunk_new(256)};
    keys->own_columns = keys->columns + width;
    keys->previous = keys->key + width;
    keys->least = keys->previous + width;
    keys->greatest = keys->least + width;
    keys->has_range = keys->is_sorted && meta_file_key(file, META_LEAST_KEY, keys->least) &&
                      meta_file_key(file, META_GREATEST_KEY, keys->greatest) &&
                      is_exact(keys, inspection, keys->least) && is_exact(keys, inspection, keys->greatest);
    take_claims(keys, inspection);
    return keys;
}

static void add_key_offence(MetaOffence *offence, const Keys *keys, const MetaInspection *inspection,
                            gsize row, const char *fault)
{
    g_autofree char *key =
        offence->count == 0 ? meta_inspection_describe(inspection, keys->fields, keys->columns, row) : NULL;
    meta_offence_add(offence, "record %" G_GINT64_FORMAT " has the key %s, which %s",
                     inspection->reader->first_row + (gint64)row, key, fault);
}

static void watch_key(Keys *keys, const MetaInspection *inspection, gsize row)
{
    const MetaLayout *layout = inspection->file->layout;
    guint width = keys->fields->len;
    for (guint i = 0; i < width; i++)
        keys->key[i] = inspection->columns[keys->columns[i]][row];
    if (!is_exact(keys, inspection, keys->key))
        return;
    int order = keys->has_previous ? meta_keys_compare(layout, keys->previous, keys->key) : -1;
    if (order > 0)
        add_key_offence(&keys->unsorted, keys, inspection, row, "is below the one before it");
    else if (order == 0)
        add_key_offence(&keys->repeated, keys, inspection, row, "the one before it has too");
    if (keys->has_range && (meta_keys_compare(layout, keys->key, keys->least) < 0 ||
                            meta_keys_compare(layout, keys->key, keys->greatest) > 0))
        add_key_offence(&keys->out_of_range, keys, inspection, row,
                        "is not between the minKey and the maxKey of its manifest entry");
    memcpy(keys->previous, keys->key, width * sizeof *keys->key);
    keys->has_previous = TRUE;
}

static void watch_bounds(Keys *keys, const MetaInspection *inspection, guint index)
{
    int own = keys->own_columns[index];
    if (own < 0 || inspection->reader->statistics[own].entry != META_TRUST_BOUNDS ||
        !has_ranks(&field_at(keys, index)->type))
        return;
    const MetaValue *values = inspection->columns[keys->columns[index]];
    for (gsize row = 0; row < inspection->reader->row_count; row++) {
        if (values[row].is_null)
            continue;
        MetaInt128 rank = meta_rank_of(&field_at(keys, index)->type, &values[row]);
        if (rank < keys->claims[index].min || rank > keys->claims[index].max)
            add_key_offence(&keys->out_of_bounds, keys, inspection, row,
                            "is outside the key statistics of its manifest entry");
    }
}

static void watch_system_columns(Keys *keys, const MetaInspection *inspection, gsize row)
{
    const MetaValue *sequence = &inspection->columns[keys->sequence_column][row];
    const MetaValue *kind = &inspection->columns[keys->kind_column][row];
    gint64 position = inspection->reader->first_row + (gint64)row;
    if (sequence->is_null || kind->is_null || (guint64)kind->integer > META_RECORD_DELETE)
        meta_offence_add(&keys->malformed,
                         "the data file is damaged: record %" G_GINT64_FORMAT " has no valid %s", position,
                         sequence->is_null ? META_SEQUENCE_COLUMN : META_KIND_COLUMN);
    /* A writer goes on from the maximum. Nothing depends on the minimum, which pypaimon overstates. */
    else if (keys->has_numbers && sequence->integer > inspection->file->max_sequence)
        meta_offence_add(&keys->too_new,
                         "record %" G_GINT64_FORMAT " has the sequence number %" G_GINT64_FORMAT
                         ", above the maxSequenceNumber of its manifest entry",
                         position, sequence->integer);
    keys->retracts += meta_inspection_retracts(inspection, keys->kind_column, row);
}

/* Java merges by its copy of the key, and returns the table's column. A retract need not fill that. */
static void watch_copy(Keys *keys, const MetaInspection *inspection, guint index)
{
    const MetaField *field = field_at(keys, index);
    int own = keys->own_columns[index];
    if (own < 0 || own == keys->columns[index] || !meta_type_is_scalar(&field->type))
        return;
    for (gsize row = 0; row < inspection->reader->row_count; row++) {
        const MetaValue *value = &inspection->columns[own][row];
        if (meta_value_compare(&field->type, value, &inspection->columns[keys->columns[index]][row]) != 0 &&
            !meta_inspection_retracts(inspection, keys->kind_column, row) &&
            meta_inspection_is_exact(inspection, &field->type, value))
            meta_offence_add(&keys->malformed,
                             "the data file is damaged: record %" G_GINT64_FORMAT
                             " has another value in %s than in _KEY_%s",
                             inspection->reader->first_row + (gint64)row, field->name, field->name);
    }
}

static void keep_previous(Keys *keys)
{
    GStringChunk *older = keys->kept;
    keys->kept = g_string_chunk_new(256);
    for (guint i = 0; keys->has_previous && i < keys->fields->len; i++) {
        MetaSlice *bytes = &keys->previous[i].bytes;
        if (!keys->previous[i].is_null && meta_type_has_bytes(&field_at(keys, i)->type) && bytes->size > 0)
            bytes->data = (const guint8 *)g_string_chunk_insert_len(keys->kept, (const char *)bytes->data,
                                                                    (gssize)bytes->size);
    }
    g_string_chunk_free(older);
}

static void watch(gpointer state, const MetaInspection *inspection)
{
    Keys *keys = state;
    for (gsize row = 0; row < inspection->reader->row_count; row++) {
        watch_system_columns(keys, inspection, row);
        if (keys->is_sorted)
            watch_key(keys, inspection, row);
    }
    for (guint i = 0; i < keys->fields->len; i++) {
        watch_copy(keys, inspection, i);
        watch_bounds(keys, inspection, i);
    }
    keep_previous(keys);
}

static void finish(gpointer state, MetaInspection *inspection)
{
    g_autofree Keys *keys = state;
    gint64 stated = inspection->entry->delete_row_count;
    MetaOffence miscount = {0};
    if (stated != META_ABSENT && keys->malformed.count == 0 && stated != keys->retracts)
        meta_offence_add(&miscount,
                         "%" G_GINT64_FORMAT " of its records retract a row, but the deleteRowCount of its "
                         "manifest entry is %" G_GINT64_FORMAT,
                         keys->retracts, stated);
    /* A writer takes the first and the last key for the range, which then only repeats the fault. */
    if (keys->unsorted.count > 0)
        g_clear_pointer(&keys->out_of_range.first, g_free);
    meta_offence_report(&keys->malformed, inspection, "damaged", TRUE);
    meta_offence_report(&keys->unsorted, inspection, "unsorted-keys", TRUE);
    meta_offence_report(&keys->repeated, inspection, "repeated-key", TRUE);
    meta_offence_report(&keys->out_of_range, inspection, "wrong-entry", TRUE);
    meta_offence_report(&keys->out_of_bounds, inspection, "wrong-entry", FALSE);
    meta_offence_report(&keys->too_new, inspection, "wrong-entry", FALSE);
    meta_offence_report(&miscount, inspection, "wrong-entry", stated == 0);
    g_free(keys->columns);
    g_free(keys->key);
    g_free(keys->claims);
    g_string_chunk_free(keys->kept);
}

const MetaRecordWatch meta_key_watch = {start, watch, finish};
