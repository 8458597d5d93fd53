#include "meta/rows/merge/run.h"

#include "meta/types/cast.h"

/* Small, since every run holds a few requests' worth. */
#define REQUEST_SIZE (512 << 10)
#define SIGN_BIT (G_GUINT64_CONSTANT(1) << 63)

static const MetaField sequence_field = {
    .name = "_SEQUENCE_NUMBER", .type.kind = META_BIGINT, .type_name = "BIGINT"};
static const MetaField kind_field = {
    .name = "_VALUE_KIND", .type.kind = META_TINYINT, .type_name = "TINYINT"};
enum { SEQUENCE_PLACE, KIND_PLACE };

MetaRun *meta_run_new(const MetaRunShape *shape, guint number)
{
    MetaRun *run = g_new(MetaRun, 1);
    *run = (MetaRun){.prefixes = g_new(guint64, META_BATCH_SIZE),
                     .rows = g_new(gint64, META_BATCH_SIZE),
                     .sequences = g_new(gint64, META_BATCH_SIZE),
                     .kinds = g_new(gint64, META_BATCH_SIZE),
                     .values = g_new0(MetaValue *, shape->field_count),
                     .shape = shape,
                     .number = number,
                     .stored = g_ptr_array_new(),
                     .places = g_new(int, shape->field_count),
                     .strings = g_string_chunk_new(1 << 12)};
    for (guint i = shape->prefix_is_key ? 1 : 0; i < shape->field_count; i++)
        run->values[i] = g_new(MetaValue, META_BATCH_SIZE);
    return run;
}

void meta_run_free(MetaRun *run)
{
    for (guint i = 0; i < run->shape->field_count; i++)
        g_free(run->values[i]);
    g_free(run->values);
    g_free(run->prefixes);
    g_free(run->rows);
    g_free(run->sequences);
    g_free(run->kinds);
    g_clear_pointer(&run->reader, meta_data_reader_free);
    g_ptr_array_unref(run->stored);
    g_free(run->places);
    g_string_chunk_free(run->strings);
    g_free(run);
}

/* Keys come from the table's own columns, since a thin file has no others. */
static gboolean open_source(MetaRun *run, GError **error)
{
    const MetaRunShape *shape = run->shape;
    const MetaDataFile *file = shape->unit->sources[run->source].file;
    g_ptr_array_set_size(run->stored, 0);
    g_ptr_array_add(run->stored, (gpointer)&sequence_field);
    g_ptr_array_add(run->stored, (gpointer)&kind_field);
    for (guint i = 0; i < shape->field_count; i++) {
        const MetaField *written = meta_data_file_field(file, shape->fields[i]);
        guint place = run->stored->len;
        /* A partition column is the same in every record, and so orders nothing. */
        if (meta_data_file_partition_position(file, shape->fields[i]) >= 0)
            written = NULL;
        if (written != NULL && !g_ptr_array_find(run->stored, written, &place))
            g_ptr_array_add(run->stored, (gpointer)written);
        run->places[i] = written != NULL ? (int)place : -1;
    }
    run->next_group = 0;
    run->last_prefix = 0;
    run->reader =
        meta_data_reader_open(shape->plan->table, &shape->plan->rules.data, file, REQUEST_SIZE, error);
    return run->reader != NULL;
}

