#include "meta/rows/cursor.h"

#include "meta/rows/selection.h"
#include "meta/rows/sieve.h"
#include "meta/types/cast.h"

/* Small, since every run of a merge holds a few requests' worth. */
#define REQUEST_SIZE (512 << 10)
/* A merge goes to and fro between the batches of all its runs, which should fit the processor's cache. */
#define SMALL_BATCH_SIZE 256

static const MetaField sequence_field = {
    .name = "_SEQUENCE_NUMBER", .type.kind = META_BIGINT, .type_name = "BIGINT"};
static const MetaField kind_field = {
    .name = "_VALUE_KIND", .type.kind = META_TINYINT, .type_name = "TINYINT"};
enum { SEQUENCE_PLACE, KIND_PLACE };

struct MetaFileCursor {
    MetaRead read;
    MetaCursorFlags flags;
    MetaRecordBatch *batch;
    MetaDeletionVector *vector;
    MetaDataReader *reader;
    MetaSieve *sieve;  /* NULL if nothing is read from the file */
    GPtrArray *stored; /* const MetaField *: what is read from the file */
    int *places;       /* of each of the read's fields in `stored`, or -1 */
    int key_place;
    GArray *tested;          /* guint: the columns that the condition names; empty unless it has them all */
    const MetaValue **tried; /* their values in one record, by position in the schema */
    GStringChunk *strings;

    gsize room;              /* in the batch */
    MetaColumnBlock *blocks; /* of `stored`, for the batch's rows */
    MetaColumnBlock *rest;   /* what the reader has after those */
    gsize rest_count;

    /* The batch's rows. Its arrays have an item for each, until those of the dropped ones are closed up. */
    gint64 first_row;
    gsize row_count;
};

/* Keys too come from the table's own columns, since a thin file has no others. */
static const MetaField *find_stored(const MetaFileCursor *cursor, const MetaField *field)
{
    if (field != &meta_row_id_field)
        return meta_read_stored_field(cursor->batch->source->file, field);
    return g_ptr_array_find_with_equal_func(cursor->reader->stored_names, field->name, g_str_equal, NULL)
               ? field
               : NULL;
}

static int place_column(MetaFileCursor *cursor, const MetaField *field)
{
    const MetaField *written = find_stored(cursor, field);
    return written != NULL ? (int)meta_fields_include(cursor->stored, written) : -1;
}

static void place_columns(MetaFileCursor *cursor)
{
    if (cursor->flags & META_CURSOR_SYSTEM_COLUMNS) {
        g_ptr_array_add(cursor->stored, (gpointer)&sequence_field);
        g_ptr_array_add(cursor->stored, (gpointer)&kind_field);
    }
    if (cursor->flags & META_CURSOR_INTEGER_KEYS)
        cursor->key_place = place_column(cursor, cursor->read.plan->schema->trimmed_keys->pdata[0]);
    for (guint i = 0; i < cursor->read.field_count; i++)
        cursor->places[i] = place_column(cursor, cursor->read.fields[i]);
    cursor->blocks = g_new(MetaColumnBlock, cursor->stored->len);
    cursor->rest = g_new(MetaColumnBlock, cursor->stored->len);
}

static void find_tested_columns(MetaFileCursor *cursor)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    meta_condition_add_fields(cursor->read.condition, named);
    for (guint i = 0; i < cursor->read.field_count; i++)
        if (g_ptr_array_remove_fast(named, (gpointer)cursor->read.fields[i]))
            g_array_append_val(cursor->tested, i);
    if (named->len > 0)
        g_array_set_size(cursor->tested, 0);
    cursor->tried = g_new0(const MetaValue *, cursor->read.plan->schema->fields->len);
}

MetaFileCursor *meta_file_cursor_open(const MetaRead *read, const MetaSource *source, MetaCursorFlags flags,
                                      GError **error)
{
    gsize room = CLAMP(source->file->row_count, 1,
                       flags & META_CURSOR_LARGE_BATCHES ? META_BATCH_SIZE : SMALL_BATCH_SIZE);
    g_autoptr(MetaFileCursor) cursor = g_new(MetaFileCursor, 1);
    *cursor = (MetaFileCursor){.read = *read,
                               .flags = flags,
                               .batch = meta_record_batch_new(read->field_count, room),
                               .room = room,
                               .stored = g_ptr_array_new(),
                               .places = g_new(int, read->field_count),
                               .tested = g_array_new(FALSE, FALSE, sizeof(guint)),
                               .strings = g_string_chunk_new(1 << 12)};
    cursor->batch->source = source;
    if (read->condition != NULL)
        find_tested_columns(cursor);
    const MetaReadPlan *plan = read->plan;
    if (!(flags & META_CURSOR_KEEP_DELETED) &&
        !meta_source_read_vector(source, plan->table, &cursor->vector, error))
        return NULL;
    cursor->reader = meta_data_reader_open(plan->table, &plan->rules.data, source->file, REQUEST_SIZE, error);
    if (cursor->reader == NULL)
        return NULL;
    place_columns(cursor);
    if (cursor->stored->len > 0 &&
        (cursor->sieve = meta_sieve_new(plan, read->condition, source->file, cursor->reader,
                                        (const MetaField *const *)cursor->stored->pdata, cursor->stored->len,
                                        error)) == NULL)
        return NULL;
    return g_steal_pointer(&cursor);
}

