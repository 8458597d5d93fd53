/* sketches/ in a snapshot directory: any writer's NDV blobs, by column. Not cached, as sidecars can vanish.
 */
#include "fs/views/views.h"
#include "meta/statistics/sidecar.h"
#include "meta/statistics/statistics.h"
#include "sketch/analyze/staleness.h"
#include "sketch/analyze/state.h"

#include <limits.h>

/* NULL for a name that makes no file name. */
static char *file_stem_of(const char *column)
{
    g_autoptr(GString) stem = g_string_new(NULL);
    for (const char *at = column; *at != '\0'; at++) {
        if (*at == '/' || *at == '%' || g_ascii_iscntrl(*at) || (*at == '.' && at == column))
            g_string_append_printf(stem, "%%%02X", *at);
        else
            g_string_append_c(stem, *at);
    }
    return stem->len > 0 && stem->len + strlen(".theta") <= NAME_MAX ? g_strdup(stem->str) : NULL;
}

static MetaStatistics *load_statistics(const FsNode *node, GError **error)
{
    MetaStatistics *statistics = meta_statistics_load(node->table->meta, node->snapshot->statistics, error);
    if (statistics == NULL)
        fs_fail_as_damage(error);
    return statistics;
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
    g_autofree char *column = g_uri_unescape_string(stem, NULL);
    g_autofree char *own_stem = column != NULL ? file_stem_of(column) : NULL;
    if (g_strcmp0(stem, own_stem) != 0)
        return fs_no_such_name(error);
    fs_node_set_item(node, column);
    g_autoptr(MetaStatistics) statistics = load_statistics(node, error);
    return statistics != NULL && find_blob(node, statistics, error) != NULL;
}

static gboolean render_theta(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaStatistics) statistics = load_statistics(node, error);
    const MetaBlob *blob = statistics != NULL ? find_blob(node, statistics, error) : NULL;
    g_autoptr(GBytes) bytes =
        blob != NULL ? meta_blob_read(node->table->meta, blob, SKETCH_MAX_SIZE, error) : NULL;
    return bytes != NULL && fs_output_write(out, meta_slice_of_bytes(bytes), error);
}

static gboolean render_estimate(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaStatistics) statistics = load_statistics(node, error);
    const MetaBlob *blob = statistics != NULL ? find_blob(node, statistics, error) : NULL;
    g_autoptr(GBytes) bytes =
        blob != NULL ? meta_blob_read(node->table->meta, blob, SKETCH_MAX_SIZE, error) : NULL;
    if (bytes == NULL)
        return FALSE;
    g_autofree char *sidecar = meta_statistics_path(blob->sidecar);
    g_autoptr(SketchTheta) sketch = sketch_theta_parse(meta_slice_of_bytes(bytes), error);
    if (sketch == NULL)
        return meta_blame(error, sidecar);

    meta_out_open(out->text, NULL);
    meta_out_members(out->text, blob->json);
    sketch_out_estimate(out->text, sketch);
    meta_out_bool(out->text, "stale", sketch_column_is_stale(node->snapshot, meta_blob_field_id(blob)));
    meta_out_close(out->text);
    return meta_keep_going(error);
}

const FsSpec fs_sketch_rows[] = {
    {.suffix = ".json",
     .flags = FS_INDENT,
     .list = list_columns,
     .bind = bind_column,
     .render = render_estimate},
    {.suffix = ".theta", .list = list_columns, .bind = bind_column, .render = render_theta},
    {0},
};
