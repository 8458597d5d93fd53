/* Snapshots that outlast the table's retention, because a consumer has stopped or nothing expires them. */
#include "meta/health/exam.h"
#include "meta/health/sql.h"

#define STALL_MILLIS (24 * META_HOUR_MILLIS)
/* Expiry in the background, or by a compaction job, is always a few commits behind. */
#define MIN_OVERDUE 10

static gint64 count_due(const MetaExam *exam, gint64 first, gint64 time_millis)
{
    return meta_retention_count_due(exam->branch, exam->schema, first, exam->latest->id, time_millis);
}

static gboolean consumers_pin_snapshots(const MetaExam *exam)
{
    return !meta_schema_flag(exam->schema, "consumer.changelog-only", FALSE);
}

/* The commit that a consumer reads next; a decoupled changelog stands in for a snapshot that has expired. */
static MetaSnapshot *load_next(const MetaExam *exam, gint64 next, GError **error)
{
    g_autofree char *id = g_strdup_printf(COUNT, next);
    return meta_snapshot_load_named(exam->branch, next < exam->ids->ids[0] ? META_CHANGELOGS : META_SNAPSHOTS,
                                    id, error);
}

static gboolean judge_consumer(const MetaExam *exam, const char *id, gint64 next, gint64 mtime,
                               GError **error)
{
    gint64 lag = next <= exam->latest->id ? exam->latest->id - next + 1 : 0;
    g_array_append_vals(exam->health->consumers, &(MetaConsumerLag){g_strdup(id), lag}, 1);
    if (lag == 0)
        return TRUE;
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSnapshot) unread = load_next(exam, next, &failure);
    gboolean is_lost = unread == NULL && next < exam->ids->ids[0];
    if (!meta_forgive_missing(failure, error))
        return FALSE;
    gint64 pinned =
        consumers_pin_snapshots(exam) ? count_due(exam, MAX(next, exam->ids->ids[0]), exam->now) : 0;
    /* One that is merely behind a short retention is at work, and must not be offered for deletion. */
    gint64 patience = pinned > 0 ? META_HOUR_MILLIS : STALL_MILLIS;
    if (!is_lost && (unread == NULL || unread->time_millis >= exam->now - patience))
        return TRUE;
    g_autofree char *state =
        is_lost      ? g_strdup_printf("cannot go on, as snapshot " COUNT " has expired", next)
        : pinned > 0 ? g_strdup_printf("is over an hour behind, and keeps " COUNT " snapshot%s from expiring",
                                       pinned, meta_plural(pinned))
                     : g_strdup_printf("is over a day behind, with " COUNT " snapshot%s to read", lag,
                                       meta_plural(lag));
    MetaAilment *finding = meta_diagnosis_add(exam->health, "stalled-consumer",
                                              is_lost ? META_AILMENT_PROBLEM : META_AILMENT_WARNING,
                                              "Consumer %s %s.", id, state);
    meta_out_string(finding->figures, "consumerId", id);
    meta_out_int(finding->figures, "nextSnapshot", next);
    meta_out_int(finding->figures, "lag", lag);
    meta_out_int(finding->figures, "pinnedSnapshotCount", pinned);
    meta_out_instant(finding->figures, "unreadSince", unread != NULL ? unread->time_millis : META_ABSENT);
    meta_out_instant(finding->figures, "updatedAt", mtime / 1000);
    g_autofree char *quoted = meta_sql_string(id);
    g_autofree char *argument = g_strconcat("consumerId => ", quoted, NULL);
    if (quoted != NULL)
        meta_exam_cure_by_call(exam, finding, "reset_consumer", argument);
    meta_ailment_advise(finding,
                        "The statement deletes the consumer's position: if its job is still wanted, get that "
                        "going instead. The option consumer.expiration-time drops abandoned consumers.");
    return TRUE;
}

static gboolean keeps_changelogs(const MetaExam *exam)
{
    return meta_schema_option(exam->schema, "changelog.time-retained", NULL) != NULL ||
           meta_schema_option(exam->schema, "changelog.num-retained.min", NULL) != NULL ||
           meta_schema_option(exam->schema, "changelog.num-retained.max", NULL) != NULL;
}

/* Only a commit expires anything, so an idle table is judged as of its last. */
static void judge_snapshots(const MetaExam *exam, gint64 first_needed)
{
    gint64 earliest = exam->ids->ids[0];
    gint64 due = count_due(exam, earliest, MIN(exam->latest->time_millis, exam->now));
    gint64 overdue = MIN(due, MAX(first_needed - earliest, 0));
    exam->health->gauges[META_GAUGE_OVERDUE_SNAPSHOTS] = overdue;
    if (overdue < MIN_OVERDUE)
        return;
    MetaAilment *finding =
        meta_diagnosis_add(exam->health, "unexpired-snapshots", META_AILMENT_WARNING,
                           "Of %zu snapshots, " COUNT
                           " were past the table's retention at its last commit, and are still there.",
                           exam->ids->count, overdue);
    meta_out_int(finding->figures, "snapshotCount", (gint64)exam->ids->count);
    meta_out_int(finding->figures, "overdueCount", overdue);
    g_autofree char *argument = g_strdup_printf("max_deletes => " COUNT, MIN(overdue, G_MAXINT32));
    if (keeps_changelogs(exam))
        meta_ailment_advise(finding,
                            "Let a job that is not write-only commit: sys.expire_snapshots would not "
                            "keep the changelogs that the table's options retain.");
    else
        meta_exam_cure_by_call(exam, finding, "expire_snapshots", argument);
    meta_ailment_advise(finding, meta_exam_is_write_only(exam)
                                     ? "The table is write-only, so its writers expire nothing."
                                     : "A job with write-only expires nothing, and any other at most "
                                       "snapshot.expire.limit at a commit.");
}

gboolean meta_exam_expiry(MetaExam *exam, GError **error)
{
    g_autoptr(MetaNames) consumers = meta_branch_names(exam->branch, META_CONSUMERS, error);
    if (consumers == NULL)
        return FALSE;
    gint64 first_needed = G_MAXINT64;
    gboolean all_known = TRUE;
    for (guint i = 0; i < consumers->names->len; i++) {
        const char *id = consumers->names->pdata[i];
        g_autoptr(GError) failure = NULL;
        gint64 next = 0;
        gint64 mtime = 0;
        if (meta_consumer_load(exam->branch, id, &next, &mtime, &failure) &&
            judge_consumer(exam, id, MAX(next, 1), mtime, &failure)) {
            first_needed = MIN(first_needed, MAX(next, 1));
        } else if (!meta_error_is_missing(failure)) {
            meta_diagnosis_add_failure(exam->health, failure);
            all_known = FALSE;
        }
    }
    if (all_known)
        judge_snapshots(exam, consumers_pin_snapshots(exam) ? first_needed : G_MAXINT64);
    return TRUE;
}
