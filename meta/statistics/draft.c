#include "meta/statistics/draft.h"

#include "meta/base/out.h"
#include "meta/statistics/engines.h"
#include "meta/statistics/sidecar.h"

static void free_text(gpointer text)
{
    g_string_free(text, TRUE);
}

MetaDraft *meta_draft_new(MetaSnapshot *analyzed, MetaSchema *schema, gint64 merged_record_count,
                          gint64 merged_record_size)
{
    MetaDraft *draft = g_new(MetaDraft, 1);
    *draft = (MetaDraft){.analyzed = g_atomic_rc_box_acquire(analyzed),
                         .schema = g_atomic_rc_box_acquire(schema),
                         .merged_record_count = merged_record_count,
                         .merged_record_size = merged_record_size,
                         .uuid = g_uuid_string_random(),
                         .columns = g_string_new(NULL),
                         .engine_columns = g_string_new(NULL),
                         .blobs = g_ptr_array_new_with_free_func(free_text),
                         .payloads = g_string_new(NULL)};
    return draft;
}

void meta_draft_free(MetaDraft *draft)
{
    meta_snapshot_unref(draft->analyzed);
    meta_schema_unref(draft->schema);
    g_free(draft->uuid);
    free_text(draft->columns);
    free_text(draft->engine_columns);
    g_ptr_array_unref(draft->blobs);
    free_text(draft->payloads);
    g_free(draft);
}

static void add_figure(GString *out, const char *key, gint64 value)
{
    if (value != META_ABSENT)
        meta_out_int(out, key, value);
}

static char *format_bound(char *at, const MetaType *type, const MetaValue *value)
{
    switch (type->kind) {
    case META_BOOLEAN:
        return g_stpcpy(at, value->integer != 0 ? "true" : "false");
    case META_FLOAT:
        return meta_format_real(at, value->real, META_REAL_FLOAT, META_REAL_JAVA);
    case META_DOUBLE:
        return meta_format_real(at, value->real, META_REAL_DOUBLE, META_REAL_JAVA);
    case META_DECIMAL:
        return meta_format_decimal(at, value->unscaled, type->scale);
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return meta_format_timestamp(at, value->timestamp, ' ',
                                     MAX(type->precision, meta_timestamp_fraction_digits(value->timestamp)));
    default:
        return meta_format_int(at, value->integer);
    }
}

char *meta_bound_text(const MetaType *type, const MetaValue *value)
{
    if (value->is_null || type->kind == META_BINARY || type->kind == META_VARBINARY ||
        !meta_type_is_scalar(type))
        return NULL;
    if (meta_type_is_text(type))
        return meta_slice_dup(value->bytes);
    char text[META_NUMBER_SIZE + META_TIMESTAMP_SIZE];
    return g_strndup(text, format_bound(text, type, value) - text);
}

static void add_bound(GString *out, const char *key, const MetaType *type, const MetaValue *value)
{
    g_autofree char *text = meta_bound_text(type, value);
    if (text != NULL)
        meta_out_string(out, key, text);
}

static void add_column(GString *out, const MetaColumnStats *column)
{
    meta_out_name(out, column->field->name);
    meta_out_open(out, NULL);
    meta_out_int(out, "colId", column->field->id);
    add_figure(out, "distinctCount", column->distinct_count);
    add_bound(out, "min", &column->field->type, &column->min);
    add_bound(out, "max", &column->field->type, &column->max);
    add_figure(out, "nullCount", column->null_count);
    add_figure(out, "avgLen", column->average_length);
    add_figure(out, "maxLen", column->max_length);
    meta_out_close(out);
}

void meta_draft_add_column(MetaDraft *draft, const MetaColumnStats *column)
{
    add_column(draft->columns, column);
    MetaColumnStats harmless = *column;
    meta_engines_withhold(&harmless);
    if (harmless.field != NULL)
        add_column(draft->engine_columns, &harmless);
}

