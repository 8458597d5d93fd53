#include "meta/rows/cursor.h"

#include "meta/rows/selection.h"
#include "meta/types/cast.h"

/* Small, since every run of a merge holds a few requests' worth. */
#define REQUEST_SIZE (512 << 10)

static const MetaField sequence_field = {
    .name = "_SEQUENCE_NUMBER", .type.kind = META_BIGINT, .type_name = "BIGINT"};
static const MetaField kind_field = {
    .name = "_VALUE_KIND", .type.kind = META_TINYINT, .type_name = "TINYINT"};
enum { SEQUENCE_PLACE, KIND_PLACE };

struct MetaFileCursor {
    MetaRead read;
    MetaCursorFlags flags;
    MetaRecordBatch batch;
    MetaSelection undeleted;
    MetaDataReader *reader;
    guint next_group;
    gint64 next_position; /* where no column is stored, and there is nothing to read */
    GPtrArray *stored;    /* const MetaField *: what is read from the file */
    int *places;          /* of each of the read's fields in `stored`, or -1 */
    GStringChunk *strings;
};

static void place_columns(MetaFileCursor *cursor, const MetaDataFile *file)
{
    if (cursor->flags & META_CURSOR_SYSTEM_COLUMNS) {
        g_ptr_array_add(cursor->stored, (gpointer)&sequence_field);
        g_ptr_array_add(cursor->stored, (gpointer)&kind_field);
    }
    for (guint i = 0; i < cursor->read.field_count; i++) {
        const MetaField *field = cursor->read.fields[i];
        const MetaField *written =
            meta_data_file_partition_position(file, field) < 0 ? meta_data_file_field(file, field) : NULL;
        guint place = cursor->stored->len;
        if (written != NULL && !g_ptr_array_find(cursor->stored, written, &place))
            g_ptr_array_add(cursor->stored, (gpointer)written);
        cursor->places[i] = written != NULL ? (int)place : -1;
    }
}

MetaFileCursor *meta_file_cursor_open(const MetaRead *read, const MetaSource *source, MetaCursorFlags flags,
                                      GError **error)
{
    gsize room = CLAMP(source->file->row_count, 1, META_BATCH_SIZE);
    g_autoptr(MetaFileCursor) cursor = g_new(MetaFileCursor, 1);
    *cursor = (MetaFileCursor){.read = *read,
                               .flags = flags,
                               .batch = {source, 0, g_new(gint64, room), g_new(gint64, room),
                                         g_new(gint64, room), g_new(MetaValue *, read->field_count)},
                               .stored = g_ptr_array_new(),
                               .places = g_new(int, read->field_count),
                               .strings = g_string_chunk_new(1 << 12)};
    for (guint i = 0; i < read->field_count; i++)
        cursor->batch.columns[i] = g_new(MetaValue, room);
    place_columns(cursor, source->file);
    const MetaReadPlan *plan = read->plan;
    if (!(flags & META_CURSOR_KEEP_DELETED) &&
        !meta_selection_load(&cursor->undeleted, plan->table, source, error))
        return NULL;
    cursor->reader = meta_data_reader_open(plan->table, &plan->rules.data, source->file, REQUEST_SIZE, error);
    return cursor->reader != NULL ? g_steal_pointer(&cursor) : NULL;
}

void meta_file_cursor_free(MetaFileCursor *cursor)
{
    for (guint i = 0; i < cursor->read.field_count; i++)
        g_free(cursor->batch.columns[i]);
    g_free(cursor->batch.columns);
    g_free(cursor->batch.positions);
    g_free(cursor->batch.sequences);
    g_free(cursor->batch.kinds);
    g_free(cursor->undeleted.bits);
    g_clear_pointer(&cursor->reader, meta_data_reader_free);
    g_ptr_array_unref(cursor->stored);
    g_free(cursor->places);
    g_string_chunk_free(cursor->strings);
    g_free(cursor);
}

/* Sets the batch's count and positions. */
static gboolean read_blocks(MetaFileCursor *cursor, GError **error)
{
    MetaDataReader *reader = cursor->reader;
    MetaRecordBatch *batch = &cursor->batch;
    gint64 first = cursor->next_position;
    batch->count = MIN(batch->source->file->row_count - first, META_BATCH_SIZE);
    if (cursor->stored->len > 0) {
        batch->count = 0;
        while (!meta_data_reader_has_next(reader)) {
            if (cursor->next_group == meta_data_reader_group_count(reader))
                return TRUE;
            guint group = cursor->next_group++;
            if (meta_data_reader_group_start(reader, group) <
                    meta_data_reader_group_start(reader, group + 1) &&
                !meta_data_reader_enter(reader, group, (const MetaField *const *)cursor->stored->pdata,
                                        cursor->stored->len, error))
                return FALSE;
        }
        if (!meta_data_reader_next(reader, error))
            return FALSE;
        first = reader->first_row;
        batch->count = reader->row_count;
    }
    cursor->next_position = first + (gint64)batch->count;
    for (gsize i = 0; i < batch->count; i++)
        batch->positions[i] = first + (gint64)i;
    return meta_keep_going(error);
}

