/* A branch at a glance: table.json, and a line for each snapshot, tag and consumer. */
#include "fs/views/items.h"
#include "fs/views/views.h"
#include "meta/base/calendar.h"

static void out_field_names(GString *out, const char *key, const GPtrArray *fields)
{
    meta_out_open_array(out, key);
    for (guint i = 0; i < fields->len; i++)
        meta_out_raw(out, NULL, ((const MetaField *)fields->pdata[i])->quoted_name);
    meta_out_close_array(out);
}

void fs_write_schema_keys(GString *text, const MetaSchema *schema)
{
    meta_out_int(text, "schemaId", schema->id);
    out_field_names(text, "partitionKeys", schema->partition_keys);
    out_field_names(text, "primaryKeys", schema->primary_keys);
}

static gboolean out_hint(FsOutput *out, MetaBranch *branch, const char *key, const char *hint, GError **error)
{
    gint64 id = 0;
    gint64 mtime = 0;
    if (!meta_branch_hint(branch, META_SNAPSHOTS, hint, &id, &mtime, error))
        return FALSE;
    meta_out_optional(out->text, key, id);
    fs_output_depends_on(out, mtime);
    return TRUE;
}

/* Only a directory's time shows that a file in it was deleted. An object store has no directories. */
static void depend_on_directory(FsOutput *out, MetaBranch *branch, MetaSeries series)
{
    MetaStat stat;
    g_autofree char *path = meta_branch_directory(branch, series);
    if (branch->table->storage->has_directories && meta_table_stat(branch->table, path, &stat, NULL))
        fs_output_depends_on(out, stat.mtime);
}

gboolean fs_render_table(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaSchema) schema = meta_schema_load_latest(node->branch, error);
    g_autoptr(MetaIds) ids = schema != NULL ? meta_branch_ids(node->branch, META_SNAPSHOTS, error) : NULL;
    g_autoptr(MetaBranch) at_root = ids != NULL ? meta_branch_open(node->table->meta, NULL, error) : NULL;
    if (at_root == NULL)
        return FALSE;
    fs_output_depends_on(out, schema->stored->stat.mtime);
    depend_on_directory(out, node->branch, META_SNAPSHOTS);

    GString *text = out->text;
    meta_out_open(text, NULL);
    meta_out_string(text, "location", node->table->meta->storage->location);
    meta_out_string(text, "branch", node->branch->name);
    meta_out_string(text, "defaultBranch", at_root->name);
    fs_write_schema_keys(text, schema);
    meta_out_json(text, "options", schema->options);
    meta_out_optional(text, "earliestSnapshotId", ids->count > 0 ? ids->ids[0] : META_ABSENT);
    meta_out_optional(text, "latestSnapshotId", ids->count > 0 ? ids->ids[ids->count - 1] : META_ABSENT);
    meta_out_open(text, "hints");
    if (!out_hint(out, node->branch, "earliest", "EARLIEST", error) ||
        !out_hint(out, node->branch, "latest", "LATEST", error))
        return FALSE;
    meta_out_close(text);
    meta_out_close(text);
    return TRUE;
}

typedef struct {
    MetaBranch *branch;
    const MetaIds *ids;
    const MetaNames *names;
    gint64 latest_id;
} Listing;

static gboolean render_listing(const Listing *listing, FsItemFunc write, MetaSeries series, FsOutput *out,
                               GError **error)
{
    depend_on_directory(out, listing->branch, series);
    return fs_render_items(meta_storage_parallelism(listing->branch->table->storage),
                           listing->ids != NULL ? listing->ids->count : listing->names->names->len, write,
                           listing, out, error);
}

static void out_snapshot_members(FsItem *line, const MetaSnapshot *snapshot)
{
    meta_out_members(line->text, snapshot->json);
    meta_out_instant(line->text, "commitTime", snapshot->time_millis);
    line->mtime = snapshot->stored->stat.mtime;
}

