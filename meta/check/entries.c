#include "meta/check/rules.h"

typedef enum { ADDED_TWICE, ADDED_AGAIN, DELETED_TWICE, NEVER_ADDED } ConflictKind;

typedef struct {
    MetaHash identity;
    ConflictKind kind;
    MetaRootSet roots;

    /* From a second reading of the manifests. */
    char *path;
    MetaRootSet commits[2]; /* by MetaEntryKind */
} Conflict;

typedef struct {
    MetaWalk *walk;
    MetaPackedMap by_identity;
    GMutex lock; /* guards what the second reading fills in */
    MetaRootSet roots;
} Conflicts;

/* One entry too many can break several rules. The first that it breaks names it. */
static void add_conflict(Conflicts *conflicts, MetaHash identity, ConflictKind kind, MetaRootSet roots)
{
    MetaWalk *walk = conflicts->walk;
    roots = meta_set_minus(walk->pool, roots, walk->changelogs);
    if (meta_set_is_empty(roots))
        return;
    Conflict *conflict = meta_packed_map_get(&conflicts->by_identity, identity, NULL);
    if (meta_set_is_empty(conflict->roots) || meta_set_next(roots, 0) < meta_set_next(conflict->roots, 0))
        conflict->kind = kind;
    meta_walk_add(walk, conflict->roots, roots);
    meta_walk_add(walk, conflicts->roots, roots);
}

static void find_repeats(Conflicts *conflicts)
{
    const MetaWalk *walk = conflicts->walk;
    for (guint i = 0; i < walk->repeats->len; i++) {
        const MetaRepeat *repeat = &g_array_index(walk->repeats, MetaRepeat, i);
        const MetaIdentity *identity = meta_packed_map_find(&walk->identities, repeat->identity);
        gboolean was_deleted = meta_set_has(identity->deleted, meta_set_next(repeat->roots, 0));
        add_conflict(conflicts, repeat->identity,
                     repeat->kind == META_DELETE ? DELETED_TWICE
                     : was_deleted               ? ADDED_AGAIN
                                                 : ADDED_TWICE,
                     repeat->roots);
    }
}

/*
 * Merging manifests drops an ADD with its DELETE, after which a second ADD no longer meets them in any root.
 * A rollback brings files back in just this way, and is always an OVERWRITE.
 */
static MetaRootSet find_returns(const MetaWalk *walk, const MetaIdentity *identity)
{
    if (meta_set_last(identity->added) <= meta_set_next(identity->deleted, 0))
        return META_NO_ROOTS;
    MetaRootSet live = meta_set_minus(walk->pool, identity->added, identity->deleted);
    MetaRootSet returns = META_NO_ROOTS;
    MetaRun run;
    for (guint i = 0; meta_set_run(live, i, &run); i++) {
        const MetaRoot *root = meta_walk_root(walk, run.first);
        guint32 previous =
            root->series == META_SNAPSHOTS ? meta_walk_previous(walk, run.first) : META_NO_ROOT;
        if (previous == META_NO_ROOT || meta_set_has(live, previous) ||
            g_str_equal(root->commit_kind, "OVERWRITE") ||
            meta_set_meets(walk->incomplete, meta_set_of_run(previous, run.first + 1)))
            continue;
        MetaRun branch = {0};
        meta_set_run(meta_walk_find_branch(walk, root->branch->name)->roots, 0, &branch);
        if (meta_set_meets(identity->deleted, meta_set_of_run(branch.first, run.first)))
            meta_walk_add(walk, returns, meta_set_of_run(run.first, MIN(run.end, branch.end)));
    }
    return returns;
}

static void find_unpaired(Conflicts *conflicts)
{
    const MetaWalk *walk = conflicts->walk;
    for (guint i = 0; i < meta_packed_map_count(&walk->identities); i++) {
        const MetaIdentity *identity = meta_packed_map_at(&walk->identities, MetaIdentity, i);
        if (identity->schema_id < 0 || meta_set_is_empty(identity->deleted))
            continue;
        MetaRootSet alone = meta_set_minus(walk->pool, identity->deleted, identity->added);
        add_conflict(conflicts, identity->key, NEVER_ADDED,
                     meta_set_minus(walk->pool, alone, walk->incomplete));
        add_conflict(conflicts, identity->key, ADDED_AGAIN, find_returns(walk, identity));
    }
}

static gboolean trace_conflict(gpointer user, const MetaWalkEntry *at, GError **error G_GNUC_UNUSED)
{
    Conflicts *conflicts = user;
    Conflict *conflict = meta_packed_map_find(&conflicts->by_identity, at->identity);
    if (conflict == NULL)
        return TRUE;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&conflicts->lock);
    MetaRootSet *commits = &conflict->commits[at->entry->kind];
    *commits = meta_set_or(at->walk->pool, *commits, at->manifest->delta.set);
    if (conflict->path == NULL)
        conflict->path = g_strdup(at->path);
    return TRUE;
}

