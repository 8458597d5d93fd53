#include "meta/avro/container.h"
#include "meta/avro/decoder.h"
#include "meta/avro/writer-schema.h"
#include "meta/data/formats.h"

#define LOCAL_READ_SIZE (256 << 10)
/* In bits or in digits: whatever a schema claims, the encoding does not bound a number. */
#define ANY_PRECISION 64

typedef enum { WIRE_NONE, WIRE_INTEGER, WIRE_BOOLEAN, WIRE_FLOAT, WIRE_DOUBLE, WIRE_BYTES } Wire;

typedef struct {
    Wire wire;
    MetaValueForm storage;
    gint64 units_per_milli;
    MetaBlockBuffer buffer;
} Column;

typedef struct {
    MetaDataReader reader;
    MetaAvroFile *file;
    cJSON *schema;
    gsize read_size;

    MetaBinding *bindings; /* the root, a member for each field, and the end */
    MetaDecoder *plan;
    MetaSlice *record;
    Column *columns;

    gint64 offset;
    MetaAvroBatch batch;
    guint next_block;
    MetaInflater inflater;
    MetaCursor cursor;
    gint64 records_left; /* in the block under the cursor */
} Avro;

static const char *text_member(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(meta_json_get(object, key));
    return text != NULL ? text : "";
}

static const char *type_name(const cJSON *type)
{
    return cJSON_IsString(type) ? type->valuestring : text_member(type, "type");
}

/* Paimon puts null first in a union, and reads no other union rightly. */
static const cJSON *without_null(const cJSON *type)
{
    return cJSON_IsArray(type) && cJSON_GetArraySize(type) == 2 && g_str_equal(type_name(type->child), "null")
               ? type->child->next
               : type;
}

static const cJSON *find_type(const Avro *avro, const char *name)
{
    const cJSON *field = NULL;
    cJSON_ArrayForEach(field, meta_json_get(without_null(avro->schema), "fields"))
    {
        if (g_str_equal(text_member(field, "name"), name))
            return without_null(meta_json_get(field, "type"));
    }
    return NULL;
}

static GPtrArray *list_names(const cJSON *schema)
{
    GPtrArray *names = g_ptr_array_new();
    const cJSON *field = NULL;
    cJSON_ArrayForEach(field, meta_json_get(without_null(schema), "fields"))
    {
        g_ptr_array_add(names, (gpointer)text_member(field, "name"));
    }
    return names;
}

/* As meta_trust_for() takes it. Avro has no integer narrower than 32 bits. */
static int declared_precision(const cJSON *type, const MetaType *wanted)
{
    gint64 digits = 0;
    if (meta_json_as_int(meta_json_get(type, "precision"), &digits))
        return (int)digits;
    if (g_str_equal(type_name(type), "long") || g_str_equal(type_name(type), "double"))
        return 64;
    return wanted->kind == META_TINYINT ? 8 : wanted->kind == META_SMALLINT ? 16 : 32;
}

static gboolean bind_column(Column *column, const cJSON *type, const MetaType *wanted)
{
    static const struct {
        const char *name;
        Wire wire;
        MetaValueForm storage;
    } forms[] = {{"int", WIRE_INTEGER, META_FORM_INTEGERS},     {"long", WIRE_INTEGER, META_FORM_INTEGERS},
                 {"boolean", WIRE_BOOLEAN, META_FORM_INTEGERS}, {"long", WIRE_INTEGER, META_FORM_TIMESTAMPS},
                 {"float", WIRE_FLOAT, META_FORM_REALS},        {"double", WIRE_DOUBLE, META_FORM_REALS},
                 {"string", WIRE_BYTES, META_FORM_BYTES},       {"bytes", WIRE_BYTES, META_FORM_BYTES},
                 {"bytes", WIRE_BYTES, META_FORM_UNSCALED}};
    const char *name = type_name(type);
    const char *meaning = text_member(type, "logicalType");
    column->storage = meta_value_form(wanted);
    column->units_per_milli = g_str_has_suffix(meaning, "-micros")  ? 1000
                              : g_str_has_suffix(meaning, "-nanos") ? 1000000
                                                                    : 1;
    column->wire = WIRE_NONE;
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++)
        if (g_str_equal(forms[i].name, name) && forms[i].storage == column->storage)
            column->wire = forms[i].wire;
    if ((wanted->kind == META_FLOAT && column->wire == WIRE_DOUBLE) ||
        (wanted->kind == META_BOOLEAN && column->wire == WIRE_INTEGER))
        return FALSE;
    gint64 scale = 0;
    meta_json_as_int(meta_json_get(type, "scale"), &scale);
    return column->wire != WIRE_NONE && (column->storage != META_FORM_UNSCALED || scale == wanted->scale);
}

