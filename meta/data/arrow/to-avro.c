#include "meta/data/arrow/to-avro.h"

#include "meta/avro/container.h"
#include "meta/avro/encoder.h"
#include "meta/base/limits.h"
#include "meta/base/out.h"
#include "meta/data/arrow/columnar.h"
#include "meta/data/arrow/orc-clock.h"

#define BLOCK_SIZE (64 << 10)
#define BATCH_ROWS 256

typedef struct {
    MetaColumnar *columnar;
    MetaOrcClock clock;
    GString *out;
    GString *block;
    gint64 block_records;
} Converter;

static const guint8 sync_marker[META_AVRO_SYNC_SIZE];

static gboolean describe(GString *json, const struct ArrowSchema *type, int depth, GError **error);

static gboolean describe_nullable(GString *json, const char *key, const struct ArrowSchema *type, int depth,
                                  GError **error)
{
    meta_out_open_array(json, key);
    meta_out_string(json, NULL, "null");
    if (!describe(json, type, depth + 1, error))
        return FALSE;
    meta_out_close_array(json);
    return TRUE;
}

static gboolean describe_record(GString *json, const struct ArrowSchema *type, int depth, GError **error)
{
    g_autofree char *unique_name = g_strdup_printf("r%zu", json->len);
    meta_out_string(json, "type", "record");
    meta_out_string(json, "name", unique_name);
    meta_out_open_array(json, "fields");
    for (gint64 i = 0; i < type->n_children; i++) {
        meta_out_open(json, NULL);
        meta_out_string(json, "name", type->children[i]->name);
        if (!describe_nullable(json, "type", type->children[i], depth, error))
            return FALSE;
        meta_out_close(json);
    }
    meta_out_close_array(json);
    return TRUE;
}

static gboolean describe(GString *json, const struct ArrowSchema *type, int depth, GError **error)
{
    const char *format = type->format;
    gboolean is_plain = format[1] == '\0' && type->dictionary == NULL;
    if (depth > META_MAX_AVRO_DEPTH)
        return meta_damaged(error, "its schema is over the limit of %d levels", META_MAX_AVRO_DEPTH);
    meta_out_open(json, NULL);
    if ((is_plain && strchr("bcsil", format[0]) != NULL) || g_str_has_prefix(format, "ts")) {
        meta_out_string(json, "type", "long");
    } else if (is_plain && strchr("uz", format[0]) != NULL) {
        meta_out_string(json, "type", "bytes");
    } else if (g_str_equal(format, "+l")) {
        meta_out_string(json, "type", "array");
        if (!describe_nullable(json, "items", type->children[0], depth, error))
            return FALSE;
    } else if (!g_str_equal(format, "+s")) {
        return meta_damaged(error, "%s has a type that no manifest has", type->name);
    } else if (!describe_record(json, type, depth, error)) {
        return FALSE;
    }
    meta_out_close(json);
    return TRUE;
}

static gboolean put_header(GString *out, const struct ArrowSchema *schema, GError **error)
{
    g_autoptr(GString) json = g_string_new(NULL);
    if (!describe(json, schema, 0, error))
        return FALSE;
    g_string_append(out, META_AVRO_MAGIC);
    meta_avro_put_long(out, 1);
    meta_avro_put_bytes(out, meta_slice_of_string("avro.schema"));
    meta_avro_put_bytes(out, meta_slice_of_text(json));
    meta_avro_put_long(out, 0);
    meta_out_append(out, sync_marker, sizeof sync_marker);
    return TRUE;
}

static gint64 wall_millis(Converter *converter, char unit, gint64 value)
{
    if (converter->columnar->orc == NULL)
        return meta_floor_div(value, unit == 'n' ? 1000000 : unit == 'u' ? 1000 : 1);
    gint64 stored_seconds = meta_floor_div(value, 1000000000) - META_ORC_EPOCH;
    MetaTimestamp instant =
        meta_orc_instant(converter->clock.local_epoch, stored_seconds, meta_floor_mod(value, 1000000000));
    return meta_orc_wall_time(&converter->clock, instant).millis;
}

static void put_value(Converter *converter, const struct ArrowSchema *type, const struct ArrowArray *array,
                      gint64 row);

