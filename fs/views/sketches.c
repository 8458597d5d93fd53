/* A snapshot's analysis.json and sketches/. Not cached: analyze changes them, but not the snapshot. */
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

/* A cached listing can name a file that a later analyze has deleted, so ENOENT expires the cache. */
static gboolean prepare_retry(const FsNode *node, const GError *failure, GError **error)
{
    if (!meta_forgive_missing(failure, error))
        return FALSE;
    meta_cache_expire(node->mount->config.cache);
    return TRUE;
}

/* ENOENT only if there are none. */
static MetaStatistics *load_newest(const FsNode *node, SketchNeed need, GError **error)
{
    MetaStatistics *statistics = NULL;
    g_autoptr(GError) failure = NULL;
    if (!sketch_newest_load(node->snapshot, need, &statistics, &failure) &&
        !(prepare_retry(node, failure, error) &&
          sketch_newest_load(node->snapshot, need, &statistics, error)))
        meta_deny_absence(error);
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

/* The sketch of the column that the node's item names. */
typedef struct {
    MetaStatistics *statistics;
    const MetaBlob *blob;
    GBytes *bytes;
} Stored;

static void stored_clear(Stored *stored)
{
    g_clear_pointer(&stored->statistics, meta_statistics_unref);
    g_clear_pointer(&stored->bytes, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stored, stored_clear)

static gboolean read_once(const FsNode *node, Stored *stored, GError **error)
{
    stored_clear(stored);
    return (stored->statistics = load_statistics(node, error)) != NULL &&
           (stored->blob = find_blob(node, stored->statistics, error)) != NULL &&
           (stored->bytes = meta_blob_read(stored->statistics, stored->blob, META_THETA_MAX_SIZE, error)) !=
               NULL;
}

static gboolean read_sketch(const FsNode *node, Stored *stored, GError **error)
{
    g_autoptr(GError) failure = NULL;
    return read_once(node, stored, &failure) ||
           (prepare_retry(node, failure, error) && read_once(node, stored, error));
}

static gboolean render_theta(const FsNode *node, FsOutput *out, GError **error)
{
    g_auto(Stored) stored = {0};
    return read_sketch(node, &stored, error) &&
           fs_output_write(out, meta_slice_of_bytes(stored.bytes), error);
}

static gboolean render_estimate(const FsNode *node, FsOutput *out, GError **error)
{
    g_auto(Stored) stored = {0};
    if (!read_sketch(node, &stored, error))
        return FALSE;
    const MetaStatistics *statistics = stored.statistics;
    const MetaBlob *blob = stored.blob;
    g_autofree char *sidecar = meta_statistics_sidecar_path(statistics, blob);
    g_autoptr(MetaTheta) sketch = meta_theta_parse(meta_slice_of_bytes(stored.bytes), error);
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
    {.name = "analysis.json",
     .flags = FS_NEEDS_SNAPSHOT | FS_SHOWS_VALUES,
     .bind = bind_analysis,
     .render = render_analysis},
    {.name = "sketches",
     .kind = FS_DIRECTORY,
     .flags = FS_NEEDS_SCHEMA | FS_SHOWS_VALUES,
     .bind = bind_sketches,
     .children = sketch_rows},
    {0},
};
