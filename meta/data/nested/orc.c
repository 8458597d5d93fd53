#include "meta/data/nested/orc.h"

#include "meta/data/nested/packed.h"

typedef struct Part Part;

struct Part {
    const MetaType *type;
    const MetaType *stored;
    gint64 child; /* its place in the array around it */
    Part *members;
    MetaOrcScalar scalar;
    MetaField field; /* of a scalar, for errors */
};

struct MetaOrcNested {
    const MetaOrcLayout *layout;
    MetaPackedRows *rows;
    GPtrArray *memory;
    Part root;
};

/* Mostly it is in the place that it has in the type. -1 if there is none. */
static gint64 find_member(const struct ArrowSchema *row, const MetaType *type, guint index)
{
    for (gint64 i = 0; i < row->n_children; i++)
        if (g_str_equal(row->children[(index + i) % row->n_children]->name, type->members[index].name))
            return (index + i) % row->n_children;
    return -1;
}

static gboolean bind_part(MetaOrcNested *nested, const struct ArrowSchema *schema, guint64 number,
                          const MetaType *type, Part *part, GError **error)
{
    const MetaField *field = nested->rows->field;
    const MetaType *stored = meta_stored_type(type);
    *part = (Part){type, stored, part->child, .field = meta_field_part(field, stored)};
    if (!meta_type_has_members(stored))
        return meta_orc_scalar_bind(&part->scalar, schema->format,
                                    meta_orc_layout_kind(nested->layout, number), stored) ||
               meta_fail_stored_type(field, error);
    MetaOrcKind shape = stored->kind == META_ROW   ? META_ORC_STRUCT
                        : meta_type_is_map(stored) ? META_ORC_MAP
                                                   : META_ORC_LIST;
    if (meta_orc_layout_kind(nested->layout, number) != shape || schema->format[0] != '+')
        return meta_fail_stored_type(field, error);
    if (meta_type_is_map(stored))
        schema = schema->children[0];

    g_autofree guint64 *numbers = g_new0(guint64, schema->n_children);
    for (gint64 i = 0; i < schema->n_children; i++)
        numbers[i] = i == 0 ? number + 1 : meta_orc_layout_type_end(nested->layout, numbers[i - 1]);
    part->members = g_new0(Part, stored->member_count);
    g_ptr_array_add(nested->memory, part->members);
    for (guint i = 0; i < stored->member_count; i++) {
        gint64 child = stored->kind == META_ROW ? find_member(schema, stored, i) : i;
        if (child < 0 || child >= schema->n_children)
            return meta_fail_missing_member(field, &stored->members[i], error);
        part->members[i].child = child;
        if (!bind_part(nested, schema->children[child], numbers[child], &stored->members[i].type,
                       &part->members[i], error))
            return FALSE;
    }
    return TRUE;
}

static MetaOrcArrays child_of(MetaOrcArrays arrays, gint64 child)
{
    return (MetaOrcArrays){arrays.values->children[child],
                           arrays.fractions != NULL ? arrays.fractions->children[child] : NULL};
}

static gboolean pack(MetaOrcNested *nested, MetaOrcReading *reading, const Part *part, MetaOrcArrays arrays,
                     gint64 row, GError **error);

static gboolean pack_items(MetaOrcNested *nested, MetaOrcReading *reading, const Part *part,
                           MetaOrcArrays arrays, gint64 row, GError **error)
{
    gint64 first = arrays.values->offset + row;
    gint64 end = first + 1;
    if (part->stored->kind != META_ROW) {
        const gint32 *offsets = arrays.values->buffers[1];
        end = offsets[first + 1];
        first = offsets[first];
    }
    if (meta_type_is_map(part->stored))
        arrays = child_of(arrays, 0);
    for (gint64 item = first; item < end; item++) {
        for (const Part *member = part->members; member < part->members + part->stored->member_count;
             member++)
            if (!pack(nested, reading, member, child_of(arrays, member->child), item, error))
                return FALSE;
        if (!meta_packed_rows_check_size(nested->rows, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean pack(MetaOrcNested *nested, MetaOrcReading *reading, const Part *part, MetaOrcArrays arrays,
                     gint64 row, GError **error)
{
    GString *items = nested->rows->items;
    gsize start = items->len;
    if (row < 0 || row >= arrays.values->length ||
        (arrays.fractions != NULL && arrays.fractions->length != arrays.values->length))
        return meta_damaged(error, "the parts of the column %s do not fit together", part->field.name);
    if (meta_arrow_is_null(arrays.values, row)) {
        meta_nested_append_null(items);
        return TRUE;
    }
    if (meta_type_has_members(part->stored)) {
        gsize inner = meta_nested_open(items);
        if (!pack_items(nested, reading, part, arrays, row, error))
            return FALSE;
        meta_nested_close(items, inner);
    } else {
        MetaValue value = {.is_null = FALSE};
        meta_orc_scalar_read(&part->scalar, reading, arrays, row, &value.unscaled, 0);
        if (!meta_orc_values_check(&part->scalar, reading, &part->field, &value.unscaled, 1, error))
            return FALSE;
        meta_nested_append(items, part->stored, &value);
    }
    return part->stored == part->type ||
           meta_packed_rows_restore(nested->rows, start, part->stored, part->type, error);
}

gboolean meta_orc_nested_read(MetaOrcNested *nested, MetaOrcReading *reading, MetaOrcArrays arrays,
                              MetaColumnBlock *block, GError **error)
{
    meta_packed_rows_reset(nested->rows);
    for (gint64 row = 0; row < arrays.values->length; row++)
        if (!pack(nested, reading, &nested->root, arrays, row, error) ||
            !meta_packed_rows_end_row(nested->rows, error))
            return FALSE;
    *block = meta_packed_rows_block(nested->rows);
    return TRUE;
}

MetaOrcNested *meta_orc_nested_new(MetaColumnar *columnar, const struct ArrowSchema *schema, guint64 number,
                                   const MetaField *field, GError **error)
{
    MetaShreddedMap *shredded = NULL;
    if (!meta_shredded_map_find(columnar, field, &shredded, error))
        return NULL;
    g_autoptr(MetaOrcNested) nested = g_new(MetaOrcNested, 1);
    *nested = (MetaOrcNested){columnar->orc, meta_packed_rows_new(field, shredded),
                              .memory = g_ptr_array_new_with_free_func(g_free)};
    return bind_part(nested, schema, number, nested->rows->type, &nested->root, error)
               ? g_steal_pointer(&nested)
               : NULL;
}

void meta_orc_nested_free(MetaOrcNested *nested)
{
    meta_packed_rows_free(nested->rows);
    g_ptr_array_unref(nested->memory);
    g_free(nested);
}
