/* Each table has a child of its own, so that one crash ends nothing else and its memory goes back. */
#include "fs/programs/all-tables.h"

#include "fs/jobs/child.h"
#include "fs/views/catalog.h"
#include "meta/base/nearest.h"

#include <fnmatch.h>

static gboolean may_match_within(const char *pattern, const char *database)
{
    g_autofree char *start = g_strndup(pattern, strcspn(pattern, "."));
    return strchr(pattern, '.') == NULL || strchr(database, '.') != NULL || fnmatch(start, database, 0) == 0;
}

static gboolean matches(const char *pattern, const FsSubject *subject)
{
    if (subject->table == NULL)
        return may_match_within(pattern, subject->database);
    g_autofree char *name = g_strconcat(subject->database, ".", subject->table, NULL);
    return fnmatch(pattern, name, 0) == 0 ||
           (strchr(pattern, '.') == NULL && fnmatch(pattern, subject->table, 0) == 0);
}

/* A pattern that matches nothing is a mistake, which a nightly job would otherwise take for success. */
static gboolean check_matches(const char *pattern, const GArray *subjects, GError **error)
{
    g_auto(MetaNearest) nearest = {.typed = pattern};
    for (guint i = 0; i < subjects->len; i++) {
        const FsSubject *subject = &g_array_index(subjects, FsSubject, i);
        if (matches(pattern, subject))
            return TRUE;
        if (subject->table == NULL)
            continue;
        g_autofree char *name = g_strconcat(subject->database, ".", subject->table, NULL);
        g_autofree char *whole_database = g_strconcat(subject->database, ".*", NULL);
        meta_nearest_offer(&nearest, whole_database);
        meta_nearest_offer(&nearest, name);
        meta_nearest_offer(&nearest, subject->table);
    }
    return meta_fail(error, ENOENT, "--tables: no table matches \"%s\"%s", pattern,
                     meta_nearest_hint(&nearest, "\"", "\""));
}

/* `list` is the value of --tables, or NULL. */
static GPtrArray *select_subjects(const GArray *subjects, const char *list, GError **error)
{
    g_auto(GStrv) patterns = g_strsplit(list != NULL ? list : "*", ",", -1);
    for (char **pattern = patterns; list != NULL && *pattern != NULL; pattern++)
        if (!check_matches(g_strstrip(*pattern), subjects, error))
            return NULL;
    GPtrArray *selected = g_ptr_array_new();
    for (guint i = 0; i < subjects->len; i++) {
        FsSubject *subject = &g_array_index(subjects, FsSubject, i);
        char **pattern = patterns;
        while (*pattern != NULL && !matches(*pattern, subject))
            pattern++;
        if (*pattern != NULL)
            g_ptr_array_add(selected, subject);
    }
    return selected;
}

/* `words` have passed the parser, so one that starts with a dash is not an option's value. */
static GStrv without_tables_option(char **words)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (; *words != NULL; words++)
        if (g_str_equal(*words, "--tables"))
            words++;
        else if (!g_str_has_prefix(*words, "--tables="))
            g_strv_builder_add(kept, *words);
    return g_strv_builder_end(kept);
}

typedef enum { SUCCEEDED, WITH_PROBLEMS, FAILED, SKIPPED, CANCELLED, OUTCOMES } Outcome;

static Outcome run_on(FsMount *mount, FsSubject *subject, char **words, char **result)
{
    if (subject->table == NULL)
        return FAILED;
    /* A name that no directory can have is no obstacle here. */
    g_clear_error(&subject->failure);
    g_autoptr(MetaRegistration) registration =
        meta_catalog_describe(mount->catalog, subject->database, subject->table, &subject->failure);
    /* A REST catalog also lists tables of other types. */
    if (g_error_matches(subject->failure, META_ERROR, EMEDIUMTYPE))
        return SKIPPED;
    g_autofree char *option = fs_options_name_table(subject->database, subject->table);
    g_auto(GStrv) argv = fs_child_argv(&mount->source, option, words);
    if (registration != NULL && fs_child_run(&mount->source, argv, g_cancellable_get_current(),
                                             &(MetaProgress){0}, result, &subject->failure))
        return SUCCEEDED;
    if (g_error_matches(subject->failure, META_ERROR, ECANCELED))
        return CANCELLED;
    return g_error_matches(subject->failure, META_ERROR, FS_FOUND_PROBLEMS) ? WITH_PROBLEMS : FAILED;
}

static void write_subject(GString *out, const FsSubject *subject, Outcome outcome, const char *result)
{
    static const char *const states[] = {"succeeded", "failed", "failed", "skipped", "cancelled"};
    meta_out_open(out, NULL);
    meta_out_string(out, "database", subject->database);
    meta_out_string(out, "table", subject->table);
    meta_out_string(out, "state", states[outcome]);
    meta_out_raw(out, "result", meta_slice_of_string(result != NULL ? result : "null"));
    meta_out_string(out, "error", subject->failure != NULL ? subject->failure->message : NULL);
    meta_out_close(out);
}

static gboolean fail_for(const FsSubject *first, int code, guint count, guint total, GError **error)
{
    return meta_fail(error, code, "%s %u of %u table%s%s: %s.%s: %s",
                     code == FS_FOUND_PROBLEMS ? "found problems in" : "failed on", count, total,
                     total > 1 ? "s" : "", count > 1 ? ", the first" : "", first->database,
                     first->table != NULL ? first->table : "*", first->failure->message);
}

static gboolean run_on_each(FsMount *mount, const GPtrArray *subjects, char **words, MetaProgress *progress,
                            GString *out, GError **error)
{
    guint counts[OUTCOMES] = {0};
    const FsSubject *first[OUTCOMES] = {0};
    meta_progress_begin(progress, subjects->len, "tables");
    meta_out_open_array(out, "tables");
    for (guint i = 0; i < subjects->len && meta_keep_going(NULL); i++, progress->done++) {
        g_autofree char *result = NULL;
        Outcome outcome = run_on(mount, subjects->pdata[i], words, &result);
        /* Someone ended that child alone. */
        if (outcome == CANCELLED && meta_keep_going(NULL))
            outcome = FAILED;
        write_subject(out, subjects->pdata[i], outcome, result);
        if (counts[outcome]++ == 0)
            first[outcome] = subjects->pdata[i];
    }
    meta_out_close_array(out);
    meta_out_int(out, "tableCount", subjects->len);
    meta_out_int(out, "succeededCount", counts[SUCCEEDED]);
    meta_out_int(out, "withProblemsCount", counts[WITH_PROBLEMS]);
    meta_out_int(out, "failedCount", counts[FAILED]);
    meta_out_int(out, "skippedCount", counts[SKIPPED]);
    if (!meta_keep_going(error))
        return FALSE;
    if (first[FAILED] != NULL)
        return fail_for(first[FAILED], EIO, counts[FAILED], subjects->len, error);
    return first[WITH_PROBLEMS] == NULL ||
           fail_for(first[WITH_PROBLEMS], FS_FOUND_PROBLEMS, counts[WITH_PROBLEMS], subjects->len, error);
}

gboolean fs_run_on_all_tables(FsMount *mount, const FsArguments *arguments, char **words,
                              MetaProgress *progress, GString *result, GError **error)
{
    g_autoptr(GArray) subjects = fs_subjects_list(mount, error);
    if (subjects == NULL)
        return FALSE;
    g_autoptr(GPtrArray) selected = select_subjects(subjects, fs_arguments_value(arguments, "tables"), error);
    g_auto(GStrv) own_words = without_tables_option(words);
    return selected != NULL && run_on_each(mount, selected, own_words, progress, result, error);
}
