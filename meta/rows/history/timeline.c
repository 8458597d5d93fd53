/*
 * A step reads the manifests that only one of its two snapshots lists. Mostly those are the commit's delta.
 * But a delta does not always tell all: a fast-forward splices two histories, and some procedures replace the
 * base list.
 */
#include "meta/rows/history/timeline.h"

#include "meta/base/packed-map.h"
#include "meta/files/pruner.h"
#include "meta/manifest/scan.h"

/* In place of a file's number. */
#define NOT_LOADED 0
#define LEFT_OUT G_MAXUINT32

/* The entries of the current manifests that share an identity. */
typedef struct {
    MetaHash identity;
    gint32 counts[META_DELETE + 1];
    gint32 level;
    guint32 file; /* its order plus one */
} Tally;

/* A file has one identity for each level that it has been at. */
typedef struct {
    MetaHash place;
    guint32 file;
} KnownFile;

typedef struct {
    MetaTimeline *timeline;
    MetaReadRules rules;
    MetaPruner *required;
    MetaPruner *wanted;
    MetaPackedMap tallies;
    MetaPackedMap known_files;
    gint64 total_buckets;
    GHashTable *levels; /* of the live files, by order */

    guint32 step;
    MetaManifests manifests;
    const char *index_manifest;
    MetaDeletions *deletions; /* in that one; NULL if no vector counts */

    gint32 weight;   /* of the manifests that are being counted */
    GArray *touched; /* guint32: the tallies that this step has counted in */
} Walk;

static void walk_clear(Walk *walk)
{
    meta_read_rules_clear(&walk->rules);
    g_clear_pointer(&walk->required, meta_pruner_free);
    g_clear_pointer(&walk->wanted, meta_pruner_free);
    meta_packed_map_clear(&walk->tallies);
    meta_packed_map_clear(&walk->known_files);
    g_hash_table_unref(walk->levels);
    meta_manifests_clear(&walk->manifests);
    g_clear_pointer(&walk->deletions, meta_deletions_unref);
    g_array_unref(walk->touched);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static gboolean is_live(const Tally *tally)
{
    return tally->counts[META_ADD] > 0 && tally->counts[META_DELETE] == 0;
}

static const Tally *touched_tally(const Walk *walk, guint index)
{
    return meta_packed_map_at(&walk->tallies, Tally, g_array_index(walk->touched, guint32, index));
}

static gboolean count_entry(gpointer user, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    Walk *walk = user;
    guint32 index = 0;
    Tally *tally = meta_packed_map_get(&walk->tallies, meta_entry_identity(entry), &index);
    tally->counts[entry->kind] += walk->weight;
    tally->level = (gint32)entry->level;
    g_array_append_val(walk->touched, index);
    return TRUE;
}

static gboolean load_file(Walk *walk, const MetaEntry *entry, guint32 *file, GError **error)
{
    MetaTimeline *timeline = walk->timeline;
    MetaResolver *resolver = timeline->files->resolver;
    gboolean is_needed = TRUE;
    gboolean may_match = TRUE;
    *file = LEFT_OUT;
    if (walk->required != NULL &&
        !meta_pruner_test_records(walk->required, resolver, entry, &is_needed, error))
        return FALSE;
    if (!is_needed)
        return TRUE;
    if ((walk->wanted != NULL &&
         !meta_pruner_test_records(walk->wanted, resolver, entry, &may_match, error)) ||
        !meta_file_set_add(timeline->files, entry, error))
        return FALSE;
    MetaFileLife life = {g_array_new(FALSE, FALSE, sizeof(MetaDepthChange)),
                         g_array_new(FALSE, FALSE, sizeof(MetaVectorChange)), may_match};
    g_array_append_val(timeline->lives, life);
    *file = timeline->lives->len;
    walk->total_buckets = walk->total_buckets == META_ABSENT ? entry->total_buckets : walk->total_buckets;
    timeline->keys_keep_buckets &= entry->total_buckets > 0 && entry->total_buckets == walk->total_buckets;
    return TRUE;
}

static gboolean load_if_new(gpointer user, const MetaEntry *entry, GError **error)
{
    Walk *walk = user;
    Tally *tally = meta_packed_map_get(&walk->tallies, meta_entry_identity(entry), NULL);
    if (!is_live(tally) || tally->file != NOT_LOADED)
        return TRUE;
    MetaHash place = meta_hash_extend(meta_hash(entry->partition), entry->file_name);
    place.high ^= (guint64)entry->bucket;
    KnownFile *known =
        meta_packed_map_get(&walk->known_files, meta_hash_extend(place, entry->external_path), NULL);
    if (known->file == NOT_LOADED && !load_file(walk, entry, &known->file, error))
        return FALSE;
    tally->file = known->file;
    return TRUE;
}

static gboolean scan(Walk *walk, const GPtrArray *refs, MetaEntryFunc visit, GError **error)
{
    return meta_manifests_scan(walk->timeline->branch->table, refs, &(MetaVisitor){.visit = visit}, walk,
                               error);
}

/* Only a live file is looked at: the others' index files and even their schemas' partitions may be gone. */
static gboolean load_new_files(Walk *walk, const GPtrArray *refs, GError **error)
{
    for (guint i = 0; i < walk->touched->len; i++)
        if (is_live(touched_tally(walk, i)) && touched_tally(walk, i)->file == NOT_LOADED)
            return scan(walk, refs, load_if_new, error);
    return TRUE;
}

/* The manifests of `refs` that are not among `others`, each once. */
static GPtrArray *subtract(const GPtrArray *refs, const GPtrArray *others)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; others != NULL && i < others->len; i++)
        g_hash_table_add(names, (gpointer)((const MetaManifestRef *)others->pdata[i])->name);
    GPtrArray *rest = g_ptr_array_new();
    for (guint i = 0; refs != NULL && i < refs->len; i++)
        if (g_hash_table_add(names, (gpointer)((const MetaManifestRef *)refs->pdata[i])->name))
            g_ptr_array_add(rest, refs->pdata[i]);
    return rest;
}

