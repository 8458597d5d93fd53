#include "meta/data/nested/packed.h"

#include "meta/types/blob.h"
#include "meta/types/variant.h"

MetaPackedRows *meta_packed_rows_new(const MetaField *field, MetaShreddedMap *shredded)
{
    MetaPackedRows *rows = g_new(MetaPackedRows, 1);
    rows->field = field;
    rows->type = shredded != NULL ? meta_shredded_map_stored_type(shredded) : &field->type;
    rows->items = g_string_new(NULL);
    rows->row_start = 0;
    rows->shredded = shredded;
    return rows;
}

void meta_packed_rows_free(MetaPackedRows *rows)
{
    g_string_free(rows->items, TRUE);
    g_clear_pointer(&rows->shredded, meta_shredded_map_free);
    g_free(rows);
}

void meta_packed_rows_reset(MetaPackedRows *rows)
{
    g_string_truncate(rows->items, 0);
    rows->row_start = 0;
}

/* Over items from `start` on, whose type has the form of bytes. */
static MetaNestedIter iterate(const MetaPackedRows *rows, gsize start)
{
    static const MetaMember element = {.type.kind = META_VARBINARY};
    static const MetaType list = {.kind = META_ARRAY, .members = &element, .member_count = 1};
    return (MetaNestedIter){.type = &list,
                            .rest = {(const guint8 *)rows->items->str + start, rows->items->len - start}};
}

gboolean meta_packed_rows_end_row(MetaPackedRows *rows, GError **error)
{
    if (!meta_packed_rows_restore(rows, rows->row_start, rows->type, &rows->field->type, error) ||
        !meta_packed_rows_check_size(rows, error))
        return FALSE;
    rows->row_start = rows->items->len;
    return TRUE;
}

MetaColumnBlock meta_packed_rows_block(MetaPackedRows *rows)
{
    MetaColumnBlock block = {.values = rows->values};
    MetaValue item;
    gsize row = 0;
    for (MetaNestedIter iter = iterate(rows, 0); meta_nested_next(&iter, &item); row++) {
        rows->present[row] = (gint16)!item.is_null;
        if (!item.is_null)
            rows->values[block.count++] = item.bytes;
    }
    block.present = block.count < row ? rows->present : NULL;
    return block;
}

const MetaType *meta_stored_type(const MetaType *type)
{
    static const MetaType bytes = {.kind = META_VARBINARY, .precision = G_MAXINT};
    return type->kind == META_BLOB ? &bytes : type->kind == META_VARIANT ? &meta_plain_variant : type;
}

gboolean meta_packed_rows_restore(MetaPackedRows *rows, gsize start, const MetaType *stored,
                                  const MetaType *type, GError **error)
{
    MetaNestedIter iter = iterate(rows, start);
    MetaValue item;
    if (stored == type || !meta_nested_next(&iter, &item) || item.is_null)
        return TRUE;
    g_autoptr(GString) restored = g_string_sized_new(item.bytes.size);
    if (!(type->kind == META_BLOB ? meta_blob_append_stored(restored, item.bytes, error)
          : type->kind == META_VARIANT
              ? meta_out_variant(restored, stored, item.bytes, error)
              : meta_shredded_map_restore(rows->shredded, item.bytes, restored, error))) {
        g_prefix_error(error, "column %s: ", rows->field->name);
        return FALSE;
    }
    g_string_truncate(rows->items, start);
    meta_nested_append(rows->items, type, &(MetaValue){.bytes = meta_slice_of_text(restored)});
    return TRUE;
}

gboolean meta_fail_missing_member(const MetaField *field, const MetaMember *member, GError **error)
{
    return meta_damaged(error, "the column %s has no member %s, though its schema does", field->name,
                        member->name);
}
