#include "meta/check/tips.h"

#include "meta/rows/reader-schema.h"

struct MetaTips {
    const MetaBranch *branch;
    gint64 snapshot_id;
    gsize has_roots; /* for g_once_init_enter() */
    MetaRootSet roots;
    GMutex lock;   /* guards `files` during the walk */
    GArray *files; /* MetaBucketFile: all that the tips' manifests add */
    GArray *found; /* MetaTip */
};

static void tip_clear(gpointer data)
{
    MetaTip *tip = data;
    meta_schema_unref(tip->schema);
    g_ptr_array_unref(tip->files);
}

MetaTips *meta_tips_new(const MetaBranch *branch, gint64 snapshot_id)
{
    MetaTips *tips = g_new(MetaTips, 1);
    *tips = (MetaTips){.branch = branch,
                       .snapshot_id = snapshot_id,
                       .files = g_array_new(FALSE, FALSE, sizeof(MetaBucketFile)),
                       .found = g_array_new(FALSE, FALSE, sizeof(MetaTip))};
    g_array_set_clear_func(tips->found, tip_clear);
    g_mutex_init(&tips->lock);
    return tips;
}

void meta_tips_free(MetaTips *tips)
{
    g_array_unref(tips->found);
    g_array_unref(tips->files);
    g_mutex_clear(&tips->lock);
    g_free(tips);
}

MetaRootSet meta_find_tips(const MetaWalk *walk, const MetaBranch *branch, gint64 snapshot_id)
{
    MetaRootSet tips = META_NO_ROOTS;
    for (guint i = 0; i < walk->branches->len; i++) {
        const MetaWalkBranch *each = meta_walk_branch(walk, i);
        if (snapshot_id == META_ABSENT && !meta_set_is_empty(each->snapshots))
            meta_walk_add(walk, tips, meta_set_of(meta_set_last(each->snapshots)));
        else if (g_str_equal(each->branch->name, branch->name))
            META_SET_FOREACH (root, each->snapshots)
                if (meta_walk_root(walk, root)->id == snapshot_id)
                    return meta_set_of(root);
    }
    return tips;
}

static MetaRootSet roots_of(MetaTips *tips, const MetaWalk *walk)
{
    if (g_once_init_enter(&tips->has_roots)) {
        tips->roots = meta_find_tips(walk, tips->branch, tips->snapshot_id);
        g_once_init_leave(&tips->has_roots, TRUE);
    }
    return tips->roots;
}

void meta_tips_watch(MetaTips *tips, const MetaWalkEntry *at)
{
    const MetaEntry *entry = at->entry;
    gboolean has_keys = meta_row_arity(entry->min_key) > 0;
    if (entry->kind != META_ADD || entry->bucket < 0 || (!has_keys && entry->total_buckets <= 0) ||
        !meta_set_meets(at->manifest->data.set, roots_of(tips, at->walk)))
        return;
    const MetaLayout *layout = meta_resolver_layout(at->resolver, entry, NULL);
    MetaBucketFile file = {.identity = at->identity,
                           .partition = meta_hash(entry->partition).low,
                           .min_sequence = entry->min_sequence,
                           .max_sequence = entry->max_sequence,
                           .bucket = (gint32)entry->bucket,
                           .total_buckets = (gint32)entry->total_buckets,
                           .level = (gint32)entry->level,
                           .has_keys = has_keys,
                           .is_uncompacted = entry->level == 0 || entry->file_source == META_SOURCE_APPEND,
                           .predates_vectors = layout != NULL && !meta_schema_has_vectors(layout->schema)};
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&tips->lock);
    g_array_append_val(tips->files, file);
}

static int compare_buckets(const MetaBucketFile *a, const MetaBucketFile *b)
{
    return a->partition != b->partition ? META_ORDER(a->partition, b->partition)
                                        : META_ORDER(a->bucket, b->bucket);
}

static int compare_files(gconstpointer left, gconstpointer right)
{
    const MetaBucketFile *a = *(const MetaBucketFile *const *)left;
    const MetaBucketFile *b = *(const MetaBucketFile *const *)right;
    int order = compare_buckets(a, b);
    return order != 0 ? order : META_ORDER(a->min_sequence, b->min_sequence);
}

