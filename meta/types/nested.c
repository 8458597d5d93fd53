/* An item is a byte that says whether it is null, and then its value: bytes have their number before them. */
#include "meta/types/nested.h"

#include "meta/base/out.h"

/* Without the padding of a MetaTimestamp. */
static gsize width_of(MetaValueForm form)
{
    return form == META_FORM_TIMESTAMPS ? sizeof(gint64) + sizeof(gint32) : meta_value_form_width(form);
}

gboolean meta_fail_value_size(GError **error)
{
    return meta_fail(error, ENOTSUP, "a nested value is over the limit of %zu bytes", META_MAX_VALUE_SIZE);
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

gsize meta_nested_open(GString *packed)
{
    meta_out_append(packed, (guint8[1 + sizeof(guint32)]){0}, 1 + sizeof(guint32));
    return packed->len;
}

void meta_nested_close(GString *packed, gsize start)
{
    memcpy(packed->str + start - sizeof(guint32), &(guint32){(guint32)(packed->len - start)},
           sizeof(guint32));
}

static const guint8 *take(MetaSlice *rest, gsize size)
{
    *rest = (MetaSlice){rest->data + size, rest->size - size};
    return rest->data - size;
}

gboolean meta_nested_next(MetaNestedIter *iter, MetaValue *item)
{
    const MetaType *type = iter->type;
    if (iter->rest.size == 0 || type->members == NULL)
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

typedef struct {
    gsize start;
    gsize size;
} Entry;

static int compare_entries(gconstpointer left, gconstpointer right, gpointer bytes)
{
    const Entry *a = left;
    const Entry *b = right;
    return meta_slice_compare((MetaSlice){(const guint8 *)bytes + a->start, a->size},
                              (MetaSlice){(const guint8 *)bytes + b->start, b->size});
}

/* The entries are all that `out` has from `start` on. */
static void sort_entries(GString *out, const MetaType *type, gsize start)
{
    gsize size = out->len - start;
    g_autofree guint8 *bytes = g_memdup2(out->str + start, size);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    MetaNestedIter iter = {.type = type, .rest = {bytes, size}};
    MetaValue key;
    MetaValue value;
    for (gsize at = 0; meta_nested_next(&iter, &key) && meta_nested_next(&iter, &value);
         at = size - iter.rest.size)
        g_array_append_vals(entries, &(Entry){at, size - iter.rest.size - at}, 1);
    g_array_sort_with_data(entries, compare_entries, bytes);
    g_string_truncate(out, start);
    for (guint i = 0; i < entries->len; i++)
        meta_out_append(out, bytes + g_array_index(entries, Entry, i).start,
                        g_array_index(entries, Entry, i).size);
}

void meta_nested_append_sorted(GString *out, const MetaType *type, MetaSlice packed)
{
    if (!meta_type_has_members(type)) {
        g_string_append_len(out, (const char *)packed.data, (gssize)packed.size);
        return;
    }
    gsize start = out->len;
    MetaValue item;
    for (MetaNestedIter iter = {.type = type, .rest = packed}; meta_nested_next(&iter, &item);) {
        if (item.is_null || !meta_type_has_members(&iter.member->type)) {
            meta_nested_append(out, &iter.member->type, &item);
            continue;
        }
        gsize inner = meta_nested_open(out);
        meta_nested_append_sorted(out, &iter.member->type, item.bytes);
        meta_nested_close(out, inner);
    }
    if (meta_type_is_map(type) && out->len > start)
        sort_entries(out, type, start);
}

/* A key is its JSON, unless that is a string already. */
static void out_key(GString *out, const MetaType *type, const MetaValue *key)
{
    if (meta_type_is_text(type) && !key->is_null) {
        meta_out_value(out, NULL, type, key);
        meta_out_append(out, ":", 1);
        return;
    }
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
    gboolean is_array = meta_type_is_list(type);
    gboolean is_map = meta_type_is_map(type);
    meta_out_raw(out, NULL, meta_slice_of_string(is_array ? "[" : "{"));
    MetaValue item;
    for (MetaNestedIter iter = {.type = type, .rest = packed}; meta_nested_next(&iter, &item);) {
        if (is_map && iter.member == type->members) {
            out_key(out, &iter.member->type, &item);
            continue;
        }
        if (type->kind == META_BLOB && item.is_null)
            continue;
        if (!is_array && !is_map)
            meta_out_name(out, iter.member->name);
        meta_out_value(out, NULL, &iter.member->type, &item);
    }
    meta_out_append(out, is_array ? "]" : "}", 1);
}