static gboolean copy_integers(const MetaFileCursor *cursor, int place, gint64 *restrict out, GError **error)
{
    const MetaColumnBlock *block = &cursor->reader->blocks[place];
    const gint64 *values = block->values;
    if (block->count != cursor->batch.count)
        return meta_damaged(error, "the column %s has a null", cursor->reader->fields[place]->name);
    for (gsize i = 0; i < block->count; i++)
        out[i] = values[meta_column_block_slot(block, i)];
    return TRUE;
}

static gboolean copy_system_columns(MetaFileCursor *cursor, GError **error)
{
    MetaRecordBatch *batch = &cursor->batch;
    if (!copy_integers(cursor, SEQUENCE_PLACE, batch->sequences, error) ||
        !copy_integers(cursor, KIND_PLACE, batch->kinds, error))
        return FALSE;
    const MetaDataFile *file = batch->source->file;
    gint64 all_kinds = 0;
    for (gsize i = 0; i < batch->count; i++)
        all_kinds |= batch->kinds[i];
    for (gsize i = 0; cursor->read.plan->rules.orders_by_snapshot && file->from_append && i < batch->count;
         i++)
        batch->sequences[i] = file->min_sequence;
    return (guint64)all_kinds <= META_RECORD_DELETE ||
           meta_damaged(error, "a _VALUE_KIND is none that Paimon has");
}

/* The partition's value, or else null. */
static void fill_unstored(MetaFileCursor *cursor, guint column)
{
    const MetaDataFile *file = cursor->batch.source->file;
    guint position = 0;
    MetaValue value =
        g_ptr_array_find(cursor->read.plan->schema->partition_keys, cursor->read.fields[column], &position)
            ? file->partition->values[position]
            : (MetaValue){.is_null = TRUE};
    for (gsize row = 0; row < cursor->batch.count; row++)
        cursor->batch.columns[column][row] = value;
}

static gboolean copy_values(MetaFileCursor *cursor, guint column, GError **error)
{
    MetaValue *out = cursor->batch.columns[column];
    int place = cursor->places[column];
    if (place < 0) {
        fill_unstored(cursor, column);
        return TRUE;
    }
    const MetaColumnBlock *block = &cursor->reader->blocks[place];
    const MetaField *field = cursor->read.fields[column];
    const MetaType *from = &cursor->reader->fields[place]->type;
    MetaValueForm form = meta_value_form(from);
    gboolean casts = meta_cast_kind(from, &field->type) == META_CAST_CONVERT;
    for (gsize row = 0, item = 0; row < cursor->batch.count; row++) {
        out[row].is_null = block->present != NULL && block->present[row] == 0;
        if (out[row].is_null)
            continue;
        out[row] = meta_value_at(form, block->values, meta_column_block_slot(block, item++));
        if (casts && !meta_cast(from, &field->type, &out[row], cursor->strings, error)) {
            g_prefix_error(error, "column %s: ", field->name);
            return FALSE;
        }
    }
    return TRUE;
}

static void drop_deleted(MetaFileCursor *cursor)
{
    MetaRecordBatch *batch = &cursor->batch;
    gsize kept = 0;
    for (gsize i = 0; i < batch->count; i++) {
        if (!meta_selection_has(&cursor->undeleted, batch->positions[i]))
            continue;
        for (guint column = 0; column < cursor->read.field_count; column++)
            batch->columns[column][kept] = batch->columns[column][i];
        if (cursor->flags & META_CURSOR_SYSTEM_COLUMNS) {
            batch->sequences[kept] = batch->sequences[i];
            batch->kinds[kept] = batch->kinds[i];
        }
        batch->positions[kept++] = batch->positions[i];
    }
    batch->count = kept;
}

static gboolean copy_columns(MetaFileCursor *cursor, GError **error)
{
    g_string_chunk_clear(cursor->strings);
    for (guint i = 0; i < cursor->read.field_count; i++)
        if (!copy_values(cursor, i, error))
            return FALSE;
    return !(cursor->flags & META_CURSOR_SYSTEM_COLUMNS) || copy_system_columns(cursor, error);
}

const MetaRecordBatch *meta_file_cursor_next(MetaFileCursor *cursor, GError **error)
{
    do {
        if (!read_blocks(cursor, error))
            return NULL;
        if (cursor->batch.count == 0)
            break;
        if (!copy_columns(cursor, error)) {
            meta_error_name_file(error, cursor->reader->path);
            return NULL;
        }
        if (cursor->undeleted.bits != NULL)
            drop_deleted(cursor);
    } while (cursor->batch.count == 0);
    return &cursor->batch;
}
