/*
 * That each file exists and has its size. The table's listing settles that for most. The rest are looked at
 * one by one, since the listing may be out of date or not reach them.
 */
#include "meta/audit/survey.h"
#include "meta/base/parallel.h"
#include "meta/check/rules.h"

#define EXTERNAL_KEY "external\n"

static const char *advice_if_missing(const MetaWalk *walk, MetaRootSet roots)
{
    const MetaWalkBranch *trunk = meta_walk_find_branch(walk, META_MAIN_BRANCH);
    return walk->options.only_root != NULL || trunk == NULL || meta_set_meets(trunk->snapshots, roots)
               ? NULL
               : "no snapshot of main needs it, so it was probably lost to expiry";
}

static const char *describe(const MetaWalk *walk, MetaFileKind kind, MetaRootSet roots)
{
    if (kind != META_FILE_ROOT)
        return meta_file_kind_name(kind);
    const MetaRoot *root = meta_walk_root(walk, meta_set_last(roots));
    return root->name != NULL ? meta_series_name(root->series) : "directory";
}

/* These return whether the file is at fault. */
static gboolean judge_size(MetaFindings *findings, const char *path, const char *what, gint64 size,
                           gint64 recorded, MetaRootSet roots)
{
    if (recorded == META_ABSENT ? size > 0 : size == recorded)
        return FALSE;
    if (size == 0)
        meta_findings_add(findings, &(MetaSubject){META_PROBLEM, "empty", path, roots, path},
                          "the %s is empty", what);
    else
        meta_findings_add(
            findings,
            &(MetaSubject){META_PROBLEM, size < recorded ? "cut-short" : "wrong-size", path, roots, path},
            "the %s has %" G_GINT64_FORMAT " bytes, but %" G_GINT64_FORMAT " are recorded", what, size,
            recorded);
    return TRUE;
}

static gboolean judge_missing(MetaFindings *findings, const MetaNamedFile *file, const char *path,
                              const GError *failure, MetaRootSet roots)
{
    const MetaWalk *walk = findings->walk;
    const char *what = describe(walk, file->kind, roots);
    g_autofree char *stray = meta_walk_find_stray(walk, path);
    MetaStat stat;
    if (stray != NULL && file->external == NULL && meta_directory_is_reported(findings, stray) &&
        meta_storage_stat(walk->table->storage, stray, &stat, NULL))
        return judge_size(findings, stray, what, stat.size, file->size, roots);
    g_autofree char *advice = stray != NULL ? g_strconcat("a file of that name lies at ", stray, NULL)
                                            : g_strdup(advice_if_missing(walk, roots));
    if (file->kind == META_FILE_MANIFEST_EXTRA)
        meta_findings_add(findings, &(MetaSubject){META_WARNING, META_FOUND_NO_SIDECAR, path, roots, path},
                          "the %s is missing, as after remove_orphan_files of Paimon 2.0 or older; Java "
                          "reads the whole manifest instead",
                          what);
    else
        meta_findings_add_failure(findings, path, what, failure, roots, advice);
    return TRUE;
}

static gboolean judge_file(MetaFindings *findings, const MetaNamedFile *file, MetaRootSet roots)
{
    MetaWalk *walk = findings->walk;
    const MetaHeld *held = meta_walk_find(walk, file);
    if (meta_set_is_empty(roots) || (held != NULL && held->sound))
        return FALSE;
    const char *path = meta_named_file_location(file);
    const char *what = describe(walk, file->kind, roots);
    g_autofree char *inner = NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaStorage) storage = meta_walk_locate(walk, file, &inner, &failure);
    if (storage == NULL && g_error_matches(failure, META_ERROR, EACCES)) {
        meta_findings_add(
            findings, &(MetaSubject){META_WARNING, "not-checked", path, roots, EXTERNAL_KEY},
            "this file and any others outside the table were not checked; allow their directory with "
            "-o external=PREFIX");
        return FALSE;
    }
    MetaStat stat;
    if (storage != NULL && meta_storage_stat(storage, inner, &stat, &failure))
        return judge_size(findings, path, what, stat.size, file->size, roots);
    if (meta_error_is_missing(failure))
        return judge_missing(findings, file, path, failure, roots);
    meta_findings_add_failure(findings, path, what, failure, roots, NULL);
    return TRUE;
}

