#include "meta/rows/records.h"

#include "meta/rows/composed.h"
#include "meta/rows/layers.h"
#include "meta/rows/merge/key-groups.h"
#include "meta/rows/selection.h"

typedef struct {
    MetaRecord record;
    MetaHiddenBy hidden_by;
    const MetaFileCursor *layer; /* in a row range; else NULL */
} Version;

struct MetaStoredRecords {
    MetaRowBuffer row;
    gboolean *is_stored;
    GArray *units; /* MetaUnit: the plan's, then one for each file that is in none */
    GArray *unread_sources;
    guint next_unit;
    GArray *versions; /* of one row */
    guint next_version;

    /* The unit that is being read, by one of the three. */
    const MetaUnit *unit;
    MetaKeyGroups *groups;
    MetaFileCursor *cursor;
    MetaLayerStack stack;

    GArray *visible;            /* MetaRecord, of the key */
    MetaDeletionVector *vector; /* of the row range */
    GHashTable *composing;      /* its files that give members of a ROW */
    gint64 next_place;          /* in it */
};

static void add_unread_files(MetaStoredRecords *records, const MetaReadPlan *plan)
{
    g_autoptr(GHashTable) read = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < plan->sources->len; i++)
        g_hash_table_add(read, (gpointer)g_array_index(plan->sources, MetaSource, i).file);
    for (guint i = 0; plan->schema->primary_keys->len > 0 && i < plan->files->files->len; i++) {
        const MetaDataFile *file = &g_array_index(plan->files->files, MetaDataFile, i);
        if (!g_hash_table_contains(read, file))
            g_array_append_vals(records->unread_sources, &(MetaSource){.file = file}, 1);
    }
    for (guint i = 0; i < records->unread_sources->len; i++) {
        MetaUnit unit = {.kind = META_UNIT_FILE,
                         .sources = &g_array_index(records->unread_sources, MetaSource, i),
                         .source_count = 1};
        g_array_append_val(records->units, unit);
    }
}

MetaStoredRecords *meta_stored_records_new(const MetaRead *read)
{
    MetaStoredRecords *records = g_new(MetaStoredRecords, 1);
    *records = (MetaStoredRecords){.units = g_array_copy(read->plan->units),
                                   .unread_sources = g_array_new(FALSE, FALSE, sizeof(MetaSource)),
                                   .versions = g_array_new(FALSE, FALSE, sizeof(Version)),
                                   .visible = g_array_new(FALSE, FALSE, sizeof(MetaRecord)),
                                   .composing = g_hash_table_new(NULL, NULL)};
    meta_row_buffer_init(&records->row, read);
    records->is_stored = g_new(gboolean, records->row.read.field_count + 1);
    add_unread_files(records, read->plan);
    return records;
}

static void close_unit(MetaStoredRecords *records)
{
    records->unit = NULL;
    g_clear_pointer(&records->groups, meta_key_groups_free);
    g_clear_pointer(&records->cursor, meta_file_cursor_free);
    g_clear_pointer(&records->vector, meta_deletion_vector_free);
    meta_layer_stack_clear(&records->stack);
}

void meta_stored_records_free(MetaStoredRecords *records)
{
    close_unit(records);
    meta_row_buffer_clear(&records->row);
    g_free(records->is_stored);
    g_array_unref(records->units);
    g_array_unref(records->unread_sources);
    g_array_unref(records->versions);
    g_array_unref(records->visible);
    g_hash_table_unref(records->composing);
    g_free(records);
}

static void find_composing_files(MetaStoredRecords *records)
{
    const MetaRead *read = &records->row.read;
    g_hash_table_remove_all(records->composing);
    for (guint column = 0; column < read->field_count; column++) {
        MetaComposition *composition = meta_composition_new(read->plan, records->unit, read->fields[column]);
        for (guint i = 0; composition != NULL && i < composition->sources->len; i++)
            g_hash_table_add(records->composing,
                             (gpointer)((const MetaSource *)composition->sources->pdata[i])->file);
        g_clear_pointer(&composition, meta_composition_free);
    }
}