/* Leaves `reader` NULL at the end of the run. */
static gboolean find_rows(MetaRun *run, GError **error)
{
    while (run->reader == NULL || !meta_data_reader_has_next(run->reader)) {
        if (run->reader != NULL && run->next_group < meta_data_reader_group_count(run->reader)) {
            guint group = run->next_group++;
            if (meta_data_reader_group_start(run->reader, group) <
                    meta_data_reader_group_start(run->reader, group + 1) &&
                !meta_data_reader_enter(run->reader, group, (const MetaField *const *)run->stored->pdata,
                                        run->stored->len, error))
                return FALSE;
            continue;
        }
        g_clear_pointer(&run->reader, meta_data_reader_free);
        while (run->next_source < run->shape->unit->source_count &&
               run->shape->runs[run->next_source] != run->number)
            run->next_source++;
        if (run->next_source == run->shape->unit->source_count)
            return TRUE;
        run->source = run->next_source++;
        if (!open_source(run, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean copy_integers(const MetaRun *run, int place, gint64 *restrict out, GError **error)
{
    const MetaColumnBlock *block = &run->reader->blocks[place];
    const gint64 *values = block->values;
    if (block->count != run->count)
        return meta_damaged(error, "the column %s has a null", run->reader->fields[place]->name);
    if (block->indices == NULL)
        memcpy(out, values, block->count * sizeof *out);
    for (gsize i = 0; block->indices != NULL && i < block->count; i++)
        out[i] = values[block->indices[i]];
    return TRUE;
}

static gboolean copy_values(MetaRun *run, guint field, GError **error)
{
    MetaValue *out = run->values[field];
    int place = run->places[field];
    if (place < 0) {
        for (gsize row = 0; row < run->count; row++)
            out[row].is_null = TRUE;
        return TRUE;
    }
    const MetaColumnBlock *block = &run->reader->blocks[place];
    const MetaType *from = &run->reader->fields[place]->type;
    const MetaType *to = &run->shape->fields[field]->type;
    MetaValueForm storage = meta_value_form(from);
    gboolean casts = meta_cast_kind(from, to) == META_CAST_CONVERT;
    gboolean needs_values = casts || field < run->shape->ordering_count;
    for (gsize row = 0, item = 0; row < run->count; row++) {
        out[row].is_null = block->present != NULL && block->present[row] == 0;
        if (out[row].is_null || !needs_values)
            continue;
        out[row] = meta_value_at(storage, block->values, meta_column_block_slot(block, item++));
        if (casts && !meta_cast(from, to, &out[row], run->strings, error))
            return FALSE;
    }
    return TRUE;
}

static guint64 prefix_of(MetaValueForm storage, const MetaValue *value)
{
    guint8 start[sizeof(guint64)] = {0};
    if (value->is_null)
        return 0;
    switch (storage) {
    case META_FORM_INTEGERS:
        return value->integer ^ SIGN_BIT;
    case META_FORM_UNSCALED:
        return (gint64)CLAMP(value->unscaled, G_MININT64, G_MAXINT64) ^ SIGN_BIT;
    case META_FORM_TIMESTAMPS:
        return value->timestamp.millis ^ SIGN_BIT;
    case META_FORM_BYTES:
        return meta_load_be64(value->bytes.size >= sizeof start
                                  ? value->bytes.data
                                  : memcpy(start, value->bytes.data, value->bytes.size));
    default:
        return 0;
    }
}

static gboolean load_keys(MetaRun *run, GError **error)
{
    const MetaRunShape *shape = run->shape;
    guint64 *restrict prefixes = run->prefixes;
    gsize count = run->count;
    for (guint field = shape->prefix_is_key ? 1 : 0; field < shape->field_count; field++)
        if (!copy_values(run, field, error))
            return FALSE;
    if (shape->prefix_is_key) {
        if (!copy_integers(run, run->places[0], (gint64 *)prefixes, error))
            return FALSE;
        for (gsize i = 0; i < count; i++)
            prefixes[i] ^= SIGN_BIT;
    } else {
        MetaValueForm storage = meta_value_form(&shape->fields[0]->type);
        for (gsize i = 0; i < count; i++)
            prefixes[i] = prefix_of(storage, &run->values[0][i]);
    }
    gboolean descends = prefixes[0] < run->last_prefix;
    for (gsize i = 1; i < count; i++)
        descends |= prefixes[i] < prefixes[i - 1];
    run->last_prefix = prefixes[count - 1];
    return !descends || meta_damaged(error, "its rows are not in the order of their keys");
}

static gboolean load_system_columns(MetaRun *run, GError **error)
{
    if (!copy_integers(run, SEQUENCE_PLACE, run->sequences, error) ||
        !copy_integers(run, KIND_PLACE, run->kinds, error))
        return FALSE;
    const MetaDataFile *file = run->shape->unit->sources[run->source].file;
    gsize count = run->count;
    gint64 first_row = run->reader->first_row;
    gint64 all_kinds = 0;
    for (gsize i = 0; i < count; i++) {
        all_kinds |= run->kinds[i];
        run->rows[i] = first_row + (gint64)i;
    }
    for (gsize i = 0; run->shape->plan->rules.orders_by_snapshot && file->from_append && i < count; i++)
        run->sequences[i] = file->min_sequence;
    /* Both kinds of retract are odd. */
    run->has_retracts = (all_kinds & 1) != 0;
    return (guint64)all_kinds <= META_RECORD_DELETE ||
           meta_damaged(error, "a _VALUE_KIND is none that Paimon has");
}

static void drop_deleted(MetaRun *run)
{
    const MetaSelection *undeleted = &run->shape->undeleted[run->source];
    if (undeleted->bits == NULL)
        return;
    gsize kept = 0;
    for (gsize i = 0; i < run->count; i++) {
        if (!meta_selection_has(undeleted, run->rows[i]))
            continue;
        for (guint field = 0; field < run->shape->field_count; field++)
            if (run->values[field] != NULL)
                run->values[field][kept] = run->values[field][i];
        run->prefixes[kept] = run->prefixes[i];
        run->sequences[kept] = run->sequences[i];
        run->kinds[kept] = run->kinds[i];
        run->rows[kept++] = run->rows[i];
    }
    run->count = kept;
}

gboolean meta_run_load(MetaRun *run, GError **error)
{
    for (run->at = run->count = 0; run->count == 0;) {
        if (!find_rows(run, error))
            return FALSE;
        if (run->reader == NULL)
            return TRUE;
        if (!meta_data_reader_next(run->reader, error))
            return FALSE;
        run->count = run->reader->row_count;
        g_string_chunk_clear(run->strings);
        if (!load_system_columns(run, error) || !load_keys(run, error))
            return meta_blame(error, run->reader->path);
        drop_deleted(run);
    }
    return TRUE;
}
