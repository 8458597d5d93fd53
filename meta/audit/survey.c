#include "meta/audit/survey.h"

#include "meta/audit/listing.h"
#include "meta/base/name.h"
#include "meta/base/parallel.h"

#define MAX_ATTEMPTS 10
#define IDLE_PATIENCE (2 * G_TIME_SPAN_SECOND)
#define BUSY_PATIENCE (10 * G_TIME_SPAN_SECOND)
/* A table with a commit this recent has a writer, which expires snapshots after each one. */
#define BUSY_AGE G_TIME_SPAN_MINUTE

/* What Paimon keeps for itself, whether or not a root names it. `metadata/` is for Iceberg readers. */
static const char bookkeeping_pattern[] = "^(branch/branch-.+/)?("
                                          "(snapshot|changelog)/(EARLIEST|LATEST)|"
                                          "(schema/schema|snapshot/snapshot|changelog/changelog)-[0-9]+|"
                                          "(tag/tag|consumer/consumer|service/service)-.*|"
                                          "metadata/.*)$|(^|/)_SUCCESS$";

typedef struct {
    MetaWalk *walk;
    MetaStoredFunc visit;
    gpointer user;
    GRegex *bookkeeping;
} Survey;

static MetaStoredKind classify(const Survey *survey, const char *path, const MetaHeld *held)
{
    if (held != NULL && !meta_set_is_empty(held->holders))
        return META_STORED_HELD;
    if (g_regex_match(survey->bookkeeping, path, 0, NULL))
        return META_STORED_BOOKKEEPING;
    return held != NULL && held->listed_first ? META_STORED_ORPHAN : META_STORED_NEW;
}

static void survey_directory(gpointer user, const char *directory, const GPtrArray *entries)
{
    const Survey *survey = user;
    gint64 found = 0;
    for (guint i = 0; i < entries->len; i++) {
        const MetaDirEntry *entry = entries->pdata[i];
        if (entry->stat.is_directory)
            continue;
        g_autofree char *path = meta_path_join(directory, entry->name);
        MetaHeld *held = meta_ledger_find(&survey->walk->held, meta_hash(meta_slice_of_string(path)));
        found += held != NULL;
        if (held != NULL && !held->outside && !held->disputed)
            held->sound = entry->stat.size > 0 && (held->size == 0 || held->size == entry->stat.size);
        if (survey->visit != NULL)
            survey->visit(survey->user, &(MetaStoredFile){classify(survey, path, held), path, &entry->stat,
                                                          held != NULL ? held->holders : META_NO_ROOTS});
    }
    survey->walk->options.progress->done += found;
}

gboolean meta_walk_survey(MetaWalk *walk, MetaStoredFunc visit, gpointer user, GError **error)
{
    g_autoptr(GRegex) bookkeeping = g_regex_new(bookkeeping_pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    meta_progress_begin(walk->options.progress, meta_ledger_count(&walk->held), "files");
    return meta_listing_run(walk->table->storage,
                            &(MetaListing){survey_directory, META_LIST_STATS, visit == NULL},
                            &(Survey){walk, visit, user, bookkeeping}, error);
}

GTimeSpan meta_walk_patience(const MetaWalk *walk)
{
    gint64 busy_since = (g_get_real_time() - BUSY_AGE) / G_TIME_SPAN_MILLISECOND;
    for (guint i = 0; i < walk->roots->len; i++)
        if (meta_walk_root(walk, i)->time_millis > busy_since)
            return BUSY_PATIENCE;
    return IDLE_PATIENCE;
}

gboolean meta_walk_pause(const MetaWalk *walk, GError **error)
{
    g_usleep((walk->table->storage->remote ? 500 : 50) * G_TIME_SPAN_MILLISECOND);
    return meta_walk_keep_going(walk, error);
}

typedef struct {
    MetaWalk *walk;
    GHashTable *listed; /* MetaRoot by path, from the listing in hand */
    MetaRootSet watched;
    gboolean first_look;
} Watch;

static gboolean has_changed(const Watch *watch, const MetaRoot *root)
{
    if (!g_hash_table_contains(watch->listed, root->path))
        return TRUE;
    if (root->name == NULL || (root->failure == NULL && !watch->first_look))
        return FALSE;
    /* A rollback reuses ids, and tags and changelogs are written in place. */
    g_autoptr(MetaSnapshot) now = meta_snapshot_load_named(root->branch, root->series, root->name, NULL);
    return now != NULL && (root->failure != NULL || !meta_hash_equal(now->stored->hash, root->version));
}

static gboolean look_at_root(gsize index, gpointer user, GError **error G_GNUC_UNUSED)
{
    const Watch *watch = user;
    MetaWalk *walk = watch->walk;
    if (meta_set_has(watch->watched, index) && has_changed(watch, meta_walk_root(walk, index))) {
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&walk->lock);
        walk->gone = meta_set_or(walk->pool, walk->gone, meta_set_of(index));
    }
    return TRUE;
}