static gboolean follow_manifests(Walk *walk, const MetaSnapshot *snapshot, GError **error)
{
    g_auto(MetaManifests) previous = walk->manifests;
    if (!meta_manifests_load(&walk->manifests, snapshot, error))
        return FALSE;
    g_autoptr(GPtrArray) gone = subtract(previous.refs, walk->manifests.refs);
    g_autoptr(GPtrArray) come = subtract(walk->manifests.refs, previous.refs);
    g_array_set_size(walk->touched, 0);
    walk->weight = -1;
    if (!scan(walk, gone, count_entry, error))
        return FALSE;
    walk->weight = 1;
    /* Going back in time, a file comes back because its DELETE goes. Then its ADD is in an old manifest. */
    return scan(walk, come, count_entry, error) && load_new_files(walk, come, error) &&
           load_new_files(walk, walk->manifests.refs, error);
}

/* Sets `*differ` if files that the step has not touched may have other vectors. */
static gboolean follow_vectors(Walk *walk, const MetaSnapshot *snapshot, gboolean *differ, GError **error)
{
    *differ = walk->rules.deletion_vectors && g_strcmp0(walk->index_manifest, snapshot->index_manifest) != 0;
    if (!*differ)
        return TRUE;
    g_clear_pointer(&walk->deletions, meta_deletions_unref);
    walk->index_manifest = snapshot->index_manifest;
    walk->deletions = meta_deletions_load(snapshot, walk->timeline->files->schema, error);
    return walk->deletions != NULL;
}

static void record_vector(Walk *walk, const MetaDataFile *file, GArray *vectors)
{
    const MetaDeletionRef none = {0};
    const MetaDeletionRef *old =
        vectors->len > 0 ? &g_array_index(vectors, MetaVectorChange, vectors->len - 1).ref : &none;
    const MetaDeletionRef *ref = walk->deletions != NULL ? meta_deletions_find(walk->deletions, file) : NULL;
    MetaVectorChange change = {walk->step, ref != NULL ? *ref : none};
    if (g_strcmp0(change.ref.path, old->path) == 0 && change.ref.offset == old->offset)
        return;
    GStringChunk *strings = walk->timeline->files->strings;
    if (change.ref.path != NULL)
        change.ref.path = g_string_chunk_insert_const(strings, change.ref.path);
    if (change.ref.external_path != NULL)
        change.ref.external_path = g_string_chunk_insert_const(strings, change.ref.external_path);
    g_array_append_val(vectors, change);
}

