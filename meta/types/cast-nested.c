#include "meta/types/cast-nested.h"

#include "meta/types/nested.h"

static const MetaType string_type = {.kind = META_VARCHAR, .precision = G_MAXINT};

/* The place in `from` of what is member `place` of `to`; -1 if it was added since. */
static int find_source(const MetaType *from, const MetaType *to, guint place)
{
    if (to->kind != META_ROW)
        return (int)place;
    for (guint i = 0; i < from->member_count; i++)
        if (from->members[(place + i) % from->member_count].id == to->members[place].id)
            return (int)((place + i) % from->member_count);
    return -1;
}

/* Java reads a ROW that has none of its present members as null, and so an ARRAY or a MAP of such rows. */
static gboolean survives(const MetaType *from, const MetaType *to)
{
    if (from->kind != to->kind || (to->kind != META_ROW && to->kind != META_ARRAY && to->kind != META_MAP))
        return TRUE;
    gboolean needs_all = to->kind != META_ROW;
    for (guint i = 0; i < to->member_count; i++) {
        int source = find_source(from, to, i);
        if ((source >= 0 && survives(&from->members[source].type, &to->members[i].type)) != needs_all)
            return !needs_all;
    }
    return needs_all;
}

/* Not of a MAP: Java prints its entries in an order that depends on the file's format. */
static MetaCastKind printing_kind(const MetaType *from)
{
    if (from->kind != META_ARRAY && from->kind != META_ROW)
        return META_CAST_UNKNOWN;
    MetaCastKind kind = META_CAST_CONVERT;
    for (guint i = 0; i < from->member_count; i++) {
        MetaCastKind own = meta_cast_kind(&from->members[i].type, &string_type);
        kind = MAX(kind, own);
    }
    return kind;
}

MetaCastKind meta_cast_nested_kind(const MetaType *from, const MetaType *to)
{
    if (meta_type_is_text(to))
        return printing_kind(from);
    if (from->kind != to->kind || to->kind == META_OPAQUE ||
        (to->kind != META_ROW && from->member_count != to->member_count))
        return META_CAST_UNKNOWN;
    MetaCastKind kind = from->member_count == to->member_count ? META_CAST_NONE : META_CAST_CONVERT;
    for (guint i = 0; i < to->member_count; i++) {
        int source = find_source(from, to, i);
        MetaCastKind own = source >= 0 ? meta_cast_kind(&from->members[source].type, &to->members[i].type)
                                       : META_CAST_CONVERT;
        /* Java casts no key, and nothing in a MULTISET or a VECTOR. */
        if (i == 0 && own != META_CAST_NONE && to->kind != META_ROW && to->kind != META_ARRAY)
            return META_CAST_UNKNOWN;
        kind = MAX(kind, own == META_CAST_NONE && source != (int)i ? META_CAST_CONVERT : own);
    }
    return kind;
}

typedef struct {
    GString *out;
    GStringChunk *strings;
    GError **error;
} Caster;

static gboolean append_items(Caster *caster, const MetaType *from, const MetaType *to, MetaSlice packed);

static gboolean append_item(Caster *caster, const MetaType *from, const MetaType *to, MetaValue item)
{
    item.is_null = item.is_null || !survives(from, to);
    if (!item.is_null && meta_type_has_members(to)) {
        gsize start = meta_nested_open(caster->out);
        if (!append_items(caster, from, to, item.bytes))
            return FALSE;
        meta_nested_close(caster->out, start);
        return TRUE;
    }
    if (!item.is_null && meta_cast_kind(from, to) == META_CAST_CONVERT &&
        !meta_cast(from, to, &item, caster->strings, caster->error))
        return FALSE;
    meta_nested_append(caster->out, to, &item);
    return caster->out->len <= META_MAX_VALUE_SIZE || meta_fail_value_size(caster->error);
}

static gboolean append_items(Caster *caster, const MetaType *from, const MetaType *to, MetaSlice packed)
{
    MetaNestedIter iter = {.type = from, .rest = packed};
    if (to->kind != META_ROW) {
        for (MetaValue item; meta_nested_next(&iter, &item);)
            if (!append_item(caster, &iter.member->type, &to->members[iter.member - from->members].type,
                             item))
                return FALSE;
        return TRUE;
    }
    g_autofree MetaValue *items = g_new0(MetaValue, from->member_count);
    for (guint i = 0; i < from->member_count; i++)
        meta_nested_next(&iter, &items[i]);
    for (guint i = 0; i < to->member_count; i++) {
        int source = find_source(from, to, i);
        if (source < 0)
            meta_nested_append_null(caster->out);
        else if (!append_item(caster, &from->members[source].type, &to->members[i].type, items[source]))
            return FALSE;
    }
    return TRUE;
}

/* Java neither cuts nor pads this text. */
static gboolean print(Caster *caster, const MetaType *from, MetaSlice packed)
{
    g_string_append_c(caster->out, from->kind == META_ROW ? '{' : '[');
    MetaValue item;
    for (MetaNestedIter iter = {.type = from, .rest = packed}; meta_nested_next(&iter, &item);) {
        const MetaType *type = &iter.member->type;
        if (item.is_null)
            item.bytes = meta_slice_of_string("null");
        else if (meta_cast_kind(type, &string_type) == META_CAST_CONVERT &&
                 !meta_cast(type, &string_type, &item, caster->strings, caster->error))
            return FALSE;
        g_string_append_len(caster->out, (const char *)item.bytes.data, (gssize)item.bytes.size);
        g_string_append(caster->out, iter.rest.size > 0 ? ", " : "");
        if (caster->out->len > META_MAX_VALUE_SIZE)
            return meta_fail_value_size(caster->error);
    }
    g_string_append_c(caster->out, from->kind == META_ROW ? '}' : ']');
    return TRUE;
}

gboolean meta_cast_nested(const MetaType *from, const MetaType *to, MetaValue *value, GStringChunk *strings,
                          GError **error)
{
    value->is_null = !survives(from, to);
    if (value->is_null)
        return TRUE;
    g_autoptr(GString) out = g_string_sized_new(value->bytes.size);
    Caster caster = {out, strings, error};
    if (meta_type_is_text(to) ? !print(&caster, from, value->bytes)
                              : !append_items(&caster, from, to, value->bytes))
        return FALSE;
    value->bytes =
        (MetaSlice){(const guint8 *)g_string_chunk_insert_len(strings, out->str, (gssize)out->len), out->len};
    return TRUE;
}