/* Updates `gone`, and sets `*lasting` to the watched roots whose files expiry does not touch. */
static gboolean look_again(Watch *watch, MetaRootSet *lasting, GError **error)
{
    MetaWalk *walk = watch->walk;
    g_autoptr(GPtrArray) roots = meta_roots_list(walk->table, error);
    g_autoptr(GHashTable) listed = watch->listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; roots != NULL && i < roots->len; i++)
        g_hash_table_insert(listed, ((MetaRoot *)roots->pdata[i])->path, roots->pdata[i]);
    meta_cache_expire(walk->config.cache);
    if (roots == NULL || !meta_parallel_for(walk->roots->len, meta_storage_parallelism(walk->table->storage),
                                            look_at_root, watch, error))
        return FALSE;

    MetaGather gather = {0};
    META_SET_FOREACH (index, watch->watched) {
        const MetaRoot *root = meta_walk_root(walk, index);
        const MetaRoot *now = g_hash_table_lookup(listed, root->path);
        if (meta_set_has(walk->gone, index) && root->newest)
            return meta_fail(error, EAGAIN, "snapshots expire faster than they can be read: %s did",
                             root->path);
        if (!meta_set_has(walk->gone, index) &&
            (now->newest || root->name == NULL || (root->series == META_TAGS && root->failure == NULL)))
            meta_gather_add(walk->pool, &gather, index);
    }
    *lasting = meta_gather_end(walk->pool, &gather);
    watch->watched = meta_set_minus(walk->pool, watch->watched, walk->gone);
    watch->first_look = FALSE;
    return TRUE;
}

static gboolean any_may_pass(const MetaWalk *walk, const GArray *broken, MetaRootSet lasting)
{
    for (guint i = 0; i < broken->len; i++) {
        MetaRootSet roots = g_array_index(broken, MetaRootSet, i);
        if (!meta_set_covers(walk->gone, roots) && !meta_set_meets(lasting, roots))
            return TRUE;
    }
    return FALSE;
}

gboolean meta_walk_outwait(MetaWalk *walk, const GArray *broken, gint64 deadline, GError **error)
{
    Watch watch = {.walk = walk, .first_look = TRUE};
    for (guint i = 0; i < broken->len; i++)
        watch.watched = meta_set_or(walk->pool, watch.watched, g_array_index(broken, MetaRootSet, i));
    watch.watched = meta_set_minus(walk->pool, watch.watched, walk->gone);
    while (!meta_set_is_empty(watch.watched)) {
        MetaRootSet lasting;
        if (!look_again(&watch, &lasting, error))
            return FALSE;
        if (!any_may_pass(walk, broken, lasting) || g_get_monotonic_time() >= deadline)
            break;
        if (!meta_walk_pause(walk, error))
            return FALSE;
    }
    return meta_walk_keep_going(walk, error);
}

gboolean meta_walk_outwait_faults(MetaWalk *walk, gint64 deadline, GError **error)
{
    g_autoptr(GArray) broken = g_array_new(FALSE, FALSE, sizeof(MetaRootSet));
    for (guint i = 0; i < walk->faults->len; i++)
        if (((MetaFault *)walk->faults->pdata[i])->hides)
            g_array_append_val(broken, ((MetaFault *)walk->faults->pdata[i])->roots);
    return meta_walk_outwait(walk, broken, deadline, error);
}

gboolean meta_walk_repeat(gboolean (*attempt)(gpointer user, GError **error), gpointer user, GError **error)
{
    for (int attempts = 1;; attempts++) {
        g_autoptr(GError) failure = NULL;
        if (attempt(user, &failure))
            return TRUE;
        if (!g_error_matches(failure, META_ERROR, EAGAIN) || attempts == MAX_ATTEMPTS) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
}
