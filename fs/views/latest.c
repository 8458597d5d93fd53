/*
 * `latest`. The kernel follows the link itself, so only the path can tell a read of the table from a read of
 * its newest snapshot. Where their rows can differ, as after an ALTER, the link leads through current/.
 */
#include "fs/views/views.h"
#include "meta/rows/scope.h"

#define CURRENT "current"
/* Beyond what is in its key, the answer depends on other branches, and only under rare options. */
#define MIN_ANSWER_LIFE G_TIME_SPAN_SECOND

static gpointer compare_scopes(gpointer tip, gsize *cost, GError **error)
{
    g_autoptr(MetaScope) current = meta_scope_latest(tip, error);
    g_autoptr(MetaScope) named = current != NULL ? meta_scope_at(tip, error) : NULL;
    if (named == NULL)
        return NULL;
    gboolean is_same = current->redirection == NULL &&
                       meta_hash_equal(current->schema->stored->hash, named->schema->stored->hash);
    *cost = sizeof is_same;
    return g_atomic_rc_box_dup(sizeof is_same, &is_same);
}

/* When in doubt it does not, since current/ is never wrong. A damaged snapshot has no rows either way. */
static gboolean reads_as_snapshot(MetaBranch *branch, gint64 id)
{
    static const MetaCacheKind kind = {compare_scopes, g_atomic_rc_box_release};
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSnapshot) tip = meta_snapshot_load(branch, id, &failure);
    if (tip == NULL)
        return meta_forgive_loss(failure, NULL);
    g_autoptr(MetaSchema) newest = meta_schema_load_latest(branch, NULL);
    if (newest == NULL)
        return FALSE;
    g_autofree char *name =
        g_strdup_printf("%d %" G_GINT64_FORMAT " %s", branch->named, tip->schema_id, branch->name);
    g_autofree char *key = meta_hash_key(name, newest->stored->hash);
    gboolean *answer = meta_table_cached(branch->table, &kind, key,
                                         MAX(branch->table->config->refresh, MIN_ANSWER_LIFE), tip, NULL);
    gboolean is_same = answer != NULL && *answer;
    g_clear_pointer(&answer, g_atomic_rc_box_release);
    return is_same;
}

static gboolean bind_latest(FsNode *node, const char *stem, GError **error)
{
    gint64 id = 0;
    return fs_bind_branch(node, stem, error) &&
           meta_branch_latest_id(node->branch, META_SNAPSHOTS, &id, error) &&
           fs_bind_link(node,
                        id == META_ABSENT || reads_as_snapshot(node->branch, id) ? "snapshots/" : CURRENT "/",
                        id, "", error);
}

/* It is found at any time, and listed while `latest` leads there, so that the link holds in a copy. */
static gboolean list_current(const FsNode *parent, MetaNameSink *stems, GError **error G_GNUC_UNUSED)
{
    g_autoptr(FsNode) link = fs_node_bind_child(parent, fs_latest_rows, "latest", "latest", NULL);
    if (link != NULL && g_str_has_prefix(link->item, CURRENT))
        stems->add(stems, CURRENT);
    return TRUE;
}

static gboolean bind_current(FsNode *node, const char *stem, GError **error)
{
    node->is_current = TRUE;
    return (g_str_equal(stem, CURRENT) || fs_no_such_name(error)) && fs_bind_branch(node, stem, error);
}

static gboolean list_latest_id(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    gint64 id = 0;
    if (!meta_branch_latest_id(parent->branch, META_SNAPSHOTS, &id, error))
        return FALSE;
    if (id != META_ABSENT)
        fs_list_number(id, stems);
    return TRUE;
}

static const FsSpec current_rows[] = {
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .list = list_latest_id,
     .bind = fs_bind_snapshot_id,
     .children = fs_snapshot_rows},
    {0},
};

const FsSpec fs_latest_rows[] = {
    {.name = "latest", .kind = FS_LINK, .flags = FS_FIXED, .bind = bind_latest, .render = fs_render_link},
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .list = list_current,
     .bind = bind_current,
     .children = current_rows},
    {0},
};