static gboolean judge_schema(MetaFindings *findings, const MetaWalkFile *named)
{
    MetaBranch *branch = meta_walk_last_branch(findings->walk, named->dependents);
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSchema) schema = meta_schema_load(branch, named->schema_id, &failure);
    if (schema == NULL)
        meta_findings_add_failure(findings, named->file.path, "schema", failure, named->dependents, NULL);
    return schema == NULL;
}

static gboolean judge_named(gsize index, gpointer user, GError **error)
{
    MetaFindings *findings = user;
    const MetaWalkFile *named = meta_packed_map_at(&findings->walk->files, MetaWalkFile, index);
    MetaFileKind kind = named->file.kind;
    if (meta_set_is_empty(named->dependents) || kind == META_FILE_STATISTICS || kind == META_FILE_SIDECAR ||
        kind == META_FILE_ROOT)
        return TRUE;
    if (kind == META_FILE_SCHEMA ? judge_schema(findings, named)
                                 : judge_file(findings, &named->file, named->dependents)) {
        meta_findings_block(findings, named->scanners);
        meta_findings_block(findings, meta_reads_of_file(findings, kind, named->dependents));
    }
    return meta_walk_keep_going(findings->walk, error);
}

typedef struct {
    MetaFindings *findings;
    const MetaWalkEntry *at;
} Judging;

static gboolean judge_entry_file(gpointer user, const MetaNamedFile *file, GError **error)
{
    const Judging *judging = user;
    MetaRootSet dependents = meta_walk_dependents(judging->at);
    if (judge_file(judging->findings, file, dependents) && file->kind == META_FILE_DATA)
        meta_findings_block(judging->findings,
                            meta_reads_of_entry(judging->findings, judging->at, dependents));
    return meta_walk_keep_going(judging->at->walk, error);
}

static gboolean judge_entry(gpointer user, const MetaWalkEntry *at, GError **error)
{
    return meta_walk_entry_files(at, judge_entry_file, &(Judging){user, at}, error);
}

/* The roots that hold a file which the listing did not show with its recorded size. */
static MetaRootSet suspect_roots(const MetaWalk *walk)
{
    MetaRootSet roots = META_NO_ROOTS;
    for (guint i = 0; i < meta_packed_map_count(&walk->held); i++) {
        const MetaHeld *held = meta_packed_map_at(&walk->held, MetaHeld, i);
        if (!held->sound)
            meta_walk_add(walk, roots, held->holders);
    }
    return roots;
}

/* As when a lost snapshot was made up for with a copy of its neighbour. Java commits after the stated id. */
static void judge_ids(MetaFindings *findings)
{
    const MetaWalk *walk = findings->walk;
    for (guint32 i = 0; i < walk->roots->len; i++) {
        const MetaRoot *root = meta_walk_root(walk, i);
        if (root->series != META_SNAPSHOTS || meta_set_has(walk->unread, i) || root->stated_id == root->id)
            continue;
        meta_findings_add(findings,
                          &(MetaSubject){root->newest ? META_PROBLEM : META_WARNING, "wrong-id", root->path,
                                         meta_set_of(i), NULL},
                          "it says that its id is %" G_GINT64_FORMAT "%s", root->stated_id,
                          root->newest ? ", so the next commit would get a wrong one" : "");
    }
}

void meta_check_faults(MetaFindings *findings)
{
    const MetaWalk *walk = findings->walk;
    meta_findings_block(findings, walk->incomplete);
    for (guint i = 0; i < walk->faults->len; i++) {
        const MetaFault *fault = walk->faults->pdata[i];
        meta_findings_block(findings, meta_reads_of_file(findings, fault->kind, fault->roots));
        if (fault->kind != META_FILE_STATISTICS)
            meta_findings_add_failure(findings, fault->path, describe(walk, fault->kind, fault->roots),
                                      fault->error, fault->roots, NULL);
    }
}

gboolean meta_check_files(MetaFindings *findings, GError **error)
{
    MetaWalk *walk = findings->walk;
    if (!meta_parallel_for(meta_packed_map_count(&walk->files),
                           meta_storage_parallelism(walk->table->storage), judge_named, findings, error) ||
        !meta_walk_revisit(walk, suspect_roots(walk), judge_entry, findings, error))
        return FALSE;
    judge_ids(findings);
    meta_check_faults(findings);
    return TRUE;
}
