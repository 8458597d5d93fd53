#include "meta/manifest/partition.h"

#include "meta/base/out.h"

char *meta_data_directory(const MetaSchema *schema, GError **error)
{
    const char *option = meta_schema_option(schema, "data-file.path-directory", "");
    if (*option == '\0')
        return g_strdup("");
    g_auto(GStrv) parts = g_strsplit(option, "/", -1);
    if (*option == '/' || g_uri_peek_scheme(option) != NULL ||
        g_strv_contains((const char *const *)parts, "..")) {
        meta_damaged(error, "the table option data-file.path-directory, \"%s\", leads out of the table",
                     option);
        return NULL;
    }
    g_autofree char *normal = g_canonicalize_filename(option, "/");
    return g_strconcat(normal + 1, normal[1] != '\0' ? "/" : "", NULL);
}

/* Java's Character.isWhitespace(), which leaves out the no-break spaces. */
static gboolean is_blank(MetaSlice text)
{
    const char *end = (const char *)text.data + text.size;
    for (const char *at = (const char *)text.data; at < end; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char_validated(at, end - at);
        gboolean space = c <= 0x3000 && g_unichar_isspace(c) && c != 0xa0 && c != 0x2007 && c != 0x202f;
        if (!space && c != '\v' && !(c >= 0x1c && c <= 0x1f))
            return FALSE;
    }
    return TRUE;
}

static void append_escaped(GString *path, MetaSlice text)
{
    for (gsize i = 0; i < text.size; i++) {
        guint8 byte = text.data[i];
        if (byte < ' ' || strchr("\"#%'*/:=?\\\x7f{}[]^", byte) != NULL)
            g_string_append_printf(path, "%%%02X", byte);
        else
            g_string_append_c(path, (char)byte);
    }
}

char *meta_partition_escape(const char *text)
{
    GString *escaped = g_string_new(NULL);
    append_escaped(escaped, meta_slice_of_string(text));
    return g_string_free(escaped, FALSE);
}

/* `legacy` is Java's toString() of the internal value; otherwise the value is cast to a string. */
static char *spell_temporal(char *at, const MetaType *type, const MetaValue *value, gboolean legacy)
{
    if (type->kind == META_DATE)
        return legacy ? meta_format_int(at, value->integer) : meta_format_date(at, value->integer);
    if (type->kind == META_TIME) {
        MetaTimestamp time = {value->integer, 0};
        int digits = MIN(type->precision, MAX(meta_timestamp_fraction_digits(time), 1));
        return legacy ? meta_format_int(at, value->integer) : meta_format_time(at, time, digits);
    }
    int digits = MAX(type->precision, meta_timestamp_fraction_digits(value->timestamp));
    return legacy ? meta_format_local_date_time(at, value->timestamp)
                  : meta_format_timestamp(at, value->timestamp, ' ', digits);
}

/* Sets `*text`, which may lie in `buffer`. */
static MetaSpelling spell(const MetaType *type, const MetaValue *value, gboolean legacy, char *buffer,
                          MetaSlice *text)
{
    MetaSpelling spelling = META_SPELLING_CERTAIN;
    char *end = buffer;
    switch (type->kind) {
    case META_CHAR:
    case META_VARCHAR:
        *text = value->bytes;
        return spelling;
    case META_BINARY:
    case META_VARBINARY:
        *text = value->bytes;
        return legacy ? META_SPELLING_UNKNOWN : META_SPELLING_LIKELY;
    case META_BOOLEAN:
        end = stpcpy(buffer, value->integer != 0 ? "true" : "false");
        break;
    case META_DECIMAL:
        end = meta_format_decimal(buffer, value->unscaled, type->scale);
        break;
    case META_FLOAT:
    case META_DOUBLE:
        end = meta_format_real(buffer, value->real,
                               type->kind == META_FLOAT ? META_REAL_FLOAT : META_REAL_DOUBLE, META_REAL_JAVA);
        spelling = META_SPELLING_UNKNOWN;
        break;
    case META_DATE:
    case META_TIME:
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        end = spell_temporal(buffer, type, value, legacy);
        spelling = type->kind == META_TIMESTAMP_LTZ && !legacy ? META_SPELLING_UNKNOWN : META_SPELLING_LIKELY;
        break;
    default:
        end = meta_format_int(buffer, value->integer);
    }
    *text = (MetaSlice){(const guint8 *)buffer, end - buffer};
    return spelling;
}

