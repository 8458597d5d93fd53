#include "meta/base/limits.h"
#include "meta/data/reader.h"
#include "meta/rows/column-merge.h"
#include "meta/rows/merge/merge.h"
#include "meta/rows/merge/newest.h"

/* A file is divided by columns first, since its row groups are few and large. */
#define BYTES_PER_COLUMN_SHARE (4 * META_MIB)
#define MAX_COLUMN_SHARES 32
#define BYTES_PER_ROW_SHARE (64 * META_MIB)
#define MAX_ROW_SHARES 64

/* Where rows are made of several records, each part merges again, for a few of the columns. */
#define MIN_FOLDED_COLUMNS 8
#define MAX_FOLDED_COLUMNS 16
#define OPEN_FOLDED_COLUMNS 96

struct MetaColumnScan {
    const MetaReadPlan *plan;
    const MetaUnit *unit;
    const MetaField *const *fields;
    guint field_count;
    guint part_count;
    guint fields_per_part; /* where columns are folded; else 0 */
    int key_column;        /* the field whose values come from the merge; -1 if none do */
    gint is_merging;       /* atomic */

    GMutex lock;        /* guards the rest, and is held while `selections` is made */
    GArray *selections; /* one for each source */
    GError *failure;
    guint parts_done;
};

/* A row range's sources are newest first. */
static const MetaSource *find_holder(const MetaUnit *unit, const MetaField *field)
{
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++)
        if (meta_data_file_field(source->file, field) != NULL)
            return source;
    return NULL;
}

/* The field as the source stores it, if a scan takes it from there. */
static const MetaField *field_to_read(const MetaUnit *unit, const MetaSource *source, const MetaField *field)
{
    return unit->kind != META_UNIT_ROW_RANGE || find_holder(unit, field) == source
               ? meta_read_stored_field(source->file, field)
               : NULL;
}

gboolean meta_unit_opens(const MetaUnit *unit, const MetaSource *source, const MetaField *const *fields,
                         guint field_count)
{
    gboolean opens = unit->kind != META_UNIT_ROW_RANGE;
    for (guint i = 0; !opens && i < field_count; i++)
        opens = field_to_read(unit, source, fields[i]) != NULL;
    return opens;
}

typedef struct {
    guint columns;
    guint rows;
} Division;

static Division divide(const MetaColumnScan *scan, const MetaDataFile *file)
{
    if (meta_data_file_format(file) == META_FORMAT_AVRO || scan->field_count == 0)
        return (Division){1, 1};
    guint columns = MAX(file->layout->columns->len, 1);
    guint wanted = MIN(scan->field_count, columns);
    /* However well a value compresses, decoding it is about a byte's worth of work. */
    gsize work = MAX((gsize)file->file_size / columns, MIN((gsize)file->row_count, G_MAXUINT32)) * wanted;
    return (Division){MIN(work / BYTES_PER_COLUMN_SHARE + 1, MIN(wanted, MAX_COLUMN_SHARES)),
                      MIN(work / BYTES_PER_ROW_SHARE + 1, MAX_ROW_SHARES)};
}

static int find_key_column(const MetaColumnScan *scan)
{
    if (scan->unit->kind != META_UNIT_MERGE || !meta_newest_decides(scan->plan, scan->unit))
        return -1;
    for (guint column = 0; column < scan->field_count; column++)
        if (scan->fields[column] == scan->plan->schema->trimmed_keys->pdata[0])
            return (int)column;
    return -1;
}

MetaColumnScan *meta_column_scan_new(const MetaReadPlan *plan, const MetaUnit *unit,
                                     const MetaField *const *fields, guint field_count)
{
    MetaColumnScan *scan = g_new(MetaColumnScan, 1);
    *scan = (MetaColumnScan){.plan = plan, .unit = unit, .fields = fields, .field_count = field_count};
    g_mutex_init(&scan->lock);
    scan->key_column = find_key_column(scan);
    if (unit->kind == META_UNIT_MERGE && !meta_merge_picks_records(plan, unit)) {
        scan->fields_per_part =
            CLAMP(OPEN_FOLDED_COLUMNS / unit->source_count, MIN_FOLDED_COLUMNS, MAX_FOLDED_COLUMNS);
        scan->part_count = (field_count + scan->fields_per_part - 1) / scan->fields_per_part;
    }
    for (guint i = 0; scan->fields_per_part == 0 && i < unit->source_count; i++) {
        Division division = divide(scan, unit->sources[i].file);
        scan->part_count += division.columns * division.rows;
    }
    scan->part_count = MAX(scan->part_count, 1);
    scan->is_merging = unit->kind == META_UNIT_MERGE && scan->fields_per_part == 0;
    return scan;
}

void meta_column_scan_free(MetaColumnScan *scan)
{
    g_mutex_clear(&scan->lock);
    g_clear_pointer(&scan->selections, g_array_unref);
    g_clear_error(&scan->failure);
    g_free(scan);
}

guint meta_column_scan_part_count(const MetaColumnScan *scan)
{
    return scan->part_count;
}

gboolean meta_column_scan_is_merging(const MetaColumnScan *scan)
{
    return g_atomic_int_get(&scan->is_merging);
}

/* All files of a row range share one selection, the first. */
static MetaSelection *selection_of(const MetaColumnScan *scan, guint source)
{
    return meta_selections_at(scan->selections, scan->unit->kind == META_UNIT_MERGE ? source : 0);
}