/* The plan has checked that `encoded` is one whole value. FALSE for a decimal that is too long. */
static inline gboolean store(Column *column, gsize index, MetaSlice encoded)
{
    MetaBlockBuffer *out = &column->buffer;
    MetaCursor cursor = meta_cursor_of(encoded);
    gint64 integer = 0;
    MetaSlice bytes = {0};
    float single = 0;
    switch (column->wire) {
    case WIRE_INTEGER:
        meta_cursor_long(&cursor, &integer);
        if (column->storage == META_FORM_TIMESTAMPS)
            out->timestamps[index] = meta_timestamp_of_units(integer, column->units_per_milli);
        else
            out->integers[index] = column->units_per_milli > 1 ? integer / column->units_per_milli : integer;
        return TRUE;
    case WIRE_BOOLEAN:
        out->integers[index] = encoded.data[0] == 1;
        return TRUE;
    case WIRE_FLOAT:
        memcpy(&single, encoded.data, sizeof single);
        out->reals[index] = single;
        return TRUE;
    case WIRE_DOUBLE:
        memcpy(&out->reals[index], encoded.data, sizeof(double));
        return TRUE;
    default:
        meta_cursor_bytes(&cursor, &bytes);
        if (column->storage == META_FORM_UNSCALED)
            return meta_unscaled_of_bytes(bytes, &out->unscaled[index]);
        out->bytes[index] = bytes;
        return TRUE;
    }
}

/* Moves to the next block that has records, without inflating it; NULL at the end of the file. */
static gboolean find_block(Avro *avro, const MetaAvroBlock **block, GError **error)
{
    do {
        *block = NULL;
        if (avro->batch.blocks == NULL || avro->next_block == avro->batch.blocks->len) {
            if (avro->offset == avro->file->file->stat.size)
                return TRUE;
            if (!meta_avro_read_batch(avro->file, &avro->offset, avro->read_size, &avro->batch, error))
                return FALSE;
            avro->next_block = 0;
        }
        *block = &g_array_index(avro->batch.blocks, MetaAvroBlock, avro->next_block++);
    } while ((*block)->count == 0);
    return TRUE;
}

static gboolean check_blocks_empty(const GArray *blocks, guint first, GError **error)
{
    for (guint i = first; i < blocks->len; i++)
        if (g_array_index(blocks, MetaAvroBlock, i).count > 0)
            return meta_damaged(error, "it has more rows than its manifest entry says");
    return TRUE;
}

/* In a batch of its own, since the last rows may point into the reader's. */
static gboolean check_rest_empty(const MetaAvroFile *file, gint64 offset, GError **error)
{
    g_auto(MetaAvroBatch) rest = {0};
    while (offset < file->file->stat.size)
        if (!meta_avro_read_batch(file, &offset, LOCAL_READ_SIZE, &rest, error) ||
            !check_blocks_empty(rest.blocks, 0, error))
            return FALSE;
    return TRUE;
}

static gboolean start_block(Avro *avro, GError **error)
{
    const MetaAvroBlock *block = NULL;
    MetaSlice inflated;
    if (!find_block(avro, &block, error))
        return FALSE;
    if (block == NULL)
        return meta_damaged(error, "it has fewer rows than its manifest entry says");
    if (!meta_inflate(&avro->inflater, avro->file->codec, block->stored, &inflated, error))
        return FALSE;
    avro->cursor = meta_cursor_of(inflated);
    avro->records_left = block->count;
    return TRUE;
}

static gboolean decode_row(Avro *avro, gsize row, GError **error)
{
    if (!meta_decoder_read(avro->plan, &avro->cursor, avro->record, error))
        return FALSE;
    for (guint i = 0; i < avro->reader.field_count; i++) {
        gboolean present = avro->record[i].data != NULL;
        avro->columns[i].buffer.present[row] = (gint16)present;
        if (present && !store(&avro->columns[i], avro->reader.blocks[i].count++, avro->record[i]))
            return meta_fail_stored_type(avro->reader.fields[i], error);
    }
    return TRUE;
}

