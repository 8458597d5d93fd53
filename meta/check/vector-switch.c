/*
 * With deletion-vectors.enabled a read skips level 0, and trusts vectors to leave each key in one of the
 * other levels. Files from before the option was set keep to neither. vectors.c judges the opposite switch.
 */
#include "meta/check/key-ranges.h"
#include "meta/check/key-scopes.h"

static gboolean predates_vectors(const MetaDataFile *file)
{
    return !meta_schema_has_vectors(file->layout->schema);
}

static gboolean is_suspect(const MetaTip *tip, guint first, guint end)
{
    gint32 top = 0;
    for (guint i = first; i < end; i++)
        top = MAX(top, meta_tip_file(tip, i)->level);
    for (guint i = first; i < end; i++) {
        const MetaBucketFile *file = meta_tip_file(tip, i);
        if (file->predates_vectors && (file->level == 0 || file->level < top))
            return TRUE;
    }
    return FALSE;
}

static void find_hidden(const MetaTip *tip, const MetaDataFile *files, guint count)
{
    const MetaDataFile *first = NULL;
    MetaRootSet roots = META_NO_ROOTS;
    gint64 records = 0;
    for (const MetaDataFile *file = files; file < files + count; file++) {
        if (file->level != 0 || !predates_vectors(file))
            continue;
        first = first != NULL ? first : file;
        records = meta_add(records, file->row_count);
        meta_walk_add(tip->findings->walk, roots, meta_tip_holders(tip, file, NULL));
    }
    if (first == NULL)
        return;
    g_autofree char *path = g_strndup(first->directory, strlen(first->directory) - 1);
    meta_findings_block(tip->findings, roots);
    meta_findings_add(tip->findings, &(MetaSubject){META_PROBLEM, "hidden-rows", path, roots, NULL},
                      "level 0 has %" G_GINT64_FORMAT
                      " record%s from before deletion-vectors.enabled was set, "
                      "and a batch read now skips that level; compact the table fully",
                      records, records == 1 ? "" : "s");
}

static void report_doubled(const MetaTip *tip, const MetaDataFile *newer, const MetaDataFile *older,
                           gboolean is_certain)
{
    g_autofree char *path = meta_file_finding_path(newer);
    MetaRootSet roots = meta_tip_holders(tip, newer, older);
    meta_findings_block(tip->findings, is_certain ? roots : META_NO_ROOTS);
    meta_findings_add(
        tip->findings,
        &(MetaSubject){is_certain ? META_PROBLEM : META_WARNING, META_FOUND_DOUBLED, path, roots, NULL},
        "it %s keys of %s, and a read no longer merges the two since deletion-vectors.enabled "
        "was set; %scompact the table fully",
        is_certain ? "has" : "may have", older->name, is_certain ? "" : "check --data tells if so, or ");
}

/* `units` are those of one bucket, and each a file that is read as it is. One pair stands for the bucket. */
static void find_doubled(const MetaTip *tip, const MetaUnit *units, guint count)
{
    const MetaSource *doubtful[2] = {NULL, NULL};
    for (guint i = 0; i < count; i++) {
        const MetaSource *newer = units[i].sources;
        for (guint j = 0; predates_vectors(newer->file) && j < count; j++) {
            const MetaSource *older = units[j].sources;
            MetaKeyMeeting meeting = older->file->level > newer->file->level
                                         ? meta_files_meet(newer->file, older->file)
                                         : META_KEYS_APART;
            if (meeting == META_KEYS_MEET && newer->deletions == NULL && older->deletions == NULL) {
                report_doubled(tip, newer->file, older->file, TRUE);
                return;
            }
            if (meeting != META_KEYS_APART && doubtful[0] == NULL) {
                doubtful[0] = newer;
                doubtful[1] = older;
            }
        }
    }
    if (doubtful[0] != NULL)
        report_doubled(tip, doubtful[0]->file, doubtful[1]->file, FALSE);
}

static void judge_units(const MetaTip *tip, const GArray *array)
{
    const MetaUnit *units = &g_array_index(array, MetaUnit, 0);
    for (guint first = 0, end = 0; first < array->len; first = end) {
        gboolean is_merged = FALSE;
        for (; end < array->len && meta_units_share_bucket(&units[end], &units[first]); end++)
            is_merged |= units[end].kind != META_UNIT_FILE;
        if (!is_merged)
            find_doubled(tip, &units[first], end - first);
    }
}

gboolean meta_check_vector_switch(const MetaTip *tip, gboolean reads_rows, GError **error)
{
    /* A first-row table is read in that way with or without the option. */
    if (tip->schema->primary_keys->len == 0 || !meta_schema_has_vectors(tip->schema) ||
        meta_schema_option_is(tip->schema, "merge-engine", "first-row"))
        return TRUE;
    g_autoptr(MetaReadPlan) plan = NULL;
    if (!meta_tip_plan(tip, is_suspect, &plan, error))
        return FALSE;
    if (plan == NULL)
        return TRUE;
    const GArray *files = plan->files->files;
    for (guint first = 0, end = 0; plan->rules.skips_level_0 && first < files->len; first = end) {
        end = meta_files_bucket_end(files, first);
        find_hidden(tip, &g_array_index(files, MetaDataFile, first), end - first);
    }
    if (!reads_rows)
        judge_units(tip, plan->units);
    return TRUE;
}