/* NULL if it cannot be read, which other rules report. */
static MetaSchema *load_schema(const MetaFindings *findings, guint32 index)
{
    const MetaRoot *root = meta_walk_root(findings->walk, index);
    MetaSchema *latest = meta_findings_schema(findings, index);
    if (latest == NULL || (root->newest && findings->walk->options.only_root == NULL))
        return latest != NULL ? g_atomic_rc_box_acquire(latest) : NULL;
    g_autoptr(MetaSnapshot) snapshot = meta_snapshot_load(root->branch, root->id, NULL);
    return snapshot != NULL ? meta_reader_schema_at(snapshot, latest, NULL) : NULL;
}

const GArray *meta_tips_find(MetaTips *tips, MetaFindings *findings)
{
    const MetaWalk *walk = findings->walk;
    MetaRootSet unknown = meta_set_or(walk->pool, walk->unread, walk->incomplete);
    MetaRootSet known = meta_set_minus(walk->pool, roots_of(tips, walk), unknown);
    META_SET_FOREACH (root, known) {
        MetaTip tip = {.findings = findings, .root = root, .schema = load_schema(findings, root)};
        if (tip.schema == NULL)
            continue;
        tip.files = g_ptr_array_new();
        for (guint i = 0; i < tips->files->len; i++) {
            MetaBucketFile *file = &g_array_index(tips->files, MetaBucketFile, i);
            if (meta_set_has(meta_walk_live(walk, file->identity), root))
                g_ptr_array_add(tip.files, file);
        }
        g_ptr_array_sort(tip.files, compare_files);
        g_array_append_val(tips->found, tip);
    }
    return tips->found;
}

static guint bucket_end(const MetaTip *tip, guint first)
{
    guint end = first;
    while (end < tip->files->len && compare_buckets(meta_tip_file(tip, first), meta_tip_file(tip, end)) == 0)
        end++;
    return end;
}

static MetaHash bucket_key(guint64 partition, gint64 bucket)
{
    const guint64 words[] = {partition, bucket};
    return meta_hash((MetaSlice){(const guint8 *)words, sizeof words});
}

static gboolean is_chosen(gpointer buckets, const MetaEntry *entry,
                          const MetaPartition *partition G_GNUC_UNUSED)
{
    return meta_hash_set_contains(buckets, bucket_key(meta_hash(entry->partition).low, entry->bucket));
}

gboolean meta_tip_plan(const MetaTip *tip, MetaBucketTest test, MetaReadPlan **plan, GError **error)
{
    const MetaRoot *root = meta_walk_root(tip->findings->walk, tip->root);
    *plan = NULL;
    g_auto(MetaHashSet) buckets = {0};
    for (guint first = 0, end = 0; test != NULL && first < tip->files->len; first = end) {
        const MetaBucketFile *file = meta_tip_file(tip, first);
        end = bucket_end(tip, first);
        if (test(tip, first, end))
            meta_hash_set_add(&buckets, bucket_key(file->partition, file->bucket));
    }
    if (test != NULL && buckets.count == 0)
        return TRUE;
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSnapshot) snapshot = meta_snapshot_load(root->branch, root->id, &failure);
    if (snapshot != NULL && !meta_hash_equal(snapshot->stored->hash, root->version))
        return meta_fail(error, EAGAIN, "%s changed while it was checked", root->path);
    if (snapshot != NULL)
        *plan = meta_read_plan_some(&(MetaScan){.snapshot = snapshot, .schema = tip->schema},
                                    test != NULL ? is_chosen : NULL, &buckets, &failure);
    if (*plan != NULL)
        return TRUE;
    const char *path = meta_error_file(failure) != NULL ? meta_error_file(failure) : root->path;
    return meta_findings_absorb(tip->findings, path, "file", failure, meta_set_of(tip->root), error);
}

static MetaRootSet holders_of(const MetaWalk *walk, const MetaDataFile *file)
{
    g_autofree char *path = meta_data_file_path(file);
    const MetaHeld *held =
        meta_walk_find(walk, &(MetaNamedFile){META_FILE_DATA, path, file->external_path, file->file_size});
    return held != NULL ? meta_set_minus(walk->pool, held->holders, walk->changelogs) : META_NO_ROOTS;
}

MetaRootSet meta_tip_holders(const MetaTip *tip, const MetaDataFile *file, const MetaDataFile *other)
{
    const MetaWalk *walk = tip->findings->walk;
    MetaRootSet roots = meta_walk_find_branch(walk, meta_walk_root(walk, tip->root)->branch->name)->roots;
    roots = meta_set_and(walk->pool, roots, holders_of(walk, file));
    if (other != NULL)
        roots = meta_set_and(walk->pool, roots, holders_of(walk, other));
    return meta_set_or(walk->pool, roots, meta_set_of(tip->root));
}
