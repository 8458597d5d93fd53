#include "meta/files/row-windows.h"

#include "meta/manifest/scan.h"

/* What a file takes in a window, besides its name and sequences: itself, a range, and room to sort it. */
#define FILE_COST (sizeof(MetaDataFile) + sizeof(MetaRowRange) + 2 * sizeof(gpointer))
#define USUAL_NAME_SIZE 64
/* What each column of a schema takes, once a file in the window was written with it. */
#define COLUMN_COST 400

/* A file's rows. */
typedef struct {
    const MetaPartition *partition;
    gint64 first_row_id;
    gint64 last_row_id;
    guint32 cost;
    guint32 schema_id;
} Rows;

typedef struct {
    Rows first;
    gsize cost;
} Start;

typedef struct {
    MetaSchema *schema;
    MetaResolver *resolver; /* owns the partitions */
    MetaReservation *reservation;
    GArray *files; /* Rows */
} Survey;

static int compare_starts(gconstpointer left, gconstpointer right, gpointer schema)
{
    const Rows *a = left;
    const Rows *b = right;
    int order = meta_partition_compare(schema, a->partition, b->partition);
    return order != 0 ? order : META_ORDER(a->first_row_id, b->first_row_id);
}

static gboolean note_rows(gpointer user, const MetaEntry *entry, GError **error)
{
    Survey *survey = user;
    if (entry->first_row_id == META_ABSENT)
        return TRUE;
    Rows rows = {meta_resolver_partition(survey->resolver, entry->partition, error), entry->first_row_id,
                 meta_add(meta_add(entry->first_row_id, entry->row_count), -1),
                 FILE_COST + entry->file_name.size + entry->external_path.size +
                     entry->write_cols_sequences.count * sizeof(gint64),
                 (guint32)entry->schema_id};
    g_array_append_val(survey->files, rows);
    return rows.partition != NULL;
}

/* Sorting takes as much again. */
static gboolean claim_rows(gpointer user, GError **error)
{
    Survey *survey = user;
    return meta_reservation_resize(survey->reservation, 2 * sizeof(Rows) * survey->files->len,
                                   survey->files->len, error);
}

/* Adds the Start of each window to `starts`. A window ends between two ranges. */
static void cut_windows(const Survey *survey, gsize budget, GArray *starts)
{
    g_array_sort_with_data(survey->files, compare_starts, survey->schema);
    g_autoptr(GHashTable) schemas = g_hash_table_new(NULL, NULL);
    Start *window = NULL;
    gint64 range_end = 0;
    for (guint i = 0; i < survey->files->len; i++) {
        const Rows *file = &g_array_index(survey->files, Rows, i);
        gboolean joins = i > 0 && file[-1].partition == file->partition &&
                         file->first_row_id <= MAX(range_end, file[-1].first_row_id);
        range_end = joins ? MAX(range_end, file->last_row_id) : file->last_row_id;
        if (window == NULL || (!joins && window->cost > budget)) {
            g_array_append_vals(starts, &(Start){*file, 0}, 1);
            window = &g_array_index(starts, Start, starts->len - 1);
            g_hash_table_remove_all(schemas);
        }
        window->cost += file->cost;
        if (g_hash_table_add(schemas, GUINT_TO_POINTER(file->schema_id)))
            window->cost += (gsize)survey->schema->fields->len * COLUMN_COST;
    }
}

/* From the lists alone, and on the high side. */
static double likely_cost(const GPtrArray *refs, const MetaSchema *schema)
{
    double files = 0;
    for (guint i = 0; i < refs->len; i++)
        files += (double)MAX(((const MetaManifestRef *)refs->pdata[i])->added, 0);
    return files * (double)(FILE_COST + USUAL_NAME_SIZE + schema->fields->len * sizeof(gint64)) +
           CLAMP((double)schema->id + 1, 0, files) * schema->fields->len * COLUMN_COST;
}

typedef struct {
    MetaSchema *schema;
    const Rows *start; /* NULL: from the first row */
    const Rows *end;   /* NULL: to the last */
} Window;

static gboolean is_in_window(gpointer user, const MetaEntry *entry, const MetaPartition *partition)
{
    const Window *window = user;
    Rows rows = {.partition = partition, .first_row_id = entry->first_row_id};
    return entry->first_row_id != META_ABSENT &&
           (window->start == NULL || compare_starts(window->start, &rows, window->schema) <= 0) &&
           (window->end == NULL || compare_starts(&rows, window->end, window->schema) < 0);
}

static gboolean visit_window(const MetaSnapshot *snapshot, Window window, MetaRowRangesFunc visit,
                             gpointer user, GError **error)
{
    g_autoptr(MetaFileSet) files = meta_file_set_load(snapshot, window.schema, is_in_window, &window, error);
    g_autoptr(GArray) ranges = files != NULL ? meta_row_ranges(files) : NULL;
    return ranges != NULL && visit(user, ranges, error);
}

gboolean meta_row_ranges_visit(const MetaSnapshot *snapshot, MetaSchema *schema, MetaRowRangesFunc visit,
                               gpointer user, GError **error)
{
    MetaCache *cache = snapshot->branch->table->config->cache;
    g_auto(MetaReservation) reservation = {.cache = cache};
    g_auto(MetaManifests) manifests = {0};
    if (!meta_manifests_load(&manifests, snapshot, error))
        return FALSE;
    double likely =
        meta_schema_flag(schema, "row-tracking.enabled", FALSE) ? likely_cost(manifests.refs, schema) : 0;
    if (likely <= (double)meta_reservation_budget(cache, 0))
        return meta_reservation_resize(&reservation, (gsize)likely, 0, error) &&
               visit_window(snapshot, (Window){.schema = schema}, visit, user, error);

    g_autoptr(MetaResolver) resolver = meta_resolver_new(snapshot->branch, schema, META_RESOLVE_KEEP);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(Rows));
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(Start));
    Survey survey = {schema, resolver, &reservation, files};
    if (!meta_snapshot_scan_live(snapshot, &(MetaVisitor){.visit = note_rows, .flush = claim_rows}, &survey,
                                 error))
        return FALSE;
    gsize count = files->len;
    cut_windows(&survey, meta_reservation_budget(cache, count), starts);
    g_clear_pointer(&files, g_array_unref);

    for (guint i = 0; i < starts->len; i++) {
        const Start *start = &g_array_index(starts, Start, i);
        if (!meta_reservation_resize(&reservation, start->cost, count, error) ||
            !visit_window(snapshot,
                          (Window){schema, &start->first, i + 1 < starts->len ? &start[1].first : NULL},
                          visit, user, error))
            return FALSE;
    }
    return TRUE;
}