MetaNaming meta_naming_of(const MetaSchema *schema)
{
    return (MetaNaming){meta_schema_flag(schema, "partition.legacy-name", TRUE),
                        meta_schema_option(schema, "partition.default-name", META_DEFAULT_PARTITION)};
}

char *meta_partition_level(const MetaField *key, const MetaValue *value, MetaNaming naming,
                           MetaSpelling *spelling)
{
    char buffer[MAX(META_NUMBER_SIZE, META_TIMESTAMP_SIZE)];
    MetaSlice text = meta_slice_of_string("");
    MetaSpelling own =
        value->is_null ? META_SPELLING_LIKELY : spell(&key->type, value, naming.legacy, buffer, &text);
    if (is_blank(text)) {
        text = meta_slice_of_string(naming.default_name);
        own = MAX(own, META_SPELLING_LIKELY);
    }
    GString *level = g_string_new(NULL);
    append_escaped(level, meta_slice_of_string(key->name));
    g_string_append_c(level, '=');
    append_escaped(level, text);
    if (spelling != NULL)
        *spelling = g_utf8_validate(level->str, -1, NULL) ? MAX(*spelling, own) : META_SPELLING_UNKNOWN;
    return g_string_free(level, FALSE);
}

static char *spell_directory(const MetaSchema *schema, const MetaPartition *partition, MetaNaming naming,
                             MetaSpelling *spelling)
{
    g_autofree char *top = meta_data_directory(schema, NULL);
    g_autoptr(GString) path = g_string_new(top);
    for (guint i = 0; i < schema->partition_keys->len; i++) {
        g_autofree char *level =
            meta_partition_level(schema->partition_keys->pdata[i], &partition->values[i], naming, spelling);
        g_string_append_c(g_string_append(path, level), '/');
    }
    return g_utf8_make_valid(path->str, -1);
}

char *meta_partition_directory(const MetaSchema *schema, const MetaPartition *partition, MetaNaming naming)
{
    return spell_directory(schema, partition, naming, NULL);
}

MetaPartition *meta_partition_new(const MetaSchema *schema, MetaSlice row, GError **error)
{
    const GPtrArray *keys = schema->partition_keys;
    g_autoptr(MetaPartition) partition = g_new(MetaPartition, 1);
    *partition = (MetaPartition){.row = {g_memdup2(row.data, row.size), row.size},
                                 .values = g_new(MetaValue, keys->len)};
    g_autofree char *data_directory = meta_data_directory(schema, error);
    MetaRow fields;
    if (data_directory == NULL || !meta_row_open(&fields, partition->row, keys->len, "_PARTITION", error))
        return NULL;

    g_autoptr(GString) json = g_string_new("{");
    for (guint i = 0; i < keys->len; i++) {
        const MetaField *key = keys->pdata[i];
        if (!meta_row_get(&fields, i, &key->type, &partition->values[i], error))
            return NULL;
        meta_out_name(json, key->name);
        meta_out_value(json, NULL, &key->type, &partition->values[i]);
    }
    meta_out_close(json);
    partition->json = meta_slice_of_string(g_strdup(json->str));
    partition->directory = spell_directory(schema, partition, meta_naming_of(schema), &partition->spelling);
    return g_steal_pointer(&partition);
}

void meta_partition_free(MetaPartition *partition)
{
    g_free((gpointer)partition->row.data);
    g_free(partition->values);
    g_free((gpointer)partition->json.data);
    g_free(partition->directory);
    g_free(partition);
}

int meta_partition_compare(const MetaSchema *schema, const MetaPartition *a, const MetaPartition *b)
{
    for (guint i = 0; a != b && i < schema->partition_keys->len; i++) {
        const MetaField *key = schema->partition_keys->pdata[i];
        int order = meta_value_compare(&key->type, &a->values[i], &b->values[i]);
        if (order != 0)
            return order;
    }
    return a != b ? meta_slice_compare(a->row, b->row) : 0;
}
