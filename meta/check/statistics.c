#include "meta/statistics/statistics.h"

#include "meta/base/name.h"
#include "meta/base/parallel.h"
#include "meta/check/rules.h"
#include "meta/statistics/sidecar.h"

/* The option that aims a command at the branch; "" for main. */
static char *branch_option(const MetaBranch *branch)
{
    return meta_branch_is_main(branch) ? g_strdup("") : g_strconcat(" --branch ", branch->name, NULL);
}

/* Of the branches whose newest snapshot is among `roots`, the first; or NULL. */
static const MetaBranch *current_on(const MetaWalk *walk, MetaRootSet roots)
{
    META_SET_FOREACH (index, roots) {
        const MetaRoot *root = meta_walk_root(walk, index);
        gint64 latest = META_ABSENT;
        if (root->newest ||
            (walk->options.only_root != NULL &&
             meta_branch_latest_id(root->branch, META_SNAPSHOTS, &latest, NULL) && latest == root->id))
            return root->branch;
    }
    return NULL;
}

static void report_statistics(MetaFindings *findings, const char *path, const GError *failure,
                              MetaRootSet roots)
{
    const MetaBranch *blocked = current_on(findings->walk, roots);
    g_autofree char *option = blocked != NULL ? branch_option(blocked) : NULL;
    g_autofree char *advice =
        blocked != NULL ? g_strdup_printf("no Java writer can commit until you run `drop-statistics%s` or "
                                          "`analyze%s` with -o direct_commit",
                                          option, option)
                        : g_strdup("it blocks no writer, as no latest snapshot names it");
    meta_findings_add_failure(findings, path, "statistics file", failure, roots, advice);
}

/* Then the statistics are not at fault. */
static gboolean schema_is_reported(MetaFindings *findings, MetaBranch *branch,
                                   const MetaStatistics *statistics)
{
    g_autofree char *path =
        statistics != NULL ? meta_branch_id_path(branch, META_SCHEMAS, statistics->schema_id) : NULL;
    return path != NULL && meta_findings_contain(findings, path);
}

static gboolean check_ranges(const GArray *blobs, const char *sidecar, gint64 size, GError **error)
{
    for (guint i = 0; i < blobs->len; i++) {
        const MetaBlob *blob = &g_array_index(blobs, MetaBlob, i);
        if ((sidecar == NULL || g_str_equal(blob->sidecar, sidecar)) &&
            !meta_blob_check_range(blob, size, error))
            return FALSE;
    }
    return TRUE;
}

static void judge_sidecar(MetaFindings *findings, const MetaStatistics *statistics, const char *name,
                          MetaRootSet roots)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSidecar) sidecar = meta_sidecar_load(findings->walk->table, name, &failure);
    if (sidecar != NULL && check_ranges(sidecar->blobs, NULL, sidecar->stat.size, &failure) &&
        check_ranges(statistics->blobs, name, sidecar->stat.size, &failure))
        return;
    g_autofree char *path = meta_statistics_path(name);
    const MetaBranch *branch = current_on(findings->walk, roots);
    g_autofree char *option = branch != NULL ? branch_option(branch) : NULL;
    g_autofree char *advice =
        branch != NULL ? g_strdup_printf("`analyze%s` with -o direct_commit writes a new one", option)
                       : g_strdup("the latest statistics do not need it");
    if (meta_error_is_missing(failure))
        meta_findings_add(findings, &(MetaSubject){META_WARNING, META_FOUND_NO_SIDECAR, path, roots, path},
                          "the statistics sidecar is missing, as after Paimon's remove_orphan_files; %s",
                          advice);
    else
        meta_findings_add_failure(findings, path, "statistics sidecar", failure, roots, advice);
}

static gboolean judge_statistics(gsize index, gpointer user, GError **error G_GNUC_UNUSED)
{
    MetaFindings *findings = user;
    MetaWalk *walk = findings->walk;
    const MetaWalkFile *named = meta_packed_map_at(&walk->files, MetaWalkFile, index);
    if (named->file.kind != META_FILE_STATISTICS || meta_set_is_empty(named->dependents))
        return TRUE;
    const char *path = named->file.path;
    const char *name = meta_path_name(path);
    g_autoptr(GError) unloaded = NULL;
    g_autoptr(MetaStatistics) statistics = meta_statistics_load(walk->table, name, &unloaded);

    /* Each branch reads it against a schema of its own. */
    g_autoptr(GError) refusal = NULL;
    MetaRootSet refused = META_NO_ROOTS;
    for (guint i = 0; i < walk->branches->len; i++) {
        const MetaWalkBranch *branch = meta_walk_branch(walk, i);
        MetaRootSet own = meta_set_and(walk->pool, named->dependents, branch->roots);
        if (!meta_set_is_empty(own) && !schema_is_reported(findings, branch->branch, statistics) &&
            !meta_statistics_check(branch->branch, name, refusal == NULL ? &refusal : NULL))
            meta_walk_add(walk, refused, own);
    }
    if (refusal != NULL)
        report_statistics(findings, path, refusal, refused);
    else if (statistics == NULL)
        meta_findings_add_failure(findings, path, "statistics file", unloaded, named->dependents,
                                  "Java ignores that part, and `analyze` with -o direct_commit replaces it");

    g_autoptr(GHashTable) judged = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; statistics != NULL && i < statistics->blobs->len; i++) {
        const char *sidecar = g_array_index(statistics->blobs, MetaBlob, i).sidecar;
        if (g_hash_table_add(judged, (gpointer)sidecar))
            judge_sidecar(findings, statistics, sidecar, named->dependents);
    }
    return TRUE;
}

gboolean meta_check_statistics(MetaFindings *findings, GError **error)
{
    MetaWalk *walk = findings->walk;
    return meta_parallel_for(meta_packed_map_count(&walk->files),
                             meta_storage_parallelism(walk->table->storage), judge_statistics, findings,
                             error);
}