static gboolean open_unit(MetaStoredRecords *records, GError **error)
{
    const MetaRead *read = &records->row.read;
    const MetaUnit *unit = records->unit = &g_array_index(records->units, MetaUnit, records->next_unit++);
    if (unit->kind == META_UNIT_MERGE)
        return (records->groups = meta_key_groups_open(read, unit, META_CURSOR_MARK_DELETED, error)) != NULL;
    if (unit->kind == META_UNIT_FILE) {
        MetaCursorFlags flags = read->plan->schema->primary_keys->len > 0 ? META_CURSOR_SYSTEM_COLUMNS : 0;
        records->cursor = meta_file_cursor_open(read, unit->sources, flags | META_CURSOR_MARK_DELETED, error);
        return records->cursor != NULL;
    }
    meta_layer_stack_init(&records->stack, read, unit->range, TRUE);
    records->next_place = 0;
    find_composing_files(records);
    const MetaSource *anchor = meta_unit_vector_source(unit);
    return anchor == NULL || meta_source_read_vector(anchor, read->plan->table, &records->vector, error);
}

/* Each of the next three adds some versions, or none, and closes the unit at its end. */

static gboolean add_batch(MetaStoredRecords *records, GError **error)
{
    const MetaRecordBatch *batch = meta_file_cursor_next(records->cursor, error);
    if (batch == NULL)
        return FALSE;
    gboolean is_unread = records->next_unit > records->row.read.plan->units->len;
    for (gsize at = 0; at < batch->count; at++) {
        Version version = {{batch, at},
                           is_unread            ? META_HIDDEN_BY_LEVEL
                           : batch->deleted[at] ? META_HIDDEN_BY_VECTOR
                                                : META_NOT_HIDDEN,
                           NULL};
        g_array_append_val(records->versions, version);
    }
    if (batch->count == 0)
        close_unit(records);
    return TRUE;
}

static gboolean is_ignored(const MetaReadRules *rules, MetaRecord record)
{
    return rules->ignores_retracts && rules->engine != META_AGGREGATION &&
           meta_kind_retracts(meta_record_kind(record));
}

/* Of a key's visible records, the one before which none counts. Under first-row none after it does either. */
static guint find_decisive(const MetaReadRules *rules, const MetaKeyGroup *visible)
{
    guint decisive = 0;
    for (guint i = 0; i < visible->count; i++) {
        if (is_ignored(rules, visible->records[i]))
            continue;
        if (rules->engine == META_FIRST_ROW)
            return i;
        if (rules->engine == META_DEDUPLICATE ||
            (rules->removes_on_delete && meta_record_kind(visible->records[i]) == META_RECORD_DELETE))
            decisive = i;
    }
    return decisive;
}

static MetaHiddenBy judge_visible(const MetaReadRules *rules, MetaRecord record, guint index, guint decisive)
{
    if (is_ignored(rules, record))
        return META_HIDDEN_BY_IGNORE_DELETE;
    if (index < decisive)
        return META_HIDDEN_BY_NEWER_RECORD;
    return index > decisive && rules->engine == META_FIRST_ROW ? META_HIDDEN_BY_OLDER_RECORD
                                                               : META_NOT_HIDDEN;
}

static gboolean add_key(MetaStoredRecords *records, GError **error)
{
    const MetaReadPlan *plan = records->row.read.plan;
    MetaKeyGroup all;
    if (!meta_key_groups_next(records->groups, &all, error))
        return FALSE;
    MetaKeyGroup visible = meta_key_group_of_visible(
        all.records, all.count, (MetaRecord *)(void *)g_array_set_size(records->visible, all.count)->data);
    guint decisive = find_decisive(&plan->rules, &visible);
    for (guint i = 0, seen = 0; i < all.count; i++) {
        MetaRecord record = all.records[i];
        Version version = {
            record, record.batch->deleted[record.at] ? META_HIDDEN_BY_VECTOR : META_HIDDEN_BY_NEWER_RECORD,
            NULL};
        if (seen < visible.count && visible.records[seen].batch == record.batch &&
            visible.records[seen].at == record.at)
            version.hidden_by = judge_visible(&plan->rules, record, seen++, decisive);
        meta_row_buffer_take(&records->row, record);
        if (meta_row_buffer_matches(&records->row))
            g_array_append_val(records->versions, version);
    }
    if (all.count == 0)
        close_unit(records);
    return TRUE;
}

