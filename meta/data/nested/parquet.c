/*
 * Each leaf of the type has a chunk, with an entry for each of its values and for each null or empty thing
 * around it. An entry's definition level says how deep it goes, and its repetition level which list it adds
 * to.
 */
#include "meta/data/nested/parquet.h"

#include "meta/data/nested/packed.h"
#include "meta/data/nested/parquet-shape.h"
#include "meta/data/parquet-values.h"

/* Fewer than for a scalar column, since a type can have hundreds of leaves. */
#define ENTRIES_AT_ONCE 512

typedef struct {
    MetaArrowChunk *chunk;
    MetaField field;
    MetaValueForm form;
    gint16 defined; /* the level of an entry that has a value */
    MetaParquetRows entries;
    gint64 next_entry;
    MetaColumnBlock block;
    gsize next_value;
    MetaParquetValues values;
} Leaf;

struct MetaParquetNested {
    MetaColumnar *columnar;
    MetaPackedRows *rows;
    MetaParquetShape shape;
    Leaf *leaves;
    guint leaf_count;
    gint64 rows_left;
};

/* Both are -1 at the end of a chunk. */
typedef struct {
    int defined;
    int repeated;
} Levels;

static gboolean fail_levels(const MetaParquetNested *nested, GError **error)
{
    return meta_damaged(error,
                        "the parts of the column %s do not fit together, or not the footer's row count",
                        nested->rows->field->name);
}

static gboolean refill(MetaParquetNested *nested, Leaf *leaf, GError **error)
{
    if (!meta_keep_going(error))
        return FALSE;
    if (!nested->columnar->arrow->chunk_read(leaf->chunk, &leaf->entries))
        return meta_columnar_fail(nested->columnar, error);
    leaf->next_entry = 0;
    leaf->next_value = 0;
    /* Arrow does not tell if fewer values follow than the levels say. */
    gint64 count = 0;
    for (gint64 i = 0; i < leaf->entries.rows; i++)
        count += leaf->defined == 0 || leaf->entries.present[i] == leaf->defined;
    return (count == leaf->entries.count || fail_levels(nested, error)) &&
           meta_parquet_values_take(&leaf->values, &leaf->entries, &leaf->field, &leaf->block, error);
}

static inline gboolean peek(MetaParquetNested *nested, Leaf *leaf, Levels *levels, GError **error)
{
    const MetaParquetRows *entries = &leaf->entries;
    if (leaf->next_entry == entries->rows && !refill(nested, leaf, error))
        return FALSE;
    *levels = entries->rows == 0
                  ? (Levels){-1, -1}
                  : (Levels){leaf->defined > 0 ? entries->present[leaf->next_entry] : 0,
                             entries->repeats != NULL ? entries->repeats[leaf->next_entry] : 0};
    return TRUE;
}

/* Where something is null or empty, each of its leaves has one entry, with the same levels. */
static gboolean pass_absent(MetaParquetNested *nested, const MetaParquetPart *part, Levels expected,
                            GError **error)
{
    for (Leaf *leaf = &nested->leaves[part->first_leaf]; leaf < &nested->leaves[part->leaf_end]; leaf++) {
        Levels levels;
        if (!peek(nested, leaf, &levels, error))
            return FALSE;
        if (levels.defined != expected.defined || levels.repeated != expected.repeated)
            return fail_levels(nested, error);
        leaf->next_entry++;
    }
    return TRUE;
}

static gboolean pack(MetaParquetNested *nested, const MetaParquetPart *part, Levels outer, GError **error);

static gboolean pack_members(MetaParquetNested *nested, const MetaParquetPart *part, Levels outer,
                             GError **error)
{
    for (guint i = 0; i < part->stored->member_count; i++)
        if (!pack(nested, &part->members[i], outer, error))
            return FALSE;
    return TRUE;
}

/* `first` are the levels of the part's first entry. */
static gboolean pack_items(MetaParquetNested *nested, const MetaParquetPart *part, Levels first,
                           GError **error)
{
    if (part->stored->kind == META_ROW)
        return pack_members(nested, part, (Levels){part->defined, first.repeated}, error);
    if (first.defined == part->defined)
        return pass_absent(nested, part, first, error);
    Levels next = first;
    do {
        if (!pack_members(nested, part, (Levels){part->defined + 1, next.repeated}, error) ||
            !meta_packed_rows_check_size(nested->rows, error) ||
            !peek(nested, &nested->leaves[part->first_leaf], &next, error))
            return FALSE;
    } while (next.repeated == part->repeated);
    return TRUE;
}

/* `outer` has the least definition level that the next entry can have, and the repetition level that it must.
 */