void meta_file_cursor_free(MetaFileCursor *cursor)
{
    g_free(cursor->batch);
    g_clear_pointer(&cursor->vector, meta_deletion_vector_free);
    g_clear_pointer(&cursor->sieve, meta_sieve_free);
    g_clear_pointer(&cursor->reader, meta_data_reader_free);
    g_ptr_array_unref(cursor->stored);
    g_free(cursor->places);
    g_free(cursor->blocks);
    g_free(cursor->rest);
    g_array_unref(cursor->tested);
    g_free(cursor->tried);
    g_string_chunk_free(cursor->strings);
    g_free(cursor);
}

static gboolean read_blocks(MetaFileCursor *cursor, GError **error)
{
    if (cursor->sieve == NULL) {
        cursor->rest_count = MIN(cursor->batch->source->file->row_count - cursor->first_row, META_BATCH_SIZE);
        return meta_keep_going(error);
    }
    gboolean has_blocks = FALSE;
    if (!meta_sieve_next(cursor->sieve, &has_blocks, error))
        return FALSE;
    if (has_blocks) {
        cursor->first_row = cursor->reader->first_row;
        cursor->rest_count = cursor->reader->row_count;
        memcpy(cursor->rest, cursor->reader->blocks, cursor->stored->len * sizeof *cursor->rest);
    }
    return TRUE;
}

/* Leaves `row_count` 0 at the end. */
static gboolean take_rows(MetaFileCursor *cursor, GError **error)
{
    cursor->first_row += (gint64)cursor->row_count;
    if (cursor->rest_count == 0 && !read_blocks(cursor, error))
        return FALSE;
    cursor->row_count = MIN(cursor->rest_count, cursor->room);
    cursor->rest_count -= cursor->row_count;
    for (guint i = 0; cursor->row_count > 0 && i < cursor->stored->len; i++)
        cursor->blocks[i] = meta_column_block_take(
            &cursor->rest[i], meta_value_form(&cursor->reader->fields[i]->type), cursor->row_count);
    return TRUE;
}

/* Sets the batch's count and positions. */
static void list_undeleted(MetaFileCursor *cursor)
{
    MetaRecordBatch *batch = cursor->batch;
    gint64 first = cursor->first_row;
    gsize count = batch->count = cursor->row_count;
    for (gsize i = 0; i < count; i++)
        batch->positions[i] = first + (gint64)i;
    if (cursor->vector == NULL)
        return;
    guint64 bits[META_BATCH_SIZE / 64];
    MetaSelection undeleted = {(gint64)count, memset(bits, 0xff, sizeof bits)};
    meta_deletion_vector_apply(cursor->vector, first, (gint64)count, bits);
    if (cursor->flags & META_CURSOR_MARK_DELETED) {
        for (gsize i = 0; i < count; i++)
            batch->deleted[i] = !meta_selection_has(&undeleted, (gint64)i);
        return;
    }
    gsize kept = 0;
    for (gsize i = 0; i < count; i++) {
        batch->positions[kept] = first + (gint64)i;
        kept += meta_selection_has(&undeleted, (gint64)i);
    }
    batch->count = kept;
}

/* Where the batch's record is among the rows that were read. */
static inline gsize row_of(const MetaFileCursor *cursor, gsize record)
{
    return cursor->batch->positions[record] - cursor->first_row;
}

static gboolean cast_column(MetaFileCursor *cursor, guint column, const MetaType *from, GError **error)
{
    const MetaField *field = cursor->read.fields[column];
    gboolean defers = (cursor->flags & META_CURSOR_DEFER_FAILURES) &&
                      !g_ptr_array_find(cursor->read.plan->rules.sequence_fields, field, NULL);
    for (gsize i = 0; i < cursor->batch->count; i++) {
        MetaValue *value = &cursor->batch->columns[column][row_of(cursor, i)];
        g_autoptr(GError) failure = NULL;
        if (value->is_null || meta_cast(from, &field->type, value, cursor->strings, &failure))
            continue;
        g_prefix_error(&failure, "column %s: ", field->name);
        if (!defers)
            return meta_pass_on(&failure, error);
        value->is_null = TRUE;
        cursor->batch->failures[row_of(cursor, i)] = g_string_chunk_insert(cursor->strings, failure->message);
    }
    return TRUE;
}

/* A row has a stored id once it has been rewritten. */
static void fill_row_ids(const MetaFileCursor *cursor, MetaValue *ids)
{
    gint64 first = cursor->batch->source->file->first_row_id;
    for (gsize row = 0; first != META_ABSENT && row < cursor->row_count; row++)
        if (ids[row].is_null)
            ids[row] = (MetaValue){.integer = meta_add(first, cursor->first_row + (gint64)row)};
}