static gboolean write_snapshot(gconstpointer user, gsize index, FsItem *line, GError **error)
{
    const Listing *listing = user;
    g_autoptr(MetaSnapshot) snapshot = meta_snapshot_load(listing->branch, listing->ids->ids[index], error);
    if (snapshot != NULL)
        out_snapshot_members(line, snapshot);
    else
        meta_out_int(line->text, "id", listing->ids->ids[index]);
    return snapshot != NULL;
}

gboolean fs_render_snapshots(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaIds) ids = meta_branch_ids(node->branch, META_SNAPSHOTS, error);
    return ids != NULL && render_listing(&(Listing){.branch = node->branch, .ids = ids}, write_snapshot,
                                         META_SNAPSHOTS, out, error);
}

/* tagCreateTime is [year, month, day, hour, minute, second, nanos] in local time, less trailing zeros. */
static void out_create_time(GString *out, const MetaJson *stored)
{
    static const gint64 limits[] = {9999, 12, 31, 23, 59, 59, 999999999};
    gint64 parts[G_N_ELEMENTS(limits)] = {0};
    gsize count = 0;
    META_JSON_FOREACH (part, meta_json_is(stored, META_JSON_ARRAY) ? stored : NULL) {
        if (count == G_N_ELEMENTS(limits) || !meta_json_as_int(part, &parts[count]) || parts[count] < 0 ||
            parts[count] > limits[count]) {
            count = 0;
            break;
        }
        count++;
    }
    gint64 millis = META_ABSENT;
    if (count >= 3)
        millis = meta_date_to_days((MetaDate){parts[0], (int)parts[1], (int)parts[2]}) * META_MILLIS_PER_DAY +
                 ((parts[3] * 60 + parts[4]) * 60 + parts[5]) * 1000 + parts[6] / 1000000;
    meta_out_wall_clock(out, "createTime", millis);
}

static gboolean write_tag(gconstpointer user, gsize index, FsItem *line, GError **error)
{
    const Listing *listing = user;
    const char *name = listing->names->names->pdata[index];
    g_autoptr(MetaSnapshot) tag = meta_snapshot_load_named(listing->branch, META_TAGS, name, error);
    meta_out_string(line->text, "name", name);
    if (tag == NULL)
        return FALSE;
    meta_out_int(line->text, "snapshotId", tag->id);
    out_create_time(line->text, meta_json_get(tag->json, "tagCreateTime"));
    out_snapshot_members(line, tag);
    return TRUE;
}

gboolean fs_render_tags(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaNames) names = meta_branch_names(node->branch, META_TAGS, error);
    return names != NULL && render_listing(&(Listing){.branch = node->branch, .names = names}, write_tag,
                                           META_TAGS, out, error);
}

static gboolean write_consumer(gconstpointer user, gsize index, FsItem *line, GError **error)
{
    const Listing *listing = user;
    const char *name = listing->names->names->pdata[index];
    gint64 next = 0;
    meta_out_string(line->text, "id", name);
    if (!meta_consumer_load(listing->branch, name, &next, &line->mtime, error))
        return FALSE;
    meta_out_int(line->text, "nextSnapshot", next);
    meta_out_int(line->text, "lag",
                 listing->latest_id >= MAX(next, 1) ? listing->latest_id - MAX(next, 1) + 1 : 0);
    meta_out_instant(line->text, "updatedAt", line->mtime / 1000);
    return TRUE;
}

gboolean fs_render_consumers(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaNames) names = meta_branch_names(node->branch, META_CONSUMERS, error);
    Listing listing = {.branch = node->branch, .names = names};
    depend_on_directory(out, node->branch, META_SNAPSHOTS);
    return names != NULL && meta_branch_latest_id(node->branch, META_SNAPSHOTS, &listing.latest_id, error) &&
           render_listing(&listing, write_consumer, META_CONSUMERS, out, error);
}
