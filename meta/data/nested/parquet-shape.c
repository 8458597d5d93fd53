#include "meta/data/nested/parquet-shape.h"

#include "meta/data/arrow/nested.h"
#include "meta/data/formats.h"
#include "meta/data/nested/packed.h"

/* Java infers no more than 50 levels of a variant by default, and each takes two of these. */
#define MAX_SHREDDING_DEPTH 400
#define MAX_DECIMAL_DIGITS 38

typedef struct {
    MetaParquetShape *shape;
    MetaColumnar *columnar;
    const MetaField *field;
    GError **error;
} Binder;

/* A node, with the levels that its ancestors and its own being optional or repeated add up to. */
typedef struct {
    MetaParquetNode node;
    int defined;
    int repeated;
} Place;

static gboolean mismatch(const Binder *binder)
{
    return meta_fail_stored_type(binder->field, binder->error);
}

static gpointer allocate(const Binder *binder, gsize count, gsize size)
{
    gpointer memory = g_malloc0_n(count, size);
    g_ptr_array_add(binder->shape->memory, memory);
    return memory;
}

static gboolean child_at(const Binder *binder, const Place *group, int index, Place *child)
{
    MetaColumnar *columnar = binder->columnar;
    if (index >= group->node.child_count)
        return mismatch(binder);
    if (!columnar->arrow->nested->parquet_node(columnar->reader.handle, &group->node, index, &child->node))
        return meta_columnar_fail(columnar, binder->error);
    child->defined = group->defined + (child->node.is_optional || child->node.is_repeated);
    child->repeated = group->repeated + child->node.is_repeated;
    return TRUE;
}

/* The repeated node of a list or a map: its only child, or in the oldest form of a list the node itself. */
static gboolean find_repeated(const Binder *binder, const Place *list, Place *repeated)
{
    *repeated = *list;
    return list->node.is_repeated ||
           (child_at(binder, list, 0, repeated) &&
            ((list->node.child_count == 1 && repeated->node.is_repeated) || mismatch(binder)));
}

/*
 * Today a list's repeated node has the element as its only child. Older writers repeat the element itself.
 * Where both would fit, the names that those writers used decide. `is_row` tells of the element's type.
 */
static gboolean find_element(const Binder *binder, const Place *list, gboolean is_row, Place *element)
{
    Place child = {0};
    if (!find_repeated(binder, list, element))
        return FALSE;
    element->node.is_repeated = FALSE;
    if (list->node.is_repeated || element->node.child_count != 1)
        return TRUE;
    if (!child_at(binder, element, 0, &child))
        return FALSE;
    g_autofree char *tuple = g_strconcat(list->node.name, "_tuple", NULL);
    gboolean has_old_name =
        g_str_equal(element->node.name, "array") || g_str_equal(element->node.name, tuple);
    if (!child.node.is_repeated && !(is_row && (child.node.column >= 0 || has_old_name)))
        *element = child;
    return TRUE;
}

static gboolean describe_scalar(const MetaParquetNode *node, MetaType *type)
{
    static const MetaTypeKind by_meaning[] = {
        [META_PARQUET_TEXT] = META_VARCHAR,          [META_PARQUET_DATE] = META_DATE,
        [META_PARQUET_DECIMAL] = META_DECIMAL,       [META_PARQUET_TIMESTAMP] = META_TIMESTAMP,
        [META_PARQUET_INSTANT] = META_TIMESTAMP_LTZ, [META_PARQUET_LIST] = META_OPAQUE,
        [META_PARQUET_OTHER] = META_OPAQUE};
    static const MetaTypeKind by_storage[] = {META_BOOLEAN, META_BIGINT, META_BIGINT,    META_TIMESTAMP,
                                              META_FLOAT,   META_DOUBLE, META_VARBINARY, META_OPAQUE};
    *type = (MetaType){.kind = node->meaning == META_PARQUET_PLAIN ? by_storage[node->stored.type]
                                                                   : by_meaning[node->meaning]};
    if (type->kind == META_DECIMAL)
        type->scale = node->stored.digits;
    type->precision = type->kind == META_DECIMAL     ? MAX_DECIMAL_DIGITS
                      : meta_type_is_timestamp(type) ? 6
                                                     : G_MAXINT;
    return type->kind != META_OPAQUE && type->scale >= 0 && type->scale <= MAX_DECIMAL_DIGITS;
}

