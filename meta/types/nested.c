/* An item is a byte that says whether it is null, and then its value: bytes have their number before them. */
#include "meta/types/nested.h"

#include "meta/base/out.h"

/* Without the padding of a MetaTimestamp. */
static gsize width_of(MetaValueForm form)
{
    return form == META_FORM_TIMESTAMPS ? sizeof(gint64) + sizeof(gint32) : meta_value_form_width(form);
}

void meta_nested_append(GString *packed, const MetaType *item_type, const MetaValue *item)
{
    meta_out_append(packed, &(guint8){item->is_null != FALSE}, 1);
    MetaValueForm form = meta_value_form(item_type);
    if (item->is_null)
        return;
    if (form != META_FORM_BYTES) {
        meta_out_append(packed, &item->unscaled, width_of(form));
        return;
    }
    meta_out_append(packed, &(guint32){(guint32)item->bytes.size}, sizeof(guint32));
    if (item->bytes.size > 0)
        meta_out_append(packed, item->bytes.data, item->bytes.size);
}

static const guint8 *take(MetaSlice *rest, gsize size)
{
    *rest = (MetaSlice){rest->data + size, rest->size - size};
    return rest->data - size;
}

gboolean meta_nested_next(MetaNestedIter *iter, MetaValue *item)
{
    const MetaType *type = iter->type;
    if (iter->rest.size == 0)
        return FALSE;
    iter->member = iter->member == NULL || iter->member == &type->members[type->member_count - 1]
                       ? type->members
                       : iter->member + 1;
    *item = (MetaValue){.is_null = *take(&iter->rest, 1)};
    MetaValueForm form = meta_value_form(&iter->member->type);
    if (item->is_null)
        return TRUE;
    if (form != META_FORM_BYTES) {
        memcpy(&item->unscaled, take(&iter->rest, width_of(form)), width_of(form));
        return TRUE;
    }
    guint32 size = 0;
    memcpy(&size, take(&iter->rest, sizeof size), sizeof size);
    item->bytes = (MetaSlice){take(&iter->rest, size), size};
    return TRUE;
}

/* A key is its JSON, unless that is a string already. */
static void out_key(GString *out, const MetaType *type, const MetaValue *key)
{
    g_autoptr(GString) json = g_string_new(NULL);
    meta_out_value(json, NULL, type, key);
    if (json->str[0] == '"')
        meta_out_raw(out, NULL, meta_slice_of_text(json));
    else
        meta_out_text(out, NULL, meta_slice_of_text(json));
    meta_out_append(out, ":", 1);
}

void meta_out_nested(GString *out, const MetaType *type, MetaSlice packed)
{
    gboolean is_array = type->kind == META_ARRAY || type->kind == META_VECTOR;
    gboolean is_map = type->kind == META_MAP || type->kind == META_MULTISET;
    meta_out_raw(out, NULL, meta_slice_of_string(is_array ? "[" : "{"));
    MetaValue item;
    for (MetaNestedIter iter = {.type = type, .rest = packed}; meta_nested_next(&iter, &item);) {
        if (is_map && iter.member == type->members) {
            out_key(out, &iter.member->type, &item);
            continue;
        }
        if (!is_array && !is_map)
            meta_out_name(out, iter.member->name);
        meta_out_value(out, NULL, &iter.member->type, &item);
    }
    meta_out_append(out, is_array ? "]" : "}", 1);
}
