#include "meta/commit/tip.h"

#include "meta/base/limits.h"
#include "meta/base/name.h"
#include "meta/table/served.h"

/* A temporary file that is older than this was left by a writer that died. */
#define WRITER_PATIENCE (30 * G_TIME_SPAN_SECOND)
#define POLL_INTERVAL (5 * G_TIME_SPAN_MILLISECOND)

MetaLiveView *meta_live_view_new(const MetaBranch *branch)
{
    MetaLiveView *view = g_new(MetaLiveView, 1);
    view->config = *branch->table->config;
    view->config.refresh = 0;
    view->config.cache = meta_cache_new(16 * META_MIB);
    g_autoptr(MetaTable) table = meta_table_with(branch->table, &view->config, branch->table->storage);
    view->branch = meta_branch_new(table, branch->name);
    return view;
}

void meta_live_view_free(MetaLiveView *view)
{
    meta_cache_free(view->config.cache);
    meta_branch_unref(view->branch);
    g_free(view);
}

gboolean meta_overtaken(GError **error)
{
    return meta_fail(error, META_OVERTAKEN, "another writer came first");
}

/* The id that another writer's temporary file is meant for. */
static gboolean parse_temporary(const char *name, gint64 *id)
{
    g_autofree char *target = meta_name_temporary_target(name);
    return target != NULL && strstr(name, META_TEMPORARY_MARK) == NULL &&
           meta_name_parse_id(target, "snapshot-", id);
}

typedef struct {
    gint64 earliest_id; /* G_MAXINT64 without a snapshot */
    gint64 latest_id;   /* META_ABSENT without one */
    gboolean contested;
} Survey;

static gboolean note_temporary(MetaStorage *storage, const char *directory, const char *name, Survey *survey,
                               GError **error)
{
    g_autofree char *path = meta_path_join(directory, name);
    g_autoptr(GError) failure = NULL;
    MetaStat stat;
    if (meta_storage_stat(storage, path, &stat, &failure)) {
        survey->contested |= ABS(g_get_real_time() - stat.mtime) < WRITER_PATIENCE;
        return TRUE;
    }
    return meta_forgive_missing(failure, error);
}

static gboolean can_be_replaced(const MetaTable *table)
{
    return !meta_table_is_served(table) && !table->storage->rename_spares_files;
}

/* One listing. `contested` is about the ids from `first_id` to `last_id`. */
static gboolean take_survey(MetaBranch *branch, gint64 first_id, gint64 last_id, Survey *survey,
                            GError **error)
{
    MetaStorage *storage = branch->table->storage;
    g_autofree char *directory = meta_branch_directory(branch, META_SNAPSHOTS);
    g_autoptr(GPtrArray) entries = meta_branch_list_series(branch, META_SNAPSHOTS, error);
    *survey = (Survey){.earliest_id = G_MAXINT64, .latest_id = META_ABSENT};
    for (guint i = 0; entries != NULL && i < entries->len; i++) {
        const char *name = ((MetaDirEntry *)entries->pdata[i])->name;
        gint64 id = 0;
        if (meta_name_parse_id(name, "snapshot-", &id)) {
            survey->earliest_id = MIN(survey->earliest_id, id);
            survey->latest_id = MAX(survey->latest_id, id);
        } else if (can_be_replaced(branch->table) && parse_temporary(name, &id) && id >= first_id &&
                   id <= last_id && !note_temporary(storage, directory, name, survey, error)) {
            return FALSE;
        }
    }
    return entries != NULL;
}

static gboolean survey_ids(MetaBranch *branch, Survey *survey, GError **error)
{
    return take_survey(branch, META_ABSENT, META_ABSENT, survey, error);
}

gboolean meta_tip_load(MetaBranch *branch, MetaSnapshot **snapshot, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Survey survey;
    *snapshot = NULL;
    /* One that is gone when it is read was expired or rolled back, unless the next listing has it again. */
    for (gint64 missing_id = META_ABSENT;; missing_id = survey.latest_id) {
        if (!survey_ids(branch, &survey, error))
            return FALSE;
        if (survey.latest_id == META_ABSENT)
            return TRUE;
        g_clear_error(&failure);
        *snapshot = meta_snapshot_load(branch, survey.latest_id, &failure);
        if (*snapshot != NULL)
            return TRUE;
        if (!meta_error_is_missing(failure) || survey.latest_id == missing_id)
            return meta_pass_on(&failure, error);
    }
}

gboolean meta_tip_await_writers(MetaBranch *branch, gint64 first_id, gint64 last_id, GError **error)
{
    Survey survey;
    if (!can_be_replaced(branch->table))
        return TRUE;
    while (meta_keep_going(error) && take_survey(branch, first_id, last_id, &survey, error)) {
        if (!survey.contested)
            return TRUE;
        g_usleep(branch->table->storage->remote ? G_TIME_SPAN_SECOND : POLL_INTERVAL);
    }
    return FALSE;
}

gboolean meta_tip_compare(MetaBranch *branch, gint64 id, MetaSlice bytes, MetaComparison *comparison,
                          GError **error)
{
    g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, id);
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaStored) stored = meta_branch_read(branch, META_SNAPSHOTS, name, &failure);
    if (!meta_forgive_missing(failure, error))
        return FALSE;
    gboolean (*is_same)(MetaSlice, MetaSlice) =
        meta_table_is_served(branch->table) ? meta_served_is_same_commit : meta_slice_equal;
    *comparison = stored == NULL                                       ? META_GONE
                  : is_same(bytes, meta_slice_of_bytes(stored->bytes)) ? META_SAME
                                                                       : META_DIFFERENT;
    return TRUE;
}

gboolean meta_tip_confirm(const MetaSnapshot *snapshot, GError **error)
{
    Survey survey;
    MetaComparison comparison = META_GONE;
    /* In this order: once no rename is pending, what is read stays. */
    return take_survey(snapshot->branch, snapshot->id, snapshot->id + 1, &survey, error) &&
           meta_tip_compare(snapshot->branch, snapshot->id, meta_slice_of_bytes(snapshot->stored->bytes),
                            &comparison, error) &&
           ((survey.latest_id == snapshot->id && !survey.contested && comparison == META_SAME) ||
            meta_overtaken(error));
}

gboolean meta_tip_check_descends(MetaBranch *branch, const MetaSnapshot *snapshot, GError **error)
{
    MetaComparison comparison = META_GONE;
    Survey survey = {.latest_id = META_ABSENT};
    if (!meta_tip_compare(branch, snapshot->id, meta_slice_of_bytes(snapshot->stored->bytes), &comparison,
                          error) ||
        (comparison == META_GONE && !survey_ids(branch, &survey, error)))
        return FALSE;
    /* Expiry takes the older snapshots too, and a rollback leaves one of them. */
    gboolean expired = survey.latest_id != META_ABSENT && survey.earliest_id > snapshot->id;
    return comparison == META_SAME || expired ||
           meta_fail(error, ESTALE,
                     "snapshot %" G_GINT64_FORMAT " was rolled back or replaced after it was read",
                     snapshot->id);
}
