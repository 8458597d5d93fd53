#include "meta/files/indexed.h"

#include "meta/files/extent.h"
#include "meta/index/container.h"

typedef struct {
    const MetaIndexedFile *file;
    MetaIndexContainer *container; /* opened by the first test that can use it */
    GError *failure;               /* after which nothing more is read */
} Search;

/* The file's own field, if its index has the values that a read gives for the test's column. */
static const MetaField *indexed_field(const MetaIndexedFile *file, const MetaCondition *test)
{
    const MetaField *field = test->field;
    const MetaField *written = meta_schema_field_with_id(file->layout->schema, field->id);
    /* rewrite_file_index takes a column from the newest schema, by its position in the file's. */
    if (written == NULL || written->position != field->position || !meta_type_is_scalar(&field->type) ||
        !meta_type_keeps_values(&written->type, &field->type) ||
        (file->fields != NULL && !g_ptr_array_find((GPtrArray *)file->fields, field, NULL)))
        return NULL;
    if (test->kind == META_CONDITION_IS_NULL)
        return written;
    /* A CHAR is indexed with its padding. */
    return written->type.kind == META_CHAR || field->type.kind == META_CHAR ||
                   meta_value_may_be_altered(file->entry, &written->type, &test->value)
               ? NULL
               : written;
}

static MetaPositions *test_where(gpointer user, const MetaCondition *test, gboolean truth)
{
    Search *search = user;
    const MetaIndexedFile *file = search->file;
    if (file->can_be != NULL && !file->can_be(file->user, test, truth))
        return roaring_bitmap_create();
    const MetaField *written = indexed_field(file, test);
    if (written != NULL && search->container == NULL && search->failure == NULL)
        search->container = meta_index_container_open(file->table, file->entry, file->path,
                                                      file->layout->schema, &search->failure);
    MetaPositions *found = NULL;
    for (guint i = 0; written != NULL && search->failure == NULL && i < search->container->parts->len; i++) {
        MetaIndexPart *part = &g_array_index(search->container->parts, MetaIndexPart, i);
        if (part->field != written || !meta_index_container_load(search->container, part, &search->failure) ||
            part->index == NULL)
            continue;
        meta_positions_intersect(
            &found, test->kind == META_CONDITION_IS_NULL
                        ? meta_file_index_find_nulls(part->index, truth)
                        : meta_file_index_find(part->index, meta_test_relations(test, truth), test->value));
    }
    return found;
}

gboolean meta_indexed_file_search(const MetaIndexedFile *file, const MetaCondition *condition,
                                  MetaPositions **found, GError **error)
{
    Search search = {.file = file};
    *found = meta_condition_where(condition, test_where, &search);
    g_clear_pointer(&search.container, meta_index_container_free);
    g_autoptr(GError) failure = search.failure;
    if (failure != NULL)
        g_clear_pointer(found, roaring_bitmap_free);
    /* So also an external file that may not be read, which the read of its data file then reports. */
    return g_error_matches(failure, META_ERROR, EACCES) || meta_forgive_loss(failure, error);
}