static gboolean avro_next(MetaDataReader *reader, GError **error)
{
    Avro *avro = (Avro *)reader;
    if (avro->records_left == 0 && !start_block(avro, error))
        return FALSE;
    reader->row_count = MIN(avro->records_left, META_BATCH_SIZE);
    avro->records_left -= (gint64)reader->row_count;
    for (guint i = 0; i < reader->field_count; i++)
        reader->blocks[i] = (MetaColumnBlock){.values = &avro->columns[i].buffer};
    for (gsize row = 0; row < reader->row_count; row++)
        if (!decode_row(avro, row, error))
            return FALSE;
    for (guint i = 0; i < reader->field_count; i++) {
        MetaColumnBlock *block = &reader->blocks[i];
        if (block->count < reader->row_count)
            block->present = avro->columns[i].buffer.present;
        if (!meta_check_fit(reader->fields[i], ANY_PRECISION, block->values, block->count, error))
            return FALSE;
    }

    if (avro->records_left == 0 && meta_cursor_left(&avro->cursor) > 0)
        return meta_damaged(error, "a block holds more than its records");
    /* The block under the cursor counts as long as it has records. */
    return meta_data_reader_has_next(reader) ||
           (check_blocks_empty(avro->batch.blocks, avro->next_block - (avro->records_left > 0), error) &&
            check_rest_empty(avro->file, avro->offset, error));
}

static gboolean avro_enter(MetaDataReader *reader, guint group G_GNUC_UNUSED, GError **error)
{
    Avro *avro = (Avro *)reader;
    guint count = reader->field_count;
    g_clear_pointer(&avro->plan, meta_decoder_unref);
    meta_avro_batch_clear(&avro->batch);
    avro->offset = avro->file->first_block;
    avro->records_left = 0;
    avro->record = g_renew(MetaSlice, avro->record, count);
    avro->columns = g_renew(Column, avro->columns, count);
    avro->bindings = g_renew(MetaBinding, avro->bindings, count + 2);
    avro->bindings[0] = (MetaBinding){"a row", META_BIND_RECORD, 0, TRUE, avro->bindings + 1};
    avro->bindings[count + 1] = (MetaBinding){0};
    for (guint i = 0; i < count; i++) {
        const MetaField *field = reader->fields[i];
        avro->bindings[i + 1] =
            (MetaBinding){field->name, META_BIND_ENCODED, i * sizeof(MetaSlice), FALSE, NULL};
        const cJSON *type = find_type(avro, field->name);
        if (!bind_column(&avro->columns[i], type, &field->type))
            return meta_fail_stored_type(field, error);
        /* Nothing tells Java's files from pypaimon's. */
        reader->statistics[i].entry =
            meta_trust_for(&field->type, declared_precision(type, &field->type), FALSE);
    }
    avro->plan = meta_decoder_new(avro->file->schema, avro->bindings, count * sizeof(MetaSlice), error);
    return avro->plan != NULL;
}

static void avro_clear(MetaDataReader *reader)
{
    Avro *avro = (Avro *)reader;
    meta_avro_unref(avro->file);
    cJSON_Delete(avro->schema);
    g_clear_pointer(&avro->plan, meta_decoder_unref);
    g_free(avro->bindings);
    g_free(avro->record);
    g_free(avro->columns);
    meta_avro_batch_clear(&avro->batch);
    meta_inflater_clear(&avro->inflater);
}

MetaDataReader *meta_avro_data_open(MetaFile *file, gint64 row_count, gsize request_size, GError **error)
{
    static const MetaDataReaderOps ops = {avro_enter, avro_next, avro_clear};
    g_autoptr(MetaAvroFile) container = meta_avro_open(file, error);
    if (container == NULL || (row_count == 0 && !check_rest_empty(container, container->first_block, error)))
        return NULL;
    cJSON *schema = meta_avro_schema_json(container->schema, error);
    if (schema == NULL)
        return NULL;
    gint64 starts[] = {0, row_count};
    Avro *avro = g_new(Avro, 1);
    *avro = (Avro){{.ops = &ops,
                    .group_starts = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(gint64)), starts, 2),
                    .stored_names = list_names(schema)},
                   .file = g_steal_pointer(&container),
                   .schema = schema,
                   .read_size = request_size > 0 ? request_size : LOCAL_READ_SIZE};
    return &avro->reader;
}