/* Fills the row from the layer, and the rest as a read does. Returns whether a read uses the layer. */
static gboolean complete_layer(MetaStoredRecords *records, const MetaLayer *layer)
{
    gboolean stores_any = FALSE;
    gboolean supplies_any = FALSE;
    for (guint column = 0; column < records->row.read.field_count; column++) {
        const MetaLayer *supplier = meta_layer_stack_supplier(&records->stack, column);
        gboolean stores = meta_file_cursor_stores(layer->cursor, column);
        records->row.values[column] =
            *meta_record_value((stores || supplier == NULL ? layer : supplier)->record, column);
        stores_any |= stores;
        supplies_any |= supplier == layer;
    }
    return supplies_any || !stores_any || g_hash_table_contains(records->composing, layer->source.file);
}

static gboolean add_layers(MetaStoredRecords *records, GError **error)
{
    gint64 place = records->next_place++;
    if (place == records->unit->stored_rows) {
        close_unit(records);
        return TRUE;
    }
    if (!meta_layer_stack_move(&records->stack, place, error))
        return FALSE;
    gboolean matches = FALSE;
    for (guint i = records->stack.layers->len; i-- > 0;) {
        const MetaLayer *layer = records->stack.layers->pdata[i];
        Version version = {layer->record,
                           complete_layer(records, layer) ? META_NOT_HIDDEN : META_HIDDEN_BY_NEWER_RECORD,
                           layer->cursor};
        matches = matches || meta_row_buffer_matches(&records->row);
        g_array_append_val(records->versions, version);
    }
    guint64 is_undeleted = 1;
    if (!matches)
        g_array_set_size(records->versions, 0);
    else if (records->vector != NULL)
        meta_deletion_vector_apply(records->vector, place, 1, &is_undeleted);
    for (guint i = 0; is_undeleted == 0 && i < records->versions->len; i++)
        g_array_index(records->versions, Version, i).hidden_by = META_HIDDEN_BY_VECTOR;
    return meta_keep_going(error);
}

static MetaStoredRecord describe(MetaStoredRecords *records, const Version *version)
{
    const MetaRead *read = &records->row.read;
    MetaRecord record = version->record;
    const MetaDataFile *file = record.batch->source->file;
    gint64 position = record.batch->positions[record.at];
    meta_row_buffer_take(&records->row, record);
    for (guint i = 0; version->layer != NULL && i < read->field_count; i++)
        records->is_stored[i] = meta_file_cursor_stores(version->layer, i) ||
                                meta_data_file_partition_position(file, read->fields[i]) >= 0;
    return (MetaStoredRecord){
        .values = records->row.values,
        .is_stored = version->layer != NULL ? records->is_stored : NULL,
        .file = file,
        .position = position,
        .row_id = file->first_row_id != META_ABSENT ? meta_add(file->first_row_id, position) : META_ABSENT,
        .sequence = read->plan->schema->primary_keys->len > 0 ? record.batch->sequences[record.at]
                    : version->layer != NULL                  ? file->max_sequence
                                                              : META_ABSENT,
        .kind = meta_record_kind(record),
        .hidden_by = version->hidden_by};
}

gboolean meta_stored_records_next(MetaStoredRecords *records, MetaStoredRecord *record, GError **error)
{
    *record = (MetaStoredRecord){0};
    while (records->next_version == records->versions->len) {
        records->next_version = 0;
        g_array_set_size(records->versions, 0);
        if (records->unit == NULL && records->next_unit == records->units->len)
            return TRUE;
        if ((records->unit == NULL && !open_unit(records, error)) ||
            !(records->groups != NULL   ? add_key
              : records->cursor != NULL ? add_batch
                                        : add_layers)(records, error))
            return FALSE;
    }
    *record = describe(records, &g_array_index(records->versions, Version, records->next_version++));
    return TRUE;
}
