/* history/ and usage/, whose files each take a walk over the whole table. */
#include "fs/views/views.h"
#include "meta/audit/history.h"
#include "meta/audit/usage.h"

static const char history_readme[] =
    "Read history/FILE-NAME.json for any file name, such as one from a stack trace, without its directory.\n"
    "It has the commits that added, moved and removed the file, the snapshots and tags that still hold it,\n"
    "and whether it exists. historyComplete is false if commits that it would list may have expired.\n"
    "These files are not listed, since each reads every manifest of every branch.\n"
    "\n"
    "  cat history/data-1f0c-0.parquet.json\n"
    "  jq '.events[] | select(.action == \"removed\")' history/data-1f0c-0.parquet.json\n";

static const char usage_readme[] =
    "Read usage/all.jsonl to learn what holds the table's bytes: the latest snapshot, the older ones, each\n"
    "tag and branch, the changelogs, or nothing; and what is foreign to the table.\n"
    "exclusiveSize is what only that holder keeps.\n"
    "The file is not listed, since it reads every manifest and lists the whole table.\n"
    "\n"
    "  jq -r '[.holder, .name, .fileSize, .exclusiveSize] | @tsv' usage/all.jsonl\n";

/* Makes the file as new as the last commit. */
static void depend_on_roots(FsOutput *out, const MetaWalk *walk)
{
    for (guint i = 0; i < walk->roots->len; i++)
        fs_output_depends_on(out, CLAMP(meta_walk_root(walk, i)->time_millis, 0, G_MAXINT64 / 1000) * 1000);
}

static void write_event(GString *out, const MetaEvent *event)
{
    static const char *const actions[] = {
        [META_EVENT_ADDED] = "added", [META_EVENT_MOVED] = "moved", [META_EVENT_REMOVED] = "removed"};
    meta_out_open(out, NULL);
    meta_out_string(out, "action", actions[event->kind]);
    meta_out_string(out, "branch", event->commit->branch->name);
    meta_out_int(out, "snapshotId", event->commit->id);
    meta_out_string(out, "commitKind", event->commit->commit_kind);
    meta_out_string(out, "commitUser", event->commit->commit_user);
    meta_out_instant(out, "commitTime", event->commit->time_millis);
    meta_out_optional(out, "fromLevel", event->levels[META_DELETE]);
    meta_out_optional(out, "toLevel", event->levels[META_ADD]);
    meta_out_close(out);
}

static void write_unreadable(GString *out, const MetaWalk *walk)
{
    g_autoptr(GList) messages = NULL;
    for (guint i = 0; i < walk->faults->len; i++) {
        const MetaFault *fault = walk->faults->pdata[i];
        if (fault->hides && !meta_set_covers(walk->gone, fault->roots))
            messages = g_list_prepend(messages, fault->error->message);
    }
    messages = g_list_sort(messages, (GCompareFunc)strcmp);
    meta_out_open_array(out, "unreadable");
    for (const GList *message = messages; message != NULL; message = message->next)
        meta_out_string(out, NULL, message->data);
    meta_out_close_array(out);
}

static gboolean render_history(const FsNode *node, FsOutput *output, GError **error)
{
    g_auto(MetaHistory) history = {0};
    if (!meta_history_load(&history, node->table->meta, node->item, error))
        return FALSE;
    depend_on_roots(output, history.walk);
    GString *out = output->text;
    meta_out_open(out, NULL);
    meta_out_string(out, "fileName", node->item);
    meta_out_string(out, "kind", history.kind);
    g_ptr_array_add(history.paths, NULL);
    meta_out_strv(out, "paths", (const char *const *)history.paths->pdata);
    if (history.exists == META_EXISTS_UNKNOWN)
        meta_out_null(out, "exists");
    else
        meta_out_bool(out, "exists", history.exists == META_EXISTS);
    meta_out_open_array(out, "events");
    for (guint i = 0; i < history.events->len; i++)
        write_event(out, &g_array_index(history.events, MetaEvent, i));
    meta_out_close_array(out);
    meta_out_roots(out, "heldBy", history.walk, history.holders);
    meta_out_bool(out, "historyComplete", history.complete);
    write_unreadable(out, history.walk);
    meta_out_close(out);
    return TRUE;
}

static gpointer load_usage(gpointer user, gsize *cost, GError **error)
{
    g_auto(MetaUsage) usage = {0};
    if (!meta_usage_load(&usage, user, error))
        return NULL;
    FsOutput *lines = g_atomic_rc_box_new0(FsOutput);
    GString *out = lines->text = g_string_new(NULL);
    depend_on_roots(lines, usage.walk);
    for (guint i = 0; i < usage.holdings->len; i++) {
        const MetaHolding *holding = &g_array_index(usage.holdings, MetaHolding, i);
        meta_out_open(out, NULL);
        meta_out_string(out, "holder", holding->holder);
        meta_out_string(out, "name", holding->name);
        meta_out_string(out, "branch", holding->branch);
        meta_out_int(out, "fileCount", holding->file_count);
        meta_out_int(out, "fileSize", holding->file_size);
        meta_out_int(out, "exclusiveSize", holding->exclusive_size);
        meta_out_close_line(out);
    }
    *cost = out->allocated_len;
    return lines;
}

static void usage_clear(gpointer lines)
{
    g_string_free(((FsOutput *)lines)->text, TRUE);
}

static void usage_unref(gpointer lines)
{
    g_atomic_rc_box_release_full(lines, usage_clear);
}

/* Through the cache, so that readers take turns at a walk that holds a record for every file. */
static gboolean render_usage(const FsNode *node, FsOutput *out, GError **error)
{
    static const MetaCacheKind kind = {load_usage, usage_unref};
    MetaTable *table = node->table->meta;
    FsOutput *lines = meta_table_cached(table, &kind, "", table->config->refresh, table, error);
    if (lines == NULL)
        return FALSE;
    fs_output_depends_on(out, lines->mtime);
    gboolean ok = fs_output_write(out, meta_slice_of_text(lines->text), error);
    usage_unref(lines);
    return ok;
}

static gboolean bind_history(FsNode *node, const char *stem, GError **error G_GNUC_UNUSED)
{
    fs_node_set_item(node, stem);
    return TRUE;
}

static gboolean bind_usage(FsNode *node G_GNUC_UNUSED, const char *stem, GError **error)
{
    return g_str_equal(stem, "all") || fs_no_such_name(error);
}

static const FsSpec history_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = history_readme},
    {.suffix = ".json", .flags = FS_INDENT, .bind = bind_history, .render = render_history},
    {0},
};

static const FsSpec usage_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = usage_readme},
    {.suffix = ".jsonl", .bind = bind_usage, .render = render_usage},
    {0},
};

const FsSpec fs_audit_rows[] = {
    {.name = "history", .kind = FS_DIRECTORY, .children = history_rows},
    {.name = "usage", .kind = FS_DIRECTORY, .children = usage_rows},
    {0},
};
