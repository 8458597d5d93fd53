#include "meta/rows/layers.h"

#include "meta/types/blob.h"

MetaLayer *meta_layer_open(const MetaRead *read, MetaSource source, gint64 first_place, GError **error)
{
    g_autofree MetaLayer *layer = g_new(MetaLayer, 1);
    *layer = (MetaLayer){.source = source, .first_place = first_place};
    layer->cursor = meta_file_cursor_open(read, &layer->source, 0, error);
    return layer->cursor != NULL ? g_steal_pointer(&layer) : NULL;
}

void meta_layer_free(MetaLayer *layer)
{
    meta_file_cursor_free(layer->cursor);
    g_free(layer);
}

gboolean meta_layer_seek(MetaLayer *layer, gint64 *place, GError **error)
{
    MetaRecord *record = &layer->record;
    gint64 position = *place - layer->first_place;
    for (;; record->at++) {
        if (record->batch == NULL || record->at >= record->batch->count) {
            meta_file_cursor_skip_to(layer->cursor, position);
            *record = (MetaRecord){meta_file_cursor_next(layer->cursor, error), 0};
            if (record->batch == NULL)
                return FALSE;
        }
        if (record->batch->count == 0 || record->batch->positions[record->at] >= position)
            break;
    }
    *place =
        record->batch->count > 0 ? layer->first_place + record->batch->positions[record->at] : META_LAYER_END;
    return TRUE;
}

void meta_layer_stack_init(MetaLayerStack *stack, const MetaRead *read, const MetaRowRange *range,
                           gboolean takes_all)
{
    *stack = (MetaLayerStack){g_ptr_array_new_with_free_func((GDestroyNotify)meta_layer_free), *read, range,
                              takes_all, 0};
    stack->read.condition = NULL;
}

void meta_layer_stack_clear(MetaLayerStack *stack)
{
    g_clear_pointer(&stack->layers, g_ptr_array_unref);
}

static gboolean takes(const MetaLayerStack *stack, const MetaDataFile *file)
{
    if (!meta_file_name_is_dedicated(file->name))
        return stack->takes_all;
    for (guint i = 0; i < stack->read.field_count; i++)
        if (meta_read_stored_field(file, stack->read.fields[i]) != NULL)
            return TRUE;
    return FALSE;
}

static gboolean push(MetaLayerStack *stack, const MetaDataFile *file, gint64 first_place, GError **error)
{
    MetaLayer *layer = meta_layer_open(&stack->read, (MetaSource){.file = file}, first_place, error);
    if (layer == NULL)
        return FALSE;
    guint at = 0;
    while (at < stack->layers->len &&
           ((const MetaLayer *)stack->layers->pdata[at])->source.file->max_sequence >= file->max_sequence)
        at++;
    g_ptr_array_insert(stack->layers, (int)at, layer);
    return TRUE;
}

gboolean meta_layer_stack_move(MetaLayerStack *stack, gint64 place, GError **error)
{
    for (; stack->next_file < stack->range->file_count; stack->next_file++) {
        const MetaDataFile *file = &stack->range->files[stack->next_file];
        gint64 first_place = meta_add(file->first_row_id, -stack->range->first_row_id);
        if (first_place > place)
            break;
        if (place - first_place < file->row_count && takes(stack, file) &&
            !push(stack, file, first_place, error))
            return FALSE;
    }
    for (guint i = stack->layers->len; i-- > 0;) {
        gint64 found = place;
        if (!meta_layer_seek(stack->layers->pdata[i], &found, error))
            return FALSE;
        if (found == META_LAYER_END)
            g_ptr_array_remove_index(stack->layers, i);
    }
    return TRUE;
}

/* An update of some of a range's blobs writes one of these for each of the others. */
static gboolean has_placeholder(const MetaLayerStack *stack, const MetaLayer *layer, guint column)
{
    return meta_type_holds_blobs(&stack->read.fields[column]->type) &&
           meta_blob_is_placeholder(meta_record_value(layer->record, column));
}

const MetaLayer *meta_layer_stack_supplier(const MetaLayerStack *stack, guint column)
{
    for (guint i = 0; i < stack->layers->len; i++) {
        const MetaLayer *layer = stack->layers->pdata[i];
        if (meta_file_cursor_stores(layer->cursor, column) && !has_placeholder(stack, layer, column))
            return layer;
    }
    return NULL;
}
