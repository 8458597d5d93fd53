#include "meta/rows/rows.h"

#include "meta/rows/engines/fold.h"
#include "meta/rows/selection.h"

/* A file that gives some of the columns of rows that need no merge. */
typedef struct {
    GPtrArray *fields; /* const MetaField * */
    GArray *columns;   /* guint: where each is in the row */
    MetaFileCursor *cursor;
    MetaRecord record;
} Holder;

struct MetaRows {
    const MetaRead *read;
    const MetaUnit *unit;
    GPtrArray *fields; /* the read's, then its condition's, then those that a merge needs */
    guint value_count; /* of the first two kinds */
    MetaValue *values;
    const MetaValue **by_position; /* of the fields in the schema, for the condition */

    MetaKeyGroups *groups;
    MetaFold *fold;

    GArray *holders;
    MetaSelection undeleted; /* of a row range */
};

static void holder_clear(gpointer data)
{
    Holder *holder = data;
    g_clear_pointer(&holder->cursor, meta_file_cursor_free);
    g_ptr_array_unref(holder->fields);
    g_array_unref(holder->columns);
}

static gboolean open_holders(MetaRows *rows, GError **error)
{
    const MetaUnit *unit = rows->unit;
    gboolean is_range = unit->kind == META_UNIT_ROW_RANGE;
    g_autofree gboolean *held = g_new0(gboolean, rows->value_count);
    /* Newest first. The last one also gives the columns that no file stores. */
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++) {
        gboolean is_last = source == unit->sources + unit->source_count - 1;
        g_array_append_vals(
            rows->holders,
            &(Holder){.fields = g_ptr_array_new(), .columns = g_array_new(FALSE, FALSE, sizeof(guint))}, 1);
        Holder *holder = &g_array_index(rows->holders, Holder, rows->holders->len - 1);
        for (guint i = 0; i < rows->value_count; i++) {
            if (held[i] || (!is_last && meta_data_file_field(source->file, rows->fields->pdata[i]) == NULL))
                continue;
            held[i] = TRUE;
            g_ptr_array_add(holder->fields, rows->fields->pdata[i]);
            g_array_append_val(holder->columns, i);
        }
        if (is_range && source->deletions != NULL &&
            !meta_selection_load(&rows->undeleted, rows->read->plan->table, source, error))
            return FALSE;
        if (holder->fields->len == 0 && !(is_last && rows->holders->len == 1)) {
            g_array_set_size(rows->holders, rows->holders->len - 1);
            continue;
        }
        MetaRead read = {rows->read->plan, (const MetaField *const *)holder->fields->pdata,
                         holder->fields->len, is_range ? NULL : rows->read->condition};
        holder->cursor = meta_file_cursor_open(&read, source, is_range ? META_CURSOR_KEEP_DELETED : 0, error);
        if (holder->cursor == NULL)
            return FALSE;
    }
    return TRUE;
}

static gboolean open_merge(MetaRows *rows, GError **error)
{
    const MetaReadPlan *plan = rows->read->plan;
    rows->fold = meta_fold_new(plan, rows->fields);
    meta_key_groups_add_fields(plan, rows->fields);
    MetaRead read = {plan, (const MetaField *const *)rows->fields->pdata, rows->fields->len, NULL};
    rows->groups = meta_key_groups_open(&read, rows->unit, error);
    return rows->groups != NULL;
}

MetaRows *meta_rows_open(const MetaRead *read, const MetaUnit *unit, GError **error)
{
    g_autoptr(MetaRows) rows = g_new(MetaRows, 1);
    *rows = (MetaRows){.read = read,
                       .unit = unit,
                       .fields = g_ptr_array_new(),
                       .by_position = g_new0(const MetaValue *, read->plan->schema->fields->len),
                       .holders = g_array_new(FALSE, FALSE, sizeof(Holder))};
    g_array_set_clear_func(rows->holders, holder_clear);
    for (guint i = 0; i < read->field_count; i++)
        g_ptr_array_add(rows->fields, (gpointer)read->fields[i]);
    if (read->condition != NULL)
        meta_condition_add_fields(read->condition, rows->fields);
    rows->value_count = rows->fields->len;
    rows->values = g_new(MetaValue, rows->value_count + 1);
    for (guint i = 0; i < rows->value_count; i++)
        rows->by_position[((const MetaField *)rows->fields->pdata[i])->position] = &rows->values[i];
    return (unit->kind == META_UNIT_MERGE ? open_merge : open_holders)(rows, error) ? g_steal_pointer(&rows)
                                                                                    : NULL;
}

void meta_rows_free(MetaRows *rows)
{
    g_clear_pointer(&rows->groups, meta_key_groups_free);
    g_clear_pointer(&rows->fold, meta_fold_free);
    g_array_unref(rows->holders);
    g_free(rows->undeleted.bits);
    g_ptr_array_unref(rows->fields);
    g_free(rows->values);
    g_free(rows->by_position);
    g_free(rows);
}

static gboolean next_merged(MetaRows *rows, MetaLogicalRow *row, GError **error)
{
    MetaFoldedRow folded = {0};
    while (!folded.exists) {
        MetaKeyGroup group;
        if (!meta_key_groups_next(rows->groups, &group, error))
            return FALSE;
        if (group.count == 0)
            return TRUE;
        if (!meta_fold(rows->fold, &group, &folded, error))
            return FALSE;
    }
    for (guint i = 0; i < rows->value_count; i++)
        rows->values[i] = folded.picked != NULL ? *meta_record_value(*folded.picked, i) : folded.values[i];
    row->values = rows->values;
    return TRUE;
}

static gboolean next_joined(MetaRows *rows, MetaLogicalRow *row, GError **error)
{
    for (gboolean is_deleted = rows->holders->len > 0; is_deleted;) {
        MetaRecord record = {0};
        for (guint i = 0; i < rows->holders->len; i++) {
            Holder *holder = &g_array_index(rows->holders, Holder, i);
            if (holder->record.batch == NULL || ++holder->record.at >= holder->record.batch->count)
                holder->record = (MetaRecord){meta_file_cursor_next(holder->cursor, error), 0};
            record = holder->record;
            if (record.batch == NULL || record.batch->count == 0)
                return record.batch != NULL;
            for (guint column = 0; column < holder->columns->len; column++)
                rows->values[g_array_index(holder->columns, guint, column)] =
                    *meta_record_value(record, column);
        }
        gint64 position = record.batch->positions[record.at];
        gint64 first_row_id = record.batch->source->file->first_row_id;
        is_deleted = rows->undeleted.bits != NULL && !meta_selection_has(&rows->undeleted, position);
        if (!is_deleted)
            *row = (MetaLogicalRow){
                rows->values, first_row_id != META_ABSENT ? meta_add(first_row_id, position) : META_ABSENT};
    }
    return TRUE;
}

gboolean meta_rows_next(MetaRows *rows, MetaLogicalRow *row, GError **error)
{
    const MetaCondition *condition = rows->read->condition;
    do {
        *row = (MetaLogicalRow){NULL, META_ABSENT};
        if (!(rows->groups != NULL ? next_merged : next_joined)(rows, row, error))
            return FALSE;
    } while (row->values != NULL && condition != NULL && !meta_condition_holds(condition, rows->by_position));
    return TRUE;
}
