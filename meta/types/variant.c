/* Putting a shredded variant together again, as Parquet's specification says. */
#include "meta/types/variant.h"

#include "meta/base/out.h"
#include "meta/types/nested.h"
#include "meta/types/variant-binary.h"

#define VERSION 1

static const MetaMember plain_members[] = {
    {0, "value", {.kind = META_VARBINARY, .precision = G_MAXINT}},
    {1, "metadata", {.kind = META_VARBINARY, .precision = G_MAXINT}},
};

const MetaType meta_plain_variant = {
    .kind = META_ROW, .members = plain_members, .member_count = G_N_ELEMENTS(plain_members)};

/* A value as the file has it: encoded, in a type of its own, or for an object some members each way. */
typedef struct {
    MetaSlice key; /* in an object */
    MetaSlice metadata;
    MetaSlice encoded;
    const MetaType *type; /* NULL without `typed` */
    MetaValue typed;
} Parts;

static gboolean split(const MetaType *type, const MetaValue *stored, Parts *parts)
{
    *parts = (Parts){0};
    if (type->kind != META_ROW || stored->is_null)
        return FALSE;
    MetaValue item;
    for (MetaNestedIter iter = {.type = type, .rest = stored->bytes}; meta_nested_next(&iter, &item);) {
        gboolean is_binary = iter.member->type.kind == META_VARBINARY;
        if (item.is_null)
            continue;
        if (is_binary && g_str_equal(iter.member->name, "metadata")) {
            parts->metadata = item.bytes;
        } else if (is_binary && g_str_equal(iter.member->name, "value")) {
            parts->encoded = item.bytes;
        } else if (g_str_equal(iter.member->name, "typed_value")) {
            parts->type = &iter.member->type;
            parts->typed = item;
        } else {
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean write_parts(MetaVariantWriter *writer, const Parts *parts);

static gboolean write_array(MetaVariantWriter *writer, const Parts *array)
{
    meta_out_open_array(writer->out, NULL);
    MetaValue item;
    for (MetaNestedIter iter = {.type = array->type, .rest = array->typed.bytes};
         meta_nested_next(&iter, &item);) {
        Parts element;
        if (!split(&iter.member->type, &item, &element))
            return meta_variant_malformed(writer);
        if (!write_parts(writer, &element))
            return FALSE;
    }
    meta_out_close_array(writer->out);
    return TRUE;
}

static gboolean collect_members(MetaVariantWriter *writer, const Parts *object, GArray *members)
{
    MetaValue item;
    for (MetaNestedIter iter = {.type = object->type, .rest = object->typed.bytes};
         meta_nested_next(&iter, &item);) {
        Parts member;
        if (!split(&iter.member->type, &item, &member))
            return meta_variant_malformed(writer);
        member.key = meta_slice_of_string(iter.member->name);
        if (member.type != NULL || member.encoded.data != NULL)
            g_array_append_val(members, member);
    }
    MetaVariantContainer rest = {0};
    if (object->encoded.data != NULL && !meta_variant_open_object(writer, object->encoded, &rest))
        return FALSE;
    for (gsize i = 0; i < rest.count; i++) {
        Parts member = {0};
        if (!meta_variant_member(writer, &rest, i, &member.key, &member.encoded))
            return FALSE;
        g_array_append_val(members, member);
    }
    return TRUE;
}

static int compare_keys(gconstpointer a, gconstpointer b)
{
    return meta_slice_compare(((const Parts *)a)->key, ((const Parts *)b)->key);
}

static gboolean write_object(MetaVariantWriter *writer, const Parts *object)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Parts));
    if (!collect_members(writer, object, members))
        return FALSE;
    g_array_sort(members, compare_keys);
    meta_out_open(writer->out, NULL);
    for (guint i = 0; i < members->len; i++) {
        const Parts *member = &g_array_index(members, Parts, i);
        if (i > 0 && compare_keys(member - 1, member) == 0)
            return meta_variant_malformed(writer);
        meta_variant_write_key(writer, member->key);
        if (!write_parts(writer, member))
            return FALSE;
    }
    meta_out_close(writer->out);
    return TRUE;
}

static gboolean write_parts(MetaVariantWriter *writer, const Parts *parts)
{
    if (writer->out->len > writer->out_limit)
        return meta_fail_value_size(writer->error);
    if (parts->type == NULL)
        return parts->encoded.data != NULL ? meta_variant_write(writer, parts->encoded)
                                           : meta_variant_malformed(writer);
    if (parts->type->kind == META_ARRAY)
        return write_array(writer, parts);
    if (parts->type->kind == META_ROW)
        return write_object(writer, parts);
    meta_variant_write_scalar(writer->out, parts->type, &parts->typed);
    return TRUE;
}

gboolean meta_out_variant(GString *out, const MetaType *stored_type, MetaSlice stored, GError **error)
{
    MetaVariantWriter writer = {out, out->len + META_MAX_VALUE_SIZE, .unread = stored.size, .error = error};
    Parts parts;
    if (!split(stored_type, &(MetaValue){.bytes = stored}, &parts) || parts.metadata.size == 0 ||
        (parts.metadata.data[0] & 0x0f) != VERSION)
        return meta_variant_malformed(&writer);
    writer.metadata = parts.metadata;
    return write_parts(&writer, &parts);
}