/* Each file chooses the types into which it shreds a variant. */
static gboolean describe(const Binder *binder, const Place *place, guint depth, MetaType *type)
{
    if (depth > MAX_SHREDDING_DEPTH)
        return meta_fail(binder->error, ENOTSUP, "the column %s is shredded beyond the limit of %d levels",
                         binder->field->name, MAX_SHREDDING_DEPTH);
    if (place->node.column >= 0)
        return describe_scalar(&place->node, type) || mismatch(binder);
    gboolean is_list = place->node.meaning == META_PARQUET_LIST;
    guint count = is_list ? 1 : place->node.child_count;
    MetaMember *members = allocate(binder, count, sizeof *members);
    *type = (MetaType){.kind = is_list ? META_ARRAY : META_ROW, .members = members, .member_count = count};
    for (guint i = 0; i < count; i++) {
        Place child = {0};
        if (!(is_list ? find_element(binder, place, TRUE, &child)
                      : child_at(binder, place, (int)i, &child)) ||
            !describe(binder, &child, depth + 1, &members[i].type))
            return FALSE;
        members[i].name = child.node.name;
    }
    return TRUE;
}

/* Mostly it is in the place that it has in the type. */
static gboolean find_member(const Binder *binder, const Place *row, const MetaType *type, guint index,
                            Place *member)
{
    for (int i = 0; i < row->node.child_count; i++) {
        if (!child_at(binder, row, ((int)index + i) % row->node.child_count, member))
            return FALSE;
        if (g_str_equal(member->node.name, type->members[index].name))
            return TRUE;
    }
    return meta_fail_missing_member(binder->field, &type->members[index], binder->error);
}

static gboolean locate_member(const Binder *binder, const Place *place, const MetaType *type, guint index,
                              Place *member)
{
    if (meta_type_is_list(type)) {
        MetaTypeKind kind = type->members->type.kind;
        return find_element(binder, place, kind == META_ROW || kind == META_VARIANT, member);
    }
    if (!meta_type_is_map(type))
        return find_member(binder, place, type, index, member);
    Place entry = {0};
    return find_repeated(binder, place, &entry) && child_at(binder, &entry, (int)index, member);
}

static gboolean bind_part(const Binder *binder, const Place *place, const MetaType *type,
                          MetaParquetPart *part)
{
    MetaParquetShape *shape = binder->shape;
    const MetaType *stored = meta_stored_type(type);
    if (type->kind == META_VARIANT && place->node.column < 0) {
        MetaType *described = allocate(binder, 1, sizeof *described);
        if (!describe(binder, place, 0, described))
            return FALSE;
        stored = described;
    }
    *part = (MetaParquetPart){type,
                              stored,
                              allocate(binder, stored->member_count, sizeof *part),
                              shape->columns->len,
                              shape->columns->len + 1,
                              (gint16)(place->defined - place->node.is_repeated),
                              (gint16)(place->repeated - place->node.is_repeated + 1)};
    if (place->node.is_repeated ? !meta_type_is_list(stored) && !meta_type_is_map(stored)
                                : (place->node.column < 0) != meta_type_has_members(stored))
        return mismatch(binder);
    if (!meta_type_has_members(stored)) {
        g_array_append_val(shape->columns, place->node.column);
        g_ptr_array_add(shape->leaves, part);
        return TRUE;
    }
    for (guint i = 0; i < stored->member_count; i++) {
        Place member = {0};
        if (!locate_member(binder, place, stored, i, &member) ||
            !bind_part(binder, &member, &stored->members[i].type, &part->members[i]))
            return FALSE;
    }
    part->leaf_end = shape->columns->len;
    return stored->member_count > 0 || mismatch(binder);
}

gboolean meta_parquet_shape_init(MetaParquetShape *shape, MetaColumnar *columnar, const MetaField *field,
                                 const MetaType *type, GError **error)
{
    *shape = (MetaParquetShape){.columns = g_array_new(FALSE, FALSE, sizeof(int)),
                                .leaves = g_ptr_array_new(),
                                .memory = g_ptr_array_new_with_free_func(g_free)};
    const Binder binder = {shape, columnar, field, error};
    MetaParquetNode node;
    return meta_columnar_find_node(columnar, field, &node, error) &&
           bind_part(&binder, &(Place){node, node.is_optional || node.is_repeated, node.is_repeated}, type,
                     &shape->root);
}

void meta_parquet_shape_clear(MetaParquetShape *shape)
{
    g_clear_pointer(&shape->columns, g_array_unref);
    g_clear_pointer(&shape->leaves, g_ptr_array_unref);
    g_clear_pointer(&shape->memory, g_ptr_array_unref);
}
