#include "meta/audit/usage.h"

#include "meta/audit/losses.h"
#include "meta/audit/survey.h"

/* Files with the same holders are summed first, since each sum is then held against every tag. */
#define MAX_SUMS 16384

typedef struct {
    MetaHash key;
    MetaRootSet holders;
    gint64 count;
    gint64 size;
} Sum;

typedef struct {
    gint64 count;
    gint64 size;
} Own;

typedef struct {
    MetaUsage *usage;
    MetaTable *table;
    MetaPackedMap sums;
    Own *own; /* by root: the files that it alone holds. Every tag has one, so these are kept out of `sums` */
    MetaHolding unheld[META_STORED_NEW]; /* by MetaStoredKind */
} Tally;

static void add_holding(MetaUsage *usage, const char *holder, const char *name, const char *branch,
                        MetaRootSet roots)
{
    MetaHolding holding = {.holder = holder, .name = name, .branch = branch, .roots = roots};
    g_array_append_val(usage->holdings, holding);
}

static void list_holdings(MetaUsage *usage)
{
    const MetaWalk *walk = usage->walk;
    const MetaWalkBranch *trunk = meta_walk_find_branch(walk, META_MAIN_BRANCH);
    MetaRootSet snapshots = trunk != NULL ? trunk->snapshots : META_NO_ROOTS;
    guint32 last = meta_set_last(snapshots);
    MetaRootSet latest = last != META_NO_ROOT ? meta_set_of(last) : META_NO_ROOTS;
    add_holding(usage, "latest", last != META_NO_ROOT ? meta_walk_root(walk, last)->name : NULL,
                META_MAIN_BRANCH, latest);
    add_holding(usage, "snapshots", NULL, META_MAIN_BRANCH, meta_set_minus(walk->pool, snapshots, latest));
    for (guint32 i = 0; i < walk->roots->len; i++) {
        const MetaRoot *root = meta_walk_root(walk, i);
        if (root->series == META_TAGS && !meta_set_has(walk->gone, i))
            add_holding(usage, "tag", root->name, root->branch->name, meta_set_of(i));
    }
    for (guint i = 0; i < walk->branches->len; i++) {
        const MetaWalkBranch *branch = meta_walk_branch(walk, i);
        if (branch != trunk)
            add_holding(usage, "branch", branch->branch->name, branch->branch->name, branch->roots);
    }
    add_holding(usage, "changelogs", NULL, META_MAIN_BRANCH,
                trunk != NULL ? meta_set_and(walk->pool, trunk->roots, walk->changelogs) : META_NO_ROOTS);
}

static void credit(MetaHolding *holding, gint64 count, gint64 size, gboolean exclusive)
{
    holding->file_count += count;
    holding->file_size = meta_add(holding->file_size, size);
    holding->exclusive_size = meta_add(holding->exclusive_size, exclusive ? size : 0);
}

static void spread_sums(Tally *tally)
{
    GArray *holdings = tally->usage->holdings;
    for (guint i = 0; i < meta_packed_map_count(&tally->sums); i++) {
        const Sum *sum = meta_packed_map_at(&tally->sums, Sum, i);
        for (guint at = 0; at < holdings->len; at++) {
            MetaHolding *holding = &g_array_index(holdings, MetaHolding, at);
            if (meta_set_meets(holding->roots, sum->holders))
                credit(holding, sum->count, sum->size, meta_set_covers(holding->roots, sum->holders));
        }
    }
    meta_packed_map_clear(&tally->sums);
}

static void spread_own(const Tally *tally)
{
    GArray *holdings = tally->usage->holdings;
    for (guint at = 0; at < holdings->len; at++) {
        MetaHolding *holding = &g_array_index(holdings, MetaHolding, at);
        META_SET_FOREACH (root, holding->roots)
            credit(holding, tally->own[root].count, tally->own[root].size, TRUE);
    }
}

static void add_held(Tally *tally, MetaRootSet holders, gint64 size)
{
    guint32 last = meta_set_last(holders);
    if (last != META_NO_ROOT && meta_set_next(holders, 0) == last) {
        tally->own[last].count++;
        tally->own[last].size = meta_add(tally->own[last].size, size);
        return;
    }
    Sum *sum = meta_packed_map_get(&tally->sums,
                                   meta_hash((MetaSlice){(const guint8 *)&holders, sizeof holders}), NULL);
    sum->holders = holders;
    sum->count++;
    sum->size = meta_add(sum->size, size);
    if (meta_packed_map_count(&tally->sums) == MAX_SUMS) {
        spread_sums(tally);
        meta_packed_map_init(&tally->sums, sizeof(Sum));
    }
}

static void add_stored(gpointer user, const MetaStoredFile *file)
{
    Tally *tally = user;
    if (file->kind == META_STORED_HELD)
        add_held(tally, file->holders, file->stat->size);
    else if (file->kind != META_STORED_NEW)
        credit(&tally->unheld[file->kind], 1, file->stat->size, TRUE);
}

static gboolean require_no_loss(MetaWalk *walk, GError **error)
{
    g_autoptr(GPtrArray) losses = meta_walk_find_losses(walk, error);
    if (losses != NULL && losses->len > 0)
        meta_fail_as(losses->pdata[0], error);
    return losses != NULL && losses->len == 0 && meta_walk_require_no_gap(walk, error);
}

static gboolean attempt(gpointer user, GError **error)
{
    Tally *tally = user;
    MetaUsage *usage = tally->usage;
    meta_usage_clear(usage);
    MetaWalk *walk = usage->walk = meta_walk_run(tally->table, &(MetaWalkOptions){.list_first = TRUE}, error);
    if (walk == NULL ||
        !meta_walk_excuse_expired_faults(walk, g_get_monotonic_time() + meta_walk_patience(walk), error) ||
        !meta_walk_require_no_fault(walk, TRUE, error) || !require_no_loss(walk, error))
        return FALSE;
    /* Their memory is better spent on the listings. */
    meta_packed_map_clear(&walk->identities);
    usage->holdings = g_array_new(FALSE, FALSE, sizeof(MetaHolding));
    list_holdings(usage);

    g_autofree Own *own = tally->own = g_new0(Own, walk->roots->len);
    meta_packed_map_init(&tally->sums, sizeof(Sum));
    gboolean ok = meta_walk_survey(walk, add_stored, tally, error);
    for (guint i = 0; i < meta_packed_map_count(&walk->held); i++) {
        const MetaHeld *held = meta_packed_map_at(&walk->held, MetaHeld, i);
        if (held->outside && !held->listed_first)
            add_held(tally, held->holders, MAX((gint64)held->size, 0));
    }
    spread_sums(tally);
    spread_own(tally);
    g_array_append_vals(usage->holdings, &tally->unheld[META_STORED_BOOKKEEPING],
                        META_STORED_NEW - META_STORED_BOOKKEEPING);
    return ok;
}

gboolean meta_usage_load(MetaUsage *usage, MetaTable *table, GError **error)
{
    *usage = (MetaUsage){0};
    Tally tally = {usage, table,
                   .unheld = {[META_STORED_BOOKKEEPING].holder = "bookkeeping",
                              [META_STORED_ORPHAN].holder = "nothing",
                              [META_STORED_PAIMONFS].holder = "paimonfs",
                              [META_STORED_FOREIGN].holder = "foreign"}};
    return meta_walk_repeat(attempt, &tally, error);
}

void meta_usage_clear(MetaUsage *usage)
{
    g_clear_pointer(&usage->holdings, g_array_unref);
    g_clear_pointer(&usage->walk, meta_walk_free);
}