static gboolean load_column(MetaFileCursor *cursor, guint column, GError **error)
{
    MetaValue *out = cursor->batch->columns[column];
    const MetaField *field = cursor->read.fields[column];
    int place = cursor->places[column];
    if (place >= 0) {
        const MetaType *from = &cursor->reader->fields[place]->type;
        meta_column_block_expand(&cursor->blocks[place], meta_value_form(from), cursor->row_count, out);
        if (meta_cast_kind(from, &field->type) == META_CAST_CONVERT)
            return cast_column(cursor, column, from, error);
    } else {
        MetaValue value =
            meta_read_unstored_value(cursor->read.plan, cursor->batch->source->file->partition, field);
        for (gsize row = 0; row < cursor->row_count; row++)
            out[row] = value;
    }
    if (field == &meta_row_id_field)
        fill_row_ids(cursor, out);
    return TRUE;
}

static gboolean drop_unmatched(MetaFileCursor *cursor, GError **error)
{
    MetaRecordBatch *batch = cursor->batch;
    const guint *tested = &g_array_index(cursor->tested, guint, 0);
    for (guint i = 0; i < cursor->tested->len; i++)
        if (!load_column(cursor, tested[i], error))
            return FALSE;
    gsize kept = 0;
    for (gsize record = 0; record < batch->count; record++) {
        for (guint i = 0; i < cursor->tested->len; i++)
            cursor->tried[cursor->read.fields[tested[i]]->position] =
                &batch->columns[tested[i]][row_of(cursor, record)];
        if (meta_condition_holds(cursor->read.condition, cursor->tried))
            batch->positions[kept++] = batch->positions[record];
    }
    batch->count = kept;
    return TRUE;
}

static gboolean load_integers(const MetaFileCursor *cursor, int place, gint64 *restrict out, GError **error)
{
    const MetaColumnBlock *block = place >= 0 ? &cursor->blocks[place] : NULL;
    if (block == NULL)
        return meta_damaged(error, "its schema lacks the key");
    if (block->count != cursor->row_count)
        return meta_damaged(error, "the column %s has a null", cursor->reader->fields[place]->name);
    const gint64 *values = block->values;
    if (block->indices == NULL)
        memcpy(out, values, block->count * sizeof *out);
    for (gsize i = 0; block->indices != NULL && i < block->count; i++)
        out[i] = values[block->indices[i]];
    return TRUE;
}

static gboolean load_system_columns(MetaFileCursor *cursor, GError **error)
{
    MetaRecordBatch *batch = cursor->batch;
    if (!load_integers(cursor, SEQUENCE_PLACE, batch->sequences, error) ||
        !load_integers(cursor, KIND_PLACE, batch->kinds, error))
        return FALSE;
    const MetaDataFile *file = batch->source->file;
    gsize count = cursor->row_count;
    gint64 all_kinds = 0;
    for (gsize i = 0; i < count; i++)
        all_kinds |= batch->kinds[i];
    for (gsize i = 0; cursor->read.plan->rules.orders_by_snapshot && file->from_append && i < count; i++)
        batch->sequences[i] = file->min_sequence;
    return (guint64)all_kinds <= META_RECORD_DELETE ||
           meta_damaged(error, "a _VALUE_KIND is none that Paimon has");
}

static gboolean load_batch(MetaFileCursor *cursor, GError **error)
{
    MetaRecordBatch *batch = cursor->batch;
    g_string_chunk_clear(cursor->strings);
    if (cursor->flags & META_CURSOR_DEFER_FAILURES)
        memset(batch->failures, 0, cursor->row_count * sizeof *batch->failures);
    list_undeleted(cursor);
    if (cursor->tested->len > 0 && !drop_unmatched(cursor, error))
        return FALSE;
    if (batch->count == 0)
        return TRUE;
    for (guint column = 0, next = 0; column < cursor->read.field_count; column++) {
        if (next < cursor->tested->len && g_array_index(cursor->tested, guint, next) == column)
            next++;
        else if (!load_column(cursor, column, error))
            return FALSE;
    }
    if (((cursor->flags & META_CURSOR_SYSTEM_COLUMNS) && !load_system_columns(cursor, error)) ||
        ((cursor->flags & META_CURSOR_INTEGER_KEYS) &&
         !load_integers(cursor, cursor->key_place, batch->integer_keys, error)))
        return FALSE;
    if (batch->count < cursor->row_count)
        meta_record_batch_close_up(batch, cursor->read.field_count, cursor->first_row);
    return TRUE;
}

const MetaRecordBatch *meta_file_cursor_next(MetaFileCursor *cursor, GError **error)
{
    for (cursor->batch->count = 0; cursor->batch->count == 0;) {
        if (!take_rows(cursor, error))
            return NULL;
        if (cursor->row_count == 0)
            break;
        if (!load_batch(cursor, error)) {
            meta_error_name_file(error, cursor->reader->path);
            return NULL;
        }
    }
    return cursor->batch;
}

void meta_file_cursor_skip_to(MetaFileCursor *cursor, gint64 position)
{
    if (cursor->sieve != NULL)
        meta_sieve_skip_to(cursor->sieve, position);
}

gboolean meta_file_cursor_stores(const MetaFileCursor *cursor, guint column)
{
    return cursor->places[column] >= 0;
}
