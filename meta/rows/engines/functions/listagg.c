/* listagg: the strings that are not blank, joined by a delimiter. */
#include "meta/base/hash.h"
#include "meta/base/out.h"
#include "meta/rows/engines/functions/function.h"

/* Java's white space leaves out the spaces that forbid a line break. */
static gboolean is_white(gunichar c)
{
    return (c >= '\t' && c <= '\r') || (c >= 0x1c && c <= ' ') || c == 0x1680 ||
           (c >= 0x2000 && c <= 0x200a && c != 0x2007) || c == 0x2028 || c == 0x2029 || c == 0x205f ||
           c == 0x3000;
}

static gboolean is_blank(MetaSlice text)
{
    const char *end = (const char *)text.data + text.size;
    for (const char *at = (const char *)text.data; at < end; at = g_utf8_next_char(at))
        if (!is_white(g_utf8_get_char_validated(at, end - at)))
            return FALSE;
    return TRUE;
}

static MetaSlice take_part(MetaSlice *rest, MetaSlice separator)
{
    const guint8 *end = memmem(rest->data, rest->size, separator.data, separator.size);
    MetaSlice part = {rest->data, end != NULL ? (gsize)(end - rest->data) : rest->size};
    gsize taken = MIN(part.size + separator.size, rest->size);
    *rest = (MetaSlice){rest->data + taken, rest->size - taken};
    return part;
}

static void append_part(const MetaAggregator *self, GString *list, MetaSlice part)
{
    g_string_append(list, self->delimiter);
    meta_out_append(list, part.data, part.size);
}

static void append_new_parts(MetaAggregator *self, MetaSlice total, MetaSlice input)
{
    MetaSlice separator = meta_slice_of_string(self->delimiter[0] != '\0' ? self->delimiter : " ");
    g_auto(MetaHashSet) seen = {0};
    for (MetaSlice rest = total; rest.size > 0;)
        meta_hash_set_add(&seen, meta_hash(take_part(&rest, separator)));
    GString *list = meta_aggregator_begin_with(self, total);
    while (input.size > 0) {
        MetaSlice part = take_part(&input, separator);
        if (!is_blank(part) && meta_hash_set_add(&seen, meta_hash(part)))
            append_part(self, list, part);
    }
}

static gboolean add(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    if (input->is_null || is_blank(input->bytes))
        return TRUE;
    if (total->is_null || is_blank(total->bytes)) {
        *total = *input;
        return TRUE;
    }
    if (self->distinct)
        append_new_parts(self, total->bytes, input->bytes);
    else
        append_part(self, meta_aggregator_begin_with(self, total->bytes), input->bytes);
    return meta_aggregator_finish(self, total, error);
}

static gboolean prepare(MetaAggregator *self, const MetaSchema *schema, GError **error)
{
    const MetaType *type = &self->field->type;
    self->delimiter = meta_aggregator_option(self, schema, "list-agg-delimiter", ",");
    return meta_aggregator_expect(self, type->kind == META_VARCHAR && type->precision == G_MAXINT, "STRING",
                                  error);
}

const MetaAggregateFunction meta_function_listagg = {.name = "listagg", .prepare = prepare, .add = add};