void meta_draft_add_blob(MetaDraft *draft, const char *type, gint64 field_id, gint64 sequence_number,
                         const char *const *properties, MetaSlice payload)
{
    GString *out = g_string_new("{");
    meta_out_string(out, "type", type);
    if (field_id != META_ABSENT) {
        meta_out_open_array(out, "fieldIds");
        meta_out_int(out, NULL, field_id);
        meta_out_close_array(out);
    }
    meta_out_int(out, "snapshotId", draft->analyzed->id);
    add_figure(out, "sequenceNumber", sequence_number);
    if (properties != NULL && *properties != NULL) {
        meta_out_open(out, "properties");
        for (; *properties != NULL; properties += 2) {
            meta_out_name(out, properties[0]);
            meta_out_string(out, NULL, properties[1]);
        }
        meta_out_close(out);
    }
    meta_out_int(out, "offset", (gint64)draft->payloads->len);
    meta_out_int(out, "length", (gint64)payload.size);
    g_ptr_array_add(draft->blobs, out);
    g_string_append_len(draft->payloads, (const char *)payload.data, (gssize)payload.size);
}

static void add_blob_list(GString *out, const char *key, const MetaDraft *draft, const char *sidecar_name)
{
    meta_out_open_array(out, key);
    for (guint i = 0; i < draft->blobs->len; i++) {
        meta_out_raw(out, NULL, meta_slice_of_text(draft->blobs->pdata[i]));
        meta_out_string(out, "fileLocation", sidecar_name);
        meta_out_close(out);
    }
    meta_out_close_array(out);
}

GBytes *meta_draft_encode_sidecar(const MetaDraft *draft, const char *sidecar_name)
{
    if (draft->blobs->len == 0)
        return NULL;
    GString *out = g_string_new_len(draft->payloads->str, (gssize)draft->payloads->len);
    g_string_append_c(out, '{');
    meta_out_int(out, "version", META_SIDECAR_VERSION);
    add_blob_list(out, "blobs", draft, sidecar_name);
    meta_out_close(out);
    const guint32 trailer[] = {GUINT32_TO_LE(out->len - draft->payloads->len),
                               GUINT32_TO_LE(META_SIDECAR_MAGIC)};
    meta_out_append(out, trailer, sizeof trailer);
    return g_string_free_to_bytes(out);
}

static gboolean lists_blobs(const MetaDraft *draft, MetaAudience audience)
{
    return draft->blobs->len > 0 && audience != META_FOR_STRICT_ENGINES;
}

static void add_columns(GString *out, const char *key, const MetaDraft *draft, MetaAudience audience)
{
    const GString *columns = audience == META_FOR_PEOPLE ? draft->columns : draft->engine_columns;
    meta_out_open(out, key);
    meta_out_append(out, columns->str, columns->len);
    meta_out_close(out);
}

GBytes *meta_draft_encode_statistics(const MetaDraft *draft, MetaAudience audience, const char *sidecar_name)
{
    GString *out = g_string_new("{");
    meta_out_int(out, "snapshotId", draft->analyzed->id);
    meta_out_int(out, "schemaId", draft->schema->id);
    add_figure(out, "mergedRecordCount", draft->merged_record_count);
    add_figure(out, "mergedRecordSize", draft->merged_record_size);
    add_columns(out, "colStats", draft, audience);
    if (lists_blobs(draft, audience))
        add_blob_list(out, "blobMetadata", draft, sidecar_name);
    meta_out_close(out);
    meta_out_indent(out);
    return g_string_free_to_bytes(out);
}

gboolean meta_draft_agrees(const MetaDraft *draft, MetaAudience audience, const MetaStatistics *statistics)
{
    g_autoptr(GString) ours = g_string_new(NULL);
    g_autoptr(GString) theirs = g_string_new(NULL);
    add_columns(ours, NULL, draft, audience);
    if (statistics->columns != NULL)
        meta_out_json(theirs, NULL, statistics->columns);
    return statistics->schema_id == draft->schema->id &&
           statistics->merged_record_count == draft->merged_record_count &&
           statistics->merged_record_size == draft->merged_record_size &&
           (statistics->blobs->len > 0) == lists_blobs(draft, audience) && g_string_equal(ours, theirs);
}