static void record_file(Walk *walk, guint order)
{
    MetaTimeline *timeline = walk->timeline;
    const MetaDataFile *file = &g_array_index(timeline->files->files, MetaDataFile, order);
    const MetaFileLife *life = meta_timeline_life(timeline, file);
    gpointer found = NULL;
    gboolean is_seen = g_hash_table_lookup_extended(walk->levels, GUINT_TO_POINTER(order), NULL, &found);
    gint32 level = GPOINTER_TO_INT(found);
    is_seen = is_seen && meta_read_rules_see(&walk->rules, file->bucket, level);
    MetaDepthChange change = {walk->step, !is_seen ? META_UNSEEN : walk->rules.looks_up ? MAX(level, 0) : 0};
    GArray *depths = life->depths;
    if (change.depth !=
        (depths->len > 0 ? g_array_index(depths, MetaDepthChange, depths->len - 1).depth : META_UNSEEN))
        g_array_append_val(depths, change);
    if (is_seen)
        record_vector(walk, file, life->vectors);
}

static gboolean has_file(const Tally *tally)
{
    return tally->file != NOT_LOADED && tally->file != LEFT_OUT;
}

static void record_step(Walk *walk, gboolean vectors_differ)
{
    /* A file that moves up is deleted at one level and added at another. */
    for (guint i = 0; i < walk->touched->len; i++) {
        const Tally *tally = touched_tally(walk, i);
        gpointer order = GUINT_TO_POINTER(tally->file - 1);
        if (has_file(tally) && is_live(tally))
            g_hash_table_insert(walk->levels, order, GINT_TO_POINTER(tally->level));
        else if (has_file(tally) && g_hash_table_lookup(walk->levels, order) == GINT_TO_POINTER(tally->level))
            g_hash_table_remove(walk->levels, order);
    }
    for (guint i = 0; i < walk->touched->len; i++)
        if (has_file(touched_tally(walk, i)))
            record_file(walk, touched_tally(walk, i)->file - 1);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, walk->levels);
    for (gpointer order = NULL; vectors_differ && g_hash_table_iter_next(&iter, &order, NULL);)
        record_file(walk, GPOINTER_TO_UINT(order));
}

static void life_clear(gpointer life)
{
    g_array_unref(((MetaFileLife *)life)->depths);
    g_array_unref(((MetaFileLife *)life)->vectors);
}

MetaTimeline *meta_timeline_load(MetaBranch *branch, const GPtrArray *snapshots, MetaSchema *schema,
                                 const MetaCondition *required, const MetaCondition *wanted, GError **error)
{
    g_autoptr(MetaTimeline) timeline = g_new(MetaTimeline, 1);
    *timeline = (MetaTimeline){branch, meta_file_set_new(branch, schema),
                               g_array_new(FALSE, FALSE, sizeof(MetaFileLife)), TRUE};
    g_array_set_clear_func(timeline->lives, life_clear);
    g_auto(Walk) walk = {.timeline = timeline,
                         .required = required != NULL ? meta_pruner_new(required, branch, schema) : NULL,
                         .wanted = wanted != NULL ? meta_pruner_new(wanted, branch, schema) : NULL,
                         .total_buckets = META_ABSENT,
                         .levels = g_hash_table_new(NULL, NULL),
                         .touched = g_array_new(FALSE, FALSE, sizeof(guint32))};
    meta_read_rules_init(&walk.rules, schema);
    meta_packed_map_init(&walk.tallies, sizeof(Tally));
    meta_packed_map_init(&walk.known_files, sizeof(KnownFile));
    for (walk.step = snapshots->pdata[0] == NULL; walk.step < snapshots->len; walk.step++) {
        const MetaSnapshot *snapshot = snapshots->pdata[walk.step];
        gboolean vectors_differ = FALSE;
        if (!meta_keep_going(error) || !follow_manifests(&walk, snapshot, error) ||
            !follow_vectors(&walk, snapshot, &vectors_differ, error))
            return NULL;
        record_step(&walk, vectors_differ);
    }
    return g_steal_pointer(&timeline);
}

void meta_timeline_free(MetaTimeline *timeline)
{
    meta_file_set_unref(timeline->files);
    g_array_unref(timeline->lives);
    g_free(timeline);
}
