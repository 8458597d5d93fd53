#include "meta/rows/rows.h"

#include "meta/rows/joined.h"
#include "meta/rows/merge/merge.h"

struct MetaRows {
    const MetaUnit *unit;
    MetaRowBuffer row;
    MetaJoined *joined;
    MetaMerge *merge;
    MetaMergedRows merged; /* those that have not come yet */
};

MetaRows *meta_rows_open(const MetaRead *read, const MetaUnit *unit, GError **error)
{
    g_autoptr(MetaRows) rows = g_new0(MetaRows, 1);
    rows->unit = unit;
    meta_row_buffer_init(&rows->row, read);
    if (unit->kind == META_UNIT_MERGE)
        rows->merge = meta_merge_open(&rows->row.read, unit, error);
    else
        rows->joined = meta_joined_open(&rows->row.read, unit, rows->row.values, error);
    return rows->merge != NULL || rows->joined != NULL ? g_steal_pointer(&rows) : NULL;
}

void meta_rows_free(MetaRows *rows)
{
    g_clear_pointer(&rows->merge, meta_merge_free);
    g_clear_pointer(&rows->joined, meta_joined_free);
    meta_row_buffer_clear(&rows->row);
    g_free(rows);
}

static gboolean next_merged(MetaRows *rows, MetaLogicalRow *row, GError **error)
{
    MetaMergedRows *merged = &rows->merged;
    if (merged->count == 0 && !meta_merge_next(rows->merge, merged, error))
        return FALSE;
    *row = (MetaLogicalRow){merged->count > 0 ? rows->row.values : NULL, META_ABSENT};
    if (merged->count == 0)
        return TRUE;
    merged->count--;
    if (merged->computed != NULL) {
        memcpy(rows->row.values, merged->computed, rows->row.read.field_count * sizeof(MetaValue));
        return TRUE;
    }
    MetaRecord record = merged->first;
    merged->first.at++;
    if (!meta_record_check_casts(record, error))
        return FALSE;
    meta_row_buffer_take(&rows->row, record);
    return TRUE;
}

static gboolean next_joined(MetaRows *rows, MetaLogicalRow *row, GError **error)
{
    if (!meta_joined_next(rows->joined, &row->position, error))
        return FALSE;
    row->values = row->position != META_ABSENT ? rows->row.values : NULL;
    return TRUE;
}

gboolean meta_rows_next(MetaRows *rows, MetaLogicalRow *row, GError **error)
{
    do {
        if (!(rows->merge != NULL ? next_merged(rows, row, error) : next_joined(rows, row, error)))
            return FALSE;
    } while (row->values != NULL && rows->unit->kind != META_UNIT_FILE &&
             !meta_row_buffer_matches(&rows->row));
    return TRUE;
}
