#include "meta/audit/survey.h"

#include "meta/audit/own-files.h"
#include "meta/base/name.h"
#include "meta/base/parallel.h"
#include "meta/storage/listing.h"

#define MAX_ATTEMPTS 10
#define IDLE_PATIENCE (2 * G_TIME_SPAN_SECOND)
#define BUSY_PATIENCE (10 * G_TIME_SPAN_SECOND)
/* A table with a commit this recent has a writer, which expires snapshots after each one. */
#define BUSY_AGE G_TIME_SPAN_MINUTE

typedef struct {
    MetaWalk *walk;
    MetaStoredFunc visit;
    gpointer user;
    MetaOwnFiles *own;        /* NULL without `visit` */
    GHashTable *other_tables; /* their directories */
    GPtrArray *by_name;       /* the MetaHeld that some root holds; filled when first needed */
} Survey;

static gboolean is_held(const MetaHeld *held)
{
    return held != NULL && !meta_set_is_empty(held->holders);
}

static int compare_names(const void *a, const void *b)
{
    return META_ORDER((*(const MetaHeld *const *)a)->key.high, (*(const MetaHeld *const *)b)->key.high);
}

/* A held file with the same name. */
static const MetaHeld *find_namesake(Survey *survey, MetaHash key)
{
    const MetaPackedMap *all = &survey->walk->held;
    if (survey->by_name == NULL) {
        survey->by_name = g_ptr_array_sized_new(meta_packed_map_count(all) + 1);
        for (guint i = 0; i < meta_packed_map_count(all); i++)
            if (is_held(meta_packed_map_at(all, MetaHeld, i)))
                g_ptr_array_add(survey->by_name, meta_packed_map_at(all, MetaHeld, i));
        g_ptr_array_sort(survey->by_name, compare_names);
    }
    const MetaHeld *wanted = &(MetaHeld){.key = key};
    const MetaHeld *const *found =
        bsearch(&wanted, survey->by_name->pdata, survey->by_name->len, sizeof(gpointer), compare_names);
    return found != NULL ? *found : NULL;
}

static MetaHash stray_key(const char *path)
{
    return meta_hash(meta_slice_of_string(meta_path_name(path)));
}

static void note_stray(MetaWalk *walk, const char *directory, const char *name)
{
    MetaStray *stray = meta_packed_map_get(&walk->strays, stray_key(name), NULL);
    if (stray->directory == NULL || strcmp(directory, stray->directory) < 0)
        stray->directory = g_string_chunk_insert_const(walk->strings, directory);
}

char *meta_walk_find_stray(const MetaWalk *walk, const char *path)
{
    const MetaStray *stray = meta_packed_map_find(&walk->strays, stray_key(path));
    return stray != NULL ? meta_path_join(stray->directory, meta_path_name(path)) : NULL;
}

/* Whether `entry` shows that `directory` is a table, though not this one or a branch of it. */
static gboolean marks_other_table(const char *directory, const MetaDirEntry *entry)
{
    return *directory != '\0' && !g_str_has_prefix(directory, "branch/branch-") &&
           (g_str_equal(entry->name, meta_series_name(META_SCHEMAS)) ||
            g_str_equal(entry->name, meta_series_name(META_SNAPSHOTS)));
}

static gboolean is_in_other_table(const Survey *survey, const char *directory)
{
    g_autofree char *above = g_strdup(directory);
    for (char *end = above + strlen(above); end != NULL; end = strrchr(above, '/')) {
        *end = '\0';
        if (g_hash_table_contains(survey->other_tables, above))
            return TRUE;
    }
    return FALSE;
}

/* A directory, as its files are surveyed. */
typedef struct {
    const char *path;
    gboolean in_other_table;
} Directory;

/*
 * A file that no root holds by its path may still be the live one: its directory was renamed, or a link or a
 * URI leads there. So, as in Java's own cleaning, a held name is never an orphan.
 */
static void classify(Survey *survey, const Directory *directory, const MetaHeld *held, MetaStoredFile *file)
{
    MetaPathKind kind = meta_own_files_classify(survey->own, file->path);
    if (kind == META_PATH_PAIMONFS || (kind == META_PATH_BOOKKEEPING && !directory->in_other_table)) {
        file->kind = kind == META_PATH_PAIMONFS ? META_STORED_PAIMONFS : META_STORED_BOOKKEEPING;
        return;
    }
    file->kind = META_STORED_FOREIGN;
    if (directory->in_other_table)
        return;
    const MetaHeld *namesake = find_namesake(survey, meta_walk_path_key(file->path));
    if (namesake != NULL && (kind == META_PATH_PAIMON || !namesake->listed_first ||
                             meta_own_files_is_bucket(survey->own, directory->path))) {
        file->kind = META_STORED_HELD;
        file->holders = namesake->holders;
    } else if (held == NULL || !held->listed_first) {
        file->kind = META_STORED_NEW;
    } else if (kind == META_PATH_PAIMON) {
        file->kind = META_STORED_ORPHAN;
    }
}

