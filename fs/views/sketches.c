/* analysis.json and sketches/ in a snapshot directory: its newest figures, and any writer's NDV blobs by
 * column. Not cached, as a run of analyze changes them and not the snapshot. */
#include "fs/views/views.h"
#include "meta/statistics/sidecar.h"
#include "sketch/analyze/newest.h"
#include "sketch/analyze/staleness.h"
#include "sketch/analyze/state.h"

#include <limits.h>

/* NULL for a name that makes no file name. */
static char *file_stem_of(const char *column)
{
    g_autofree char *stem = meta_name_encode(column);
    return *stem != '\0' && strlen(stem) + strlen(".theta") <= NAME_MAX ? g_steal_pointer(&stem) : NULL;
}

/* ENOENT only if there are none. */
static MetaStatistics *load_newest(const FsNode *node, SketchNeed need, GError **error)
{
    MetaStatistics *statistics = NULL;
    if (!sketch_newest_load(node->snapshot, need, &statistics, error))
        fs_fail_as_damage(error);
    else if (statistics == NULL)
        fs_no_such_name(error);
    return statistics;
}

#define load_statistics(node, error) load_newest(node, SKETCH_SKETCHES, error)

/* Where there may be figures the name stays, and reading it says what is wrong. */
static gboolean bind_analysis(FsNode *node, const char *stem G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaStatistics) statistics =
        node->snapshot != NULL ? load_newest(node, SKETCH_FIGURES, &failure) : NULL;
    return statistics != NULL || !meta_error_is_missing(failure) || fs_no_such_name(error);
}

static gboolean render_analysis(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaStatistics) statistics = load_newest(node, SKETCH_FIGURES, error);
    if (statistics == NULL)
        return FALSE;
    out->mtime = statistics->stored->stat.mtime;
    return fs_output_write(out, meta_slice_of_bytes(statistics->stored->bytes), error);
}

/* Rows are analyzed under the latest schema, which no snapshot has until the next commit. */
static gboolean bind_sketches(FsNode *node, const char *stem G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaStatistics) statistics = node->snapshot != NULL ? load_statistics(node, &failure) : NULL;
    if (statistics == NULL)
        return !meta_error_is_missing(failure) || fs_no_such_name(error);
    node->mtime = MAX(node->mtime, statistics->stored->stat.mtime);
    if (node->schema != NULL && statistics->schema_id > node->schema->id) {
        meta_schema_unref(node->schema);
        node->schema = meta_schema_load(node->branch, statistics->schema_id, &node->failure);
    }
    return TRUE;
}

static gboolean list_columns(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    g_autoptr(MetaStatistics) statistics = load_statistics(parent, error);
    for (guint i = 0; statistics != NULL && i < parent->schema->fields->len; i++) {
        const MetaField *field = parent->schema->fields->pdata[i];
        g_autofree char *stem = file_stem_of(field->name);
        if (stem != NULL && meta_statistics_find_blob(statistics, SKETCH_NDV_BLOB, field->id) != NULL)
            stems->add(stems, stem);
    }
    return statistics != NULL;
}

/* The blob of the column that the node's item names. */
static const MetaBlob *find_blob(const FsNode *node, const MetaStatistics *statistics, GError **error)
{
    const MetaField *field = meta_schema_field_named(node->schema, node->item);
    const MetaBlob *blob =
        field != NULL ? meta_statistics_find_blob(statistics, SKETCH_NDV_BLOB, field->id) : NULL;
    if (blob == NULL)
        fs_no_such_name(error);
    return blob;
}

static gboolean bind_column(FsNode *node, const char *stem, GError **error)
{
    g_autofree char *column = meta_name_decode(stem);
    fs_node_set_item(node, column);
    g_autoptr(MetaStatistics) statistics = load_statistics(node, error);
    return statistics != NULL && find_blob(node, statistics, error) != NULL;
}

static gboolean render_theta(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaStatistics) statistics = load_statistics(node, error);
    const MetaBlob *blob = statistics != NULL ? find_blob(node, statistics, error) : NULL;
    g_autoptr(GBytes) bytes = blob != NULL ? meta_blob_read(statistics, blob, SKETCH_MAX_SIZE, error) : NULL;
    return bytes != NULL && fs_output_write(out, meta_slice_of_bytes(bytes), error);
}

static gboolean render_estimate(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaStatistics) statistics = load_statistics(node, error);
    const MetaBlob *blob = statistics != NULL ? find_blob(node, statistics, error) : NULL;
    g_autoptr(GBytes) bytes = blob != NULL ? meta_blob_read(statistics, blob, SKETCH_MAX_SIZE, error) : NULL;
    if (bytes == NULL)
        return FALSE;
    g_autofree char *sidecar = meta_statistics_sidecar_path(statistics, blob);
    g_autoptr(SketchTheta) sketch = sketch_theta_parse(meta_slice_of_bytes(bytes), error);
    if (sketch == NULL)
        return meta_blame(error, sidecar);
    gboolean stale = TRUE;
    if (!sketch_column_is_stale(node->snapshot, node->schema, statistics, meta_blob_field_id(blob), &stale,
                                error))
        return FALSE;

    meta_out_open(out->text, NULL);
    meta_out_members(out->text, blob->json);
    sketch_out_estimate(out->text, sketch);
    meta_out_bool(out->text, "stale", stale);
    meta_out_close(out->text);
    return TRUE;
}

static const FsSpec sketch_rows[] = {
    {.suffix = ".json",
     .flags = FS_INDENT,
     .list = list_columns,
     .bind = bind_column,
     .render = render_estimate},
    {.suffix = ".theta", .list = list_columns, .bind = bind_column, .render = render_theta},
    {0},
};

const FsSpec fs_analysis_rows[] = {
    {.name = "analysis.json", .flags = FS_NEEDS_SNAPSHOT, .bind = bind_analysis, .render = render_analysis},
    {.name = "sketches",
     .kind = FS_DIRECTORY,
     .flags = FS_NEEDS_SCHEMA,
     .bind = bind_sketches,
     .children = sketch_rows},
    {0},
};