static void report_conflict(MetaFindings *findings, const Conflict *conflict)
{
    static const struct {
        const char *kind, *text;
    } words[] = {[ADDED_TWICE] = {"added-twice", "is added twice"},
                 [ADDED_AGAIN] = {META_FOUND_RETURN, "is added again after its deletion"},
                 [DELETED_TWICE] = {"deleted-not-added", "is deleted twice"},
                 [NEVER_ADDED] = {"deleted-not-added", "is deleted without having been added"}};
    const MetaWalk *walk = findings->walk;
    const MetaRoot *first = meta_walk_root(walk, meta_set_next(conflict->roots, 0));
    MetaRootSet branch = meta_walk_find_branch(walk, first->branch->name)->roots;
    g_autoptr(GString) commits = g_string_new(NULL);
    for (MetaEntryKind kind = META_ADD; kind <= META_DELETE; kind++) {
        MetaRootSet roots = meta_set_and(walk->pool, conflict->commits[kind], branch);
        g_autofree char *text = meta_describe_commits(walk, roots);
        if (!meta_set_is_empty(roots) || conflict->kind != (kind == META_ADD ? NEVER_ADDED : ADDED_TWICE))
            g_string_append_printf(commits, "%s %s by %s", commits->len > 0 ? ";" : ":",
                                   kind == META_ADD ? "added" : "deleted", text);
    }
    meta_findings_add(
        findings,
        &(MetaSubject){META_PROBLEM, words[conflict->kind].kind, conflict->path, conflict->roots, NULL},
        "the file %s%s", words[conflict->kind].text, commits->str);
    meta_findings_block(findings, conflict->roots);
}

/*
 * Up to 0.5, Paimon added the rows of a deleted file to the total, where it should have taken them away. The
 * excess is therefore even, and stays for good. A table of that age has a first schema of version 1.
 */
static gboolean is_old_miscount(const MetaRoot *root, gint64 rows)
{
    g_autoptr(MetaSchema) first = meta_schema_load(root->branch, 0, NULL);
    return first != NULL && first->version < 2 && root->total_record_count > rows &&
           (root->total_record_count ^ rows) % 2 == 0;
}

/* Each commit builds its total on the one before, so one mistake is inherited: it is named by its size. */
static void check_totals(MetaFindings *findings, MetaRootSet unsure)
{
    const MetaWalk *walk = findings->walk;
    g_autofree guint64 *steps = g_new0(guint64, walk->roots->len + 1);
    for (guint i = 0; i < meta_packed_map_count(&walk->manifests); i++) {
        const MetaWalkManifest *manifest = meta_packed_map_at(&walk->manifests, MetaWalkManifest, i);
        MetaRun run;
        for (guint at = 0; meta_set_run(manifest->data.set, at, &run); at++) {
            steps[run.first] += manifest->net_rows;
            steps[run.end] -= manifest->net_rows;
        }
    }
    guint64 rows = 0;
    for (guint32 i = 0; i < walk->roots->len; i++) {
        const MetaRoot *root = meta_walk_root(walk, i);
        rows += steps[i];
        if (meta_set_has(unsure, i) || root->total_record_count == META_ABSENT ||
            root->total_record_count == (gint64)rows)
            continue;
        g_autofree char *key = g_strdup_printf("rows\n%" G_GUINT64_FORMAT, rows - root->total_record_count);
        gboolean old = is_old_miscount(root, (gint64)rows);
        meta_findings_add(
            findings,
            &(MetaSubject){old ? META_WARNING : META_PROBLEM, "row-count", root->path, meta_set_of(i), key},
            "the live files have %" G_GINT64_FORMAT " rows, but totalRecordCount is %" G_GINT64_FORMAT "%s",
            (gint64)rows, root->total_record_count,
            old ? ", as after a compaction or an overwrite by Paimon 0.5 or older" : "");
        meta_findings_block(findings, old ? META_NO_ROOTS : meta_set_of(i));
    }
}

gboolean meta_check_entries(MetaFindings *findings, GError **error)
{
    MetaWalk *walk = findings->walk;
    Conflicts conflicts = {.walk = walk};
    meta_packed_map_init(&conflicts.by_identity, sizeof(Conflict));
    g_mutex_init(&conflicts.lock);
    find_repeats(&conflicts);
    find_unpaired(&conflicts);
    gboolean ok =
        meta_set_is_empty(conflicts.roots) ||
        meta_walk_revisit(walk, meta_set_of_run(0, walk->roots->len), trace_conflict, &conflicts, error);
    for (guint i = 0; i < meta_packed_map_count(&conflicts.by_identity); i++) {
        Conflict *conflict = meta_packed_map_at(&conflicts.by_identity, Conflict, i);
        /* Without a path, its manifests have expired since. */
        if (conflict->path != NULL)
            report_conflict(findings, conflict);
        g_free(conflict->path);
    }
    check_totals(findings,
                 meta_set_or(walk->pool, meta_set_or(walk->pool, walk->incomplete, walk->changelogs),
                             conflicts.roots));
    meta_packed_map_clear(&conflicts.by_identity);
    g_mutex_clear(&conflicts.lock);
    return ok;
}