static gboolean select_merged(MetaColumnScan *scan, const MetaValuesSink *sink, GError **error)
{
    const MetaUnit *unit = scan->unit;
    for (guint i = 0; i < unit->source_count; i++)
        if (!meta_selection_init_empty(selection_of(scan, i), unit->sources[i].file->row_count, error))
            return FALSE;
    return meta_newest_decides(scan->plan, unit)
               ? meta_select_newest_rows(scan->plan, unit, selection_of(scan, 0), sink, scan->key_column,
                                         error)
               : meta_select_merged_rows(scan->plan, unit, selection_of(scan, 0), error);
}

static gboolean select_rows(MetaColumnScan *scan, const MetaValuesSink *sink, GError **error)
{
    const MetaUnit *unit = scan->unit;
    if (unit->kind == META_UNIT_MERGE)
        return select_merged(scan, sink, error);
    selection_of(scan, 0)->row_count = unit->stored_rows;
    const MetaSource *source = meta_unit_vector_source(unit);
    return source == NULL || meta_selection_load(selection_of(scan, 0), scan->plan->table, source, error);
}

static gboolean begin_part(MetaColumnScan *scan, const MetaValuesSink *sink, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scan->lock);
    if (scan->selections == NULL) {
        scan->selections =
            meta_selections_new(scan->unit->kind == META_UNIT_MERGE ? scan->unit->source_count : 1);
        select_rows(scan, sink, &scan->failure);
        g_atomic_int_set(&scan->is_merging, FALSE);
    }
    return scan->failure == NULL || meta_fail_as(scan->failure, error);
}

static void end_part(MetaColumnScan *scan)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scan->lock);
    if (++scan->parts_done == scan->part_count)
        g_clear_pointer(&scan->selections, g_array_unref);
}

/* For rows that no file gives a value: the partition's, or else null. */
static void deliver_unstored(const MetaColumnScan *scan, guint column, gint64 rows,
                             const MetaValuesSink *sink)
{
    MetaValue value = meta_read_unstored_value(scan->plan, scan->unit->partition, scan->fields[column]);
    if (rows > 0)
        sink->func(sink->user, column,
                   value.is_null ? &(MetaValues){.null_count = rows}
                                 : &(MetaValues){.count = 1, .data = &value.unscaled, .repeats = &rows});
}

static gint64 deliver_unstored_columns(const MetaColumnScan *scan, const MetaValuesSink *sink)
{
    const MetaUnit *unit = scan->unit;
    g_autofree gint64 *counts = g_new(gint64, scan->selections->len);
    gint64 total = 0;
    for (guint i = 0; i < scan->selections->len; i++) {
        const MetaSelection *selection = meta_selections_at(scan->selections, i);
        total += counts[i] = meta_selection_count(selection, 0, selection->row_count);
    }
    for (guint column = 0; column < scan->field_count; column++) {
        gint64 rows = total;
        for (guint i = 0; i < unit->source_count; i++)
            if (field_to_read(unit, &unit->sources[i], scan->fields[column]) != NULL)
                rows -= counts[unit->kind == META_UNIT_MERGE ? i : 0];
        deliver_unstored(scan, column, rows, sink);
    }
    return total;
}

static gboolean read_share(const MetaColumnScan *scan, guint part, const MetaValuesSink *sink, GError **error)
{
    const MetaUnit *unit = scan->unit;
    for (guint i = 0; i < unit->source_count; i++) {
        const MetaSource *source = &unit->sources[i];
        Division division = divide(scan, source->file);
        if (part >= division.columns * division.rows) {
            part -= division.columns * division.rows;
            continue;
        }
        g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(MetaColumnRequest));
        for (guint column = 0; column < scan->field_count; column++) {
            MetaColumnRequest request = {column, scan->fields[column],
                                         field_to_read(unit, source, scan->fields[column]),
                                         selection_of(scan, i)};
            if (request.written != NULL && (int)column != scan->key_column)
                g_array_append_val(requests, request);
        }
        guint first = requests->len * (part % division.columns) / division.columns;
        guint end = requests->len * (part % division.columns + 1) / division.columns;
        /* Nothing else would notice that a plain file is gone, if none of its columns is wanted. */
        if (first == end && (part > 0 || unit->kind != META_UNIT_FILE))
            return TRUE;
        return meta_column_values_read(
            scan->plan, source->file, (MetaRowShare){part / division.columns, division.rows},
            first < end ? &g_array_index(requests, MetaColumnRequest, first) : NULL, end - first, sink,
            error);
    }
    return TRUE;
}

static gboolean read_folded(const MetaColumnScan *scan, guint part, const MetaValuesSink *sink,
                            gint64 *row_count, GError **error)
{
    guint first = part * scan->fields_per_part;
    guint count = MIN(scan->fields_per_part, scan->field_count - first);
    MetaRead read = {scan->plan, count > 0 ? scan->fields + first : NULL, count, NULL};
    gint64 rows = 0;
    gboolean done = meta_deliver_folded_columns(&read, scan->unit, sink, first, &rows, error);
    *row_count = part == 0 ? rows : 0;
    return done;
}

gboolean meta_column_scan_read(MetaColumnScan *scan, guint part, MetaValuesFunc func, gpointer user,
                               gint64 *row_count, GError **error)
{
    MetaValuesSink sink = {func, user};
    *row_count = 0;
    if (scan->fields_per_part > 0)
        return read_folded(scan, part, &sink, row_count, error);
    gboolean done =
        meta_keep_going(error) && begin_part(scan, &sink, error) && read_share(scan, part, &sink, error);
    if (done && part == 0)
        *row_count = deliver_unstored_columns(scan, &sink);
    end_part(scan);
    return done;
}
