#include "meta/files/bucket-function.h"

#include "meta/manifest/entry.h"
#include "meta/types/java-hash.h"

#define HIVE_FACTOR 31

GPtrArray *meta_bucket_key_fields(const MetaSchema *schema)
{
    gint64 count = g_ascii_strtoll(meta_schema_option(schema, "bucket", "-1"), NULL, 10);
    /* Postponed records get their bucket later, by the same function. */
    if (count <= 0 && count != META_POSTPONE_BUCKET)
        return g_ptr_array_new();
    g_auto(GStrv) names = meta_schema_option_list(schema, "bucket-key");
    GPtrArray *fields = g_ptr_array_new();
    if (names[0] == NULL)
        g_ptr_array_extend(fields, schema->trimmed_keys, NULL, NULL);
    for (char **name = names; *name != NULL; name++)
        g_ptr_array_add(fields, (gpointer)meta_schema_field_named(schema, *name));
    if (g_ptr_array_find(fields, NULL, NULL))
        g_ptr_array_set_size(fields, 0);
    return fields;
}

gboolean meta_bucket_key_was_retyped(MetaBranch *branch, const MetaSchema *schema)
{
    /* A primary key keeps its type. */
    if (schema->primary_keys->len > 0)
        return FALSE;
    g_autoptr(GPtrArray) fields = meta_bucket_key_fields(schema);
    for (gint64 id = schema->id - 1; fields->len > 0 && id >= 0; id--) {
        g_autoptr(MetaSchema) earlier = meta_schema_load(branch, id, NULL);
        if (earlier == NULL)
            return TRUE;
        for (guint i = 0; i < fields->len; i++) {
            const MetaField *field = fields->pdata[i];
            const MetaField *old = meta_schema_field_with_id(earlier, field->id);
            if (old != NULL && !meta_scalar_types_equal(&old->type, &field->type))
                return TRUE;
        }
    }
    return FALSE;
}

MetaBucketFunction meta_bucket_function_of(const MetaSchema *schema, const MetaType *const *types,
                                           guint count)
{
    const char *name = meta_schema_option(schema, "bucket-function.type", "default");
    gboolean has_timestamp = FALSE;
    for (guint i = 0; i < count; i++)
        has_timestamp |= meta_type_is_timestamp(types[i]);
    if (g_ascii_strcasecmp(name, "default") == 0)
        return META_BUCKET_DEFAULT;
    if (g_ascii_strcasecmp(name, "mod") == 0 && count == 1 &&
        (types[0]->kind == META_INT || types[0]->kind == META_BIGINT))
        return META_BUCKET_MOD;
    return g_ascii_strcasecmp(name, "hive") == 0 && !has_timestamp ? META_BUCKET_HIVE : META_BUCKET_UNKNOWN;
}

/* BigDecimal.hashCode() of the number without zeros at the end of its fraction. */
static guint32 hive_hash_decimal(MetaInt128 unscaled, int scale)
{
    for (; scale > 0 && unscaled % 10 == 0; scale--)
        unscaled /= 10;
    return meta_java_hash_decimal(unscaled, scale);
}

static guint32 hive_hash(const MetaType *type, const MetaValue *value)
{
    if (type->kind == META_DECIMAL)
        return hive_hash_decimal(value->unscaled, type->scale);
    if (meta_type_has_bytes(type)) {
        guint32 hash = 0;
        for (gsize i = 0; i < value->bytes.size; i++)
            hash = HIVE_FACTOR * hash + (guint32)(gint8)value->bytes.data[i];
        return hash;
    }
    guint64 bits = value->integer;
    if (meta_type_is_real(type))
        bits = value->real == 0 ? 0 : meta_java_real_bits(type, value->real);
    return (guint32)(type->kind == META_BIGINT || type->kind == META_DOUBLE ? bits ^ bits >> 32 : bits);
}

gint64 meta_bucket_hash(MetaBucketFunction function, const MetaType *const *types, const MetaValue *key,
                        guint count)
{
    if (function == META_BUCKET_MOD)
        return key->integer;
    if (function == META_BUCKET_DEFAULT)
        return llabs(meta_java_hash_row(types, key, count));
    guint32 hash = 0;
    for (guint i = 0; i < count; i++)
        hash = HIVE_FACTOR * hash + hive_hash(types[i], &key[i]);
    return hash & G_MAXINT32;
}