static gboolean pack(MetaParquetNested *nested, const MetaParquetPart *part, Levels outer, GError **error)
{
    Leaf *leaf = &nested->leaves[part->first_leaf];
    GString *items = nested->rows->items;
    gsize start = items->len;
    Levels levels;
    if (!peek(nested, leaf, &levels, error))
        return FALSE;
    if (levels.defined < outer.defined || levels.defined > leaf->defined || levels.repeated != outer.repeated)
        return fail_levels(nested, error);
    if (levels.defined < part->defined) {
        meta_nested_append_null(items);
        return pass_absent(nested, part, levels, error);
    }
    if (part->members == NULL) {
        MetaValue value = meta_value_at(leaf->form, leaf->block.values,
                                        meta_column_block_slot(&leaf->block, leaf->next_value++));
        meta_nested_append(items, part->stored, &value);
        leaf->next_entry++;
    } else {
        gsize inner = meta_nested_open(items);
        if (!pack_items(nested, part, levels, error))
            return FALSE;
        meta_nested_close(items, inner);
    }
    return part->stored == part->type ||
           meta_packed_rows_restore(nested->rows, start, part->stored, part->type, error);
}

static gboolean check_end(MetaParquetNested *nested, GError **error)
{
    for (guint i = 0; i < nested->leaf_count; i++) {
        Levels levels;
        if (!peek(nested, &nested->leaves[i], &levels, error))
            return FALSE;
        if (levels.repeated >= 0)
            return fail_levels(nested, error);
    }
    return TRUE;
}

gboolean meta_parquet_nested_read(MetaParquetNested *nested, gsize max_rows, MetaColumnBlock *block,
                                  gsize *rows, GError **error)
{
    meta_packed_rows_reset(nested->rows);
    *rows = 0;
    do {
        if (!pack(nested, &nested->shape.root, (Levels){0, 0}, error) ||
            !meta_packed_rows_end_row(nested->rows, error))
            return FALSE;
        nested->rows_left--;
    } while (++*rows < max_rows && nested->rows_left > 0 && !meta_packed_rows_are_full(nested->rows));
    *block = meta_packed_rows_block(nested->rows);
    return nested->rows_left > 0 || check_end(nested, error);
}

static gboolean skip_rows(MetaParquetNested *nested, Leaf *leaf, gint64 rows, GError **error)
{
    for (Levels levels; peek(nested, leaf, &levels, error); leaf->next_entry++) {
        if (levels.repeated <= 0 && rows-- == 0)
            return TRUE;
        if (levels.repeated < 0)
            return fail_levels(nested, error);
        leaf->next_value += levels.defined == leaf->defined;
    }
    return FALSE;
}

gboolean meta_parquet_nested_skip(MetaParquetNested *nested, gint64 rows, GError **error)
{
    nested->rows_left -= rows;
    for (guint i = 0; i < nested->leaf_count; i++)
        if (!skip_rows(nested, &nested->leaves[i], rows, error))
            return FALSE;
    return TRUE;
}

MetaParquetNested *meta_parquet_nested_new(MetaColumnar *columnar, guint group, const MetaField *field,
                                           GError **error)
{
    MetaShreddedMap *shredded = NULL;
    if (!meta_shredded_map_find(columnar, field, &shredded, error))
        return NULL;
    g_autoptr(MetaParquetNested) nested = g_new(MetaParquetNested, 1);
    *nested = (MetaParquetNested){columnar, meta_packed_rows_new(field, shredded),
                                  .rows_left = meta_columnar_group_start(columnar, group + 1) -
                                               meta_columnar_group_start(columnar, group)};
    const MetaParquetShape *shape = &nested->shape;
    if (!meta_parquet_shape_init(&nested->shape, columnar, field, nested->rows->type, error))
        return NULL;
    nested->leaves = g_new(Leaf, shape->leaves->len);
    for (guint i = 0; i < shape->leaves->len; i++, nested->leaf_count++) {
        const MetaParquetPart *part = shape->leaves->pdata[i];
        Leaf *leaf = memset(&nested->leaves[i], 0, offsetof(Leaf, values.buffer));
        leaf->field = meta_field_part(field, part->stored);
        leaf->form = meta_value_form(part->stored);
        leaf->defined = part->defined;
        if (!columnar->arrow->chunk_open(columnar->reader.handle, (int)group,
                                         g_array_index(shape->columns, int, i), ENTRIES_AT_ONCE, FALSE,
                                         &leaf->chunk)) {
            meta_columnar_fail(columnar, error);
            return NULL;
        }
    }
    return g_steal_pointer(&nested);
}

void meta_parquet_nested_free(MetaParquetNested *nested)
{
    for (guint i = 0; i < nested->leaf_count; i++) {
        nested->columnar->arrow->chunk_close(nested->leaves[i].chunk);
        g_free(nested->leaves[i].values.dictionary_memory);
    }
    g_free(nested->leaves);
    meta_parquet_shape_clear(&nested->shape);
    meta_packed_rows_free(nested->rows);
    g_free(nested);
}