/* Returns whether the walk knows of it. */
static gboolean survey_file(Survey *survey, const Directory *directory, const MetaDirEntry *entry)
{
    g_autofree char *path = meta_path_join(directory->path, entry->name);
    MetaHash key = meta_walk_path_key(path);
    MetaHeld *held = meta_packed_map_find(&survey->walk->held, key);
    if (held != NULL) {
        held->listed = TRUE;
        held->sound = !held->outside && !held->size_in_doubt && entry->stat.size > 0 &&
                      (held->size == 0 || held->size == entry->stat.size);
    }
    if ((held == NULL || !held->named) && !directory->in_other_table &&
        g_str_has_prefix(meta_path_name(directory->path), "bucket-") && find_namesake(survey, key) != NULL)
        note_stray(survey->walk, directory->path, entry->name);
    if (survey->visit == NULL)
        return held != NULL;
    MetaStoredFile file = {META_STORED_HELD, path, &entry->stat, META_NO_ROOTS};
    if (is_held(held))
        file.holders = held->holders;
    else
        classify(survey, directory, held, &file);
    survey->visit(survey->user, &file);
    return held != NULL;
}

static void survey_directory(gpointer user, const char *path, const GPtrArray *entries)
{
    Survey *survey = user;
    const Directory directory = {path, is_in_other_table(survey, path)};
    gint64 found = 0;
    for (guint i = 0; i < entries->len; i++) {
        const MetaDirEntry *entry = entries->pdata[i];
        if (marks_other_table(path, entry))
            g_hash_table_add(survey->other_tables, g_strdup(path));
        if (!entry->stat.is_directory)
            found += survey_file(survey, &directory, entry);
    }
    survey->walk->options.progress->done += found;
}

gboolean meta_walk_survey(MetaWalk *walk, MetaStoredFunc visit, gpointer user, GError **error)
{
    g_autoptr(MetaOwnFiles) own = visit != NULL ? meta_own_files_load(walk->table, error) : NULL;
    if (visit != NULL && own == NULL)
        return FALSE;
    g_autoptr(GHashTable) other_tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Survey survey = {walk, visit, user, own, other_tables, NULL};
    meta_progress_begin(walk->options.progress, meta_packed_map_count(&walk->held), "files");
    gboolean ok = meta_listing_run(
        walk->table->storage,
        &(MetaListing){.visit = survey_directory, .detail = META_LIST_STATS, .tolerant = visit == NULL},
        &survey, error);
    g_clear_pointer(&survey.by_name, g_ptr_array_unref);
    return ok && meta_walk_keep_going(walk, error);
}

GTimeSpan meta_walk_patience(const MetaWalk *walk)
{
    if (walk->options.has_waited)
        return 0;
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
        meta_walk_add(walk, walk->gone, meta_set_of(index));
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

static gboolean any_may_be_expiring(const MetaWalk *walk, const GArray *broken, MetaRootSet lasting)
{
    for (guint i = 0; i < broken->len; i++) {
        MetaRootSet roots = g_array_index(broken, MetaRootSet, i);
        if (!meta_set_covers(walk->gone, roots) && !meta_set_meets(lasting, roots))
            return TRUE;
    }
    return FALSE;
}

gboolean meta_walk_excuse_expired(MetaWalk *walk, const GArray *broken, gint64 deadline, GError **error)
{
    Watch watch = {.walk = walk, .first_look = TRUE};
    for (guint i = 0; i < broken->len; i++)
        meta_walk_add(walk, watch.watched, g_array_index(broken, MetaRootSet, i));
    watch.watched = meta_set_minus(walk->pool, watch.watched, walk->gone);
    while (!meta_set_is_empty(watch.watched)) {
        MetaRootSet lasting;
        if (!look_again(&watch, &lasting, error))
            return FALSE;
        if (!any_may_be_expiring(walk, broken, lasting) || g_get_monotonic_time() >= deadline)
            break;
        if (!meta_walk_pause(walk, error))
            return FALSE;
    }
    return meta_walk_keep_going(walk, error);
}

gboolean meta_walk_excuse_expired_faults(MetaWalk *walk, gint64 deadline, GError **error)
{
    g_autoptr(GArray) broken = g_array_new(FALSE, FALSE, sizeof(MetaRootSet));
    for (guint i = 0; i < walk->faults->len; i++)
        if (((MetaFault *)walk->faults->pdata[i])->hides)
            g_array_append_val(broken, ((MetaFault *)walk->faults->pdata[i])->roots);
    return meta_walk_excuse_expired(walk, broken, deadline, error);
}

gboolean meta_walk_repeat(gboolean (*attempt)(gpointer user, GError **error), gpointer user, GError **error)
{
    for (int attempts = 1;; attempts++) {
        g_autoptr(GError) failure = NULL;
        if (attempt(user, &failure))
            return TRUE;
        if (!g_error_matches(failure, META_ERROR, EAGAIN) || attempts == MAX_ATTEMPTS)
            return meta_pass_on(&failure, error);
    }
}
