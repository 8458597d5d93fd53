/* statistics/, sidecars/, and a snapshot's statistics.json. None is cached: Paimon deletes these files. */
#include "fs/views/views.h"
#include "meta/base/name.h"
#include "meta/statistics/sidecar.h"

#define names_of(node, error) meta_table_names((node)->table->meta, META_STATISTICS_DIRECTORY, "", error)

typedef enum { STATISTICS_FILES, SIDECARS } Family;

/* Any name but a sidecar's can be a statistics file's: Paimon's own have changed between releases. */
static Family family_of(const char *name)
{
    return g_str_has_prefix(name, META_SIDECAR_PREFIX) ? SIDECARS : STATISTICS_FILES;
}

static gboolean list_family(const FsNode *parent, Family family, MetaNameSink *stems, GError **error)
{
    g_autoptr(MetaNames) files = names_of(parent, error);
    for (guint i = 0; files != NULL && i < files->names->len; i++)
        if (family_of(files->names->pdata[i]) == family)
            stems->add(stems, files->names->pdata[i]);
    return files != NULL;
}

static gboolean bind_family(FsNode *node, Family family, const char *name, GError **error)
{
    g_autoptr(MetaNames) files = names_of(node, error);
    if (files == NULL)
        return FALSE;
    if (family_of(name) != family || !meta_names_contain(files, name))
        return fs_no_such_name(error);
    fs_node_set_item(node, name);
    /* Other failures are left for the read to report. */
    g_autofree char *path = meta_statistics_path(name);
    g_autoptr(GError) failure = NULL;
    MetaStat stat;
    if (meta_table_stat(node->table->meta, path, &stat, &failure))
        node->mtime = stat.mtime;
    return !meta_error_is_missing(failure) || fs_no_such_name(error);
}

static gboolean list_statistics(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    return list_family(parent, STATISTICS_FILES, stems, error);
}

static gboolean bind_statistics(FsNode *node, const char *stem, GError **error)
{
    return bind_family(node, STATISTICS_FILES, stem, error);
}

static gboolean render_statistics(const FsNode *node, FsOutput *out, GError **error)
{
    g_autofree char *path = meta_statistics_path(node->item);
    return fs_render_stored(node, path, out, error);
}

static gboolean list_sidecars(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    return list_family(parent, SIDECARS, stems, error);
}

static gboolean bind_sidecar(FsNode *node, const char *stem, GError **error)
{
    return bind_family(node, SIDECARS, stem, error);
}

static gboolean render_footer(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaSidecar) sidecar = meta_sidecar_load(node->table->meta, node->item, error);
    if (sidecar != NULL)
        meta_out_json(out->text, NULL, sidecar->json);
    return sidecar != NULL;
}

static gboolean list_blobs(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    g_autoptr(MetaSidecar) sidecar = meta_sidecar_load(parent->table->meta, parent->item, error);
    for (guint i = 0; sidecar != NULL && i < sidecar->blobs->len; i++)
        fs_list_number(i, stems);
    return sidecar != NULL;
}

/* Also leaves a blob with a bad range without a size, so that it stats as a file that cannot be read. */
static gboolean bind_blob(FsNode *node, const char *stem, GError **error)
{
    gint64 index = 0;
    if (!meta_name_parse_id(stem, "", &index))
        return fs_no_such_name(error);
    g_autoptr(MetaSidecar) sidecar = meta_sidecar_load(node->table->meta, node->item, error);
    if (sidecar == NULL)
        return FALSE;
    if (index >= sidecar->blobs->len)
        return fs_no_such_name(error);
    const MetaBlob *blob = &g_array_index(sidecar->blobs, MetaBlob, index);
    if (meta_blob_check_range(blob, sidecar->stat.size, NULL))
        node->size = blob->length;
    node->version =
        meta_hash_extend(meta_hash(meta_slice_of_bytes(sidecar->footer)), meta_slice_of_string(stem));
    return TRUE;
}

static MetaFile *open_blob(const FsNode *node, GError **error)
{
    g_autoptr(MetaSidecar) sidecar = meta_sidecar_load(node->table->meta, node->item, error);
    if (sidecar == NULL)
        return NULL;
    guint64 index = g_ascii_strtoull(strrchr(node->path, '/') + 1, NULL, 10);
    if (index < sidecar->blobs->len)
        return meta_blob_open(node->table->meta, node->item, &g_array_index(sidecar->blobs, MetaBlob, index),
                              error);
    meta_fail(error, ESTALE, "the sidecar was replaced");
    return NULL;
}

static const FsSpec statistics_rows[] = {
    {.suffix = ".json", .list = list_statistics, .bind = bind_statistics, .render = render_statistics},
    {0},
};

static const FsSpec sidecar_rows[] = {
    {.name = "footer.json", .flags = FS_INDENT, .render = render_footer},
    {.suffix = ".bin", .list = list_blobs, .bind = bind_blob, .open = open_blob},
    {0},
};

static const FsSpec sidecars_rows[] = {
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .list = list_sidecars,
     .bind = bind_sidecar,
     .children = sidecar_rows},
    {0},
};

const FsSpec fs_statistics_rows[] = {
    {.name = "statistics", .kind = FS_DIRECTORY, .children = statistics_rows},
    {.name = "sidecars", .kind = FS_DIRECTORY, .children = sidecars_rows},
    {0},
};

/* A snapshot that cannot be parsed may have statistics, so the name stays, and reading it says why not. */
gboolean fs_bind_if_has_statistics(FsNode *node, const char *stem G_GNUC_UNUSED, GError **error)
{
    const MetaSnapshot *snapshot = node->snapshot;
    if (snapshot == NULL)
        return TRUE;
    if (snapshot->statistics == NULL)
        return fs_no_such_name(error);
    fs_node_set_item(node, snapshot->statistics);
    /* A changelog does not keep them from expiry. For anything else, a missing file is damage. */
    g_autofree char *path = meta_statistics_path(snapshot->statistics);
    MetaStat stat;
    return snapshot->series != META_CHANGELOGS || meta_table_stat(node->table->meta, path, &stat, error);
}

const FsSpec fs_snapshot_statistics_rows[] = {
    {.name = "statistics.json",
     .flags = FS_NEEDS_SNAPSHOT,
     .bind = fs_bind_if_has_statistics,
     .render = render_statistics},
    {0},
};