static void put_nullable(Converter *converter, const struct ArrowSchema *type, const struct ArrowArray *array,
                         gint64 row)
{
    gboolean is_null = meta_arrow_is_null(array, row);
    meta_avro_put_long(converter->block, !is_null);
    if (!is_null)
        put_value(converter, type, array, row);
}

static void put_value(Converter *converter, const struct ArrowSchema *type, const struct ArrowArray *array,
                      gint64 row)
{
    const char *format = type->format;
    if (format[0] == '+' && format[1] == 's') {
        for (gint64 i = 0; i < type->n_children; i++)
            put_nullable(converter, type->children[i], array->children[i], array->offset + row);
    } else if (format[0] == '+') {
        gint64 first = meta_arrow_integer(array, 'i', row);
        gint64 end = meta_arrow_integer(array, 'i', row + 1);
        if (end > first)
            meta_avro_put_long(converter->block, end - first);
        for (gint64 i = first; i < end; i++)
            put_nullable(converter, type->children[0], array->children[0], i);
        meta_avro_put_long(converter->block, 0);
    } else if (format[0] == 'u' || format[0] == 'z') {
        meta_avro_put_bytes(converter->block, meta_arrow_bytes(array, row));
    } else {
        gint64 value = meta_arrow_integer(array, format[0], row);
        meta_avro_put_long(converter->block,
                           format[0] == 't' ? wall_millis(converter, format[2], value) : value);
    }
}

static gboolean flush_block(Converter *converter, GError **error)
{
    if (converter->out->len + converter->block->len > META_MAX_MANIFEST_SIZE)
        return meta_damaged(error, "it inflates beyond the limit of %zu bytes", META_MAX_MANIFEST_SIZE);
    if (converter->block_records > 0) {
        meta_avro_put_long(converter->out, converter->block_records);
        meta_avro_put_bytes(converter->out, meta_slice_of_text(converter->block));
        meta_out_append(converter->out, sync_marker, sizeof sync_marker);
    }
    converter->block_records = 0;
    g_string_truncate(converter->block, 0);
    return meta_keep_going(error);
}

static gboolean put_group(Converter *converter, guint group, GError **error)
{
    MetaColumnar *columnar = converter->columnar;
    gint64 left = meta_columnar_group_start(columnar, group + 1) - meta_columnar_group_start(columnar, group);
    if (left == 0)
        return TRUE;
    g_auto(MetaBatches) batches = {0};
    if (!meta_columnar_enter(columnar, group, NULL, 0, error) ||
        (columnar->stripe != NULL &&
         !meta_orc_clock_init(&converter->clock, columnar->stripe->zone, error)) ||
        !meta_batches_open(&batches, columnar, group, NULL, 0, BATCH_ROWS, error))
        return FALSE;
    if (batches.schema.n_children == 0)
        return meta_damaged(error, "its records have no fields");
    for (; left > 0; left -= batches.batch.length) {
        if (!meta_batches_next(&batches, error))
            return FALSE;
        for (gint64 row = 0; row < batches.batch.length; row++) {
            put_value(converter, &batches.schema, &batches.batch, row);
            converter->block_records++;
            if (converter->block->len >= BLOCK_SIZE && !flush_block(converter, error))
                return FALSE;
        }
    }
    return flush_block(converter, error);
}

static gboolean convert(MetaColumnar *columnar, GString *out, GError **error)
{
    struct ArrowSchema schema = {0};
    if (!columnar->arrow->schema(columnar->reader.handle, &schema))
        return meta_columnar_fail(columnar, error);
    gboolean done = put_header(out, &schema, error);
    schema.release(&schema);

    g_autoptr(GString) block = g_string_sized_new(BLOCK_SIZE);
    Converter converter = {.columnar = columnar, .out = out, .block = block};
    for (guint group = 0; done && group < meta_columnar_group_count(columnar); group++)
        done = put_group(&converter, group, error);
    return done;
}

GBytes *meta_columnar_to_avro(MetaFile *file, MetaColumnarFormat format, GError **error)
{
    g_autoptr(MetaColumnar) columnar = meta_columnar_open(file, format, META_ORC_NANOSECONDS, 0, error);
    g_autoptr(GString) out = g_string_new(NULL);
    return columnar != NULL && convert(columnar, out, error) ? g_string_free_to_bytes(g_steal_pointer(&out))
                                                             : NULL;
}
