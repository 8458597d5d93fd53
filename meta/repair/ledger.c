#include "meta/repair/ledger.h"

#include "meta/manifest/encode.h"
#include "meta/repair/plan.h"

MetaLedger *meta_ledger_new(gboolean keeps_entries)
{
    MetaLedger *ledger = g_new0(MetaLedger, 1);
    meta_packed_map_init(&ledger->lines, sizeof(MetaLedgerLine));
    ledger->keeps_entries = keeps_entries;
    return ledger;
}

MetaLedger *meta_ledger_new_filtered(MetaLedgerFilter admits, gconstpointer user)
{
    MetaLedger *ledger = meta_ledger_new(TRUE);
    ledger->admits = admits;
    ledger->user = user;
    return ledger;
}

void meta_ledger_free(MetaLedger *ledger)
{
    for (guint i = 0; i < meta_ledger_size(ledger); i++)
        g_free(meta_ledger_line(ledger, i)->entry);
    meta_packed_map_clear(&ledger->lines);
    g_free(ledger);
}

typedef struct {
    MetaLedger *ledger;
    int sign;
} Posting;

static gboolean post(gpointer user, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    const Posting *posting = user;
    MetaLedger *ledger = posting->ledger;
    int change = entry->kind == META_ADD ? posting->sign : -posting->sign;
    ledger->rows = meta_add(ledger->rows, (gint64)((guint64)entry->row_count * change));
    if (ledger->admits != NULL && !ledger->admits(ledger->user, entry))
        return TRUE;
    MetaHash identity = meta_entry_identity(entry);
    MetaLedgerLine *line = ledger->is_closed ? meta_packed_map_find(&ledger->lines, identity)
                                             : meta_packed_map_get(&ledger->lines, identity, NULL);
    if (line != NULL)
        line->count += change;
    if (line != NULL && ledger->keeps_entries && line->entry == NULL)
        line->entry = meta_entry_copy(entry);
    return TRUE;
}

gboolean meta_ledger_enter(MetaLedger *ledger, MetaTable *table, const GPtrArray *refs, int sign,
                           GError **error)
{
    return meta_manifests_scan(table, refs, &(MetaVisitor){.visit = post}, &(Posting){ledger, sign}, error);
}

gboolean meta_ledger_enter_delta(MetaLedger *ledger, const MetaSnapshot *snapshot)
{
    g_autoptr(MetaRecords) list = meta_snapshot_list(snapshot, META_DELTA_LIST, NULL);
    g_autoptr(GPtrArray) refs = list != NULL ? meta_refs_of(list) : NULL;
    return refs != NULL && meta_ledger_enter(ledger, snapshot->branch->table, refs, 1, NULL);
}

static GPtrArray *refs_without(const GPtrArray *refs, const GPtrArray *others)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < others->len; i++)
        g_hash_table_add(names, (gpointer)((const MetaManifestRef *)others->pdata[i])->name);
    GPtrArray *rest = g_ptr_array_new();
    for (guint i = 0; i < refs->len; i++)
        if (!g_hash_table_remove(names, ((const MetaManifestRef *)refs->pdata[i])->name))
            g_ptr_array_add(rest, refs->pdata[i]);
    return rest;
}

gboolean meta_ledger_enter_difference(MetaLedger *ledger, MetaTable *table, const GPtrArray *a,
                                      const GPtrArray *b, GError **error)
{
    g_autoptr(GPtrArray) only_a = refs_without(a, b);
    g_autoptr(GPtrArray) only_b = refs_without(b, a);
    return meta_ledger_enter(ledger, table, only_a, 1, error) &&
           meta_ledger_enter(ledger, table, only_b, -1, error);
}

gboolean meta_ledger_has_only(const MetaLedger *ledger, gint64 count)
{
    for (guint i = 0; i < meta_ledger_size(ledger); i++)
        if (meta_ledger_line(ledger, i)->count != 0 && meta_ledger_line(ledger, i)->count != count)
            return FALSE;
    return TRUE;
}

int meta_refs_find(const GPtrArray *refs, const char *name)
{
    for (guint i = 0; i < refs->len; i++)
        if (g_str_equal(((const MetaManifestRef *)refs->pdata[i])->name, name))
            return (int)i;
    return -1;
}

GPtrArray *meta_refs_slice(const GPtrArray *refs, guint first, guint end)
{
    GPtrArray *slice = g_ptr_array_new();
    for (guint i = first; i < end; i++)
        g_ptr_array_add(slice, refs->pdata[i]);
    return slice;
}

GPtrArray *meta_refs_of(const MetaRecords *list)
{
    GPtrArray *refs = g_ptr_array_new();
    meta_list_add_refs(list, refs);
    return refs;
}

gboolean meta_refs_have_same_files(MetaTable *table, const GPtrArray *a, const GPtrArray *b)
{
    g_autoptr(MetaLedger) ledger = meta_ledger_new(FALSE);
    return meta_ledger_enter_difference(ledger, table, a, b, NULL) && meta_ledger_has_only(ledger, 0);
}

gboolean meta_refs_fit_onto(MetaTable *table, const GPtrArray *delta, const GPtrArray *base, gint64 *rows)
{
    g_autoptr(MetaLedger) ledger = meta_ledger_new(FALSE);
    if (!meta_ledger_enter(ledger, table, delta, 1, NULL))
        return FALSE;
    *rows = ledger->rows;
    ledger->is_closed = TRUE;
    return meta_ledger_enter(ledger, table, base, 1, NULL) && meta_ledger_has_only(ledger, 1);
}

gboolean meta_snapshot_builds_on(const MetaSnapshot *next, MetaTable *table, const GPtrArray *files)
{
    g_autoptr(MetaRecords) list = meta_snapshot_list(next, META_BASE_LIST, NULL);
    g_autoptr(GPtrArray) base = list != NULL ? meta_refs_of(list) : NULL;
    return base != NULL && meta_refs_have_same_files(table, base, files);
}

gint64 meta_snapshot_number(const MetaSnapshot *snapshot, const char *key, gint64 fallback)
{
    gint64 value = 0;
    return snapshot != NULL && meta_json_as_int(meta_json_get(snapshot->json, key), &value) ? value
                                                                                            : fallback;
}

gboolean meta_snapshot_may_replace_base(const MetaSnapshot *snapshot)
{
    if (!g_str_equal(snapshot->commit_kind, "OVERWRITE"))
        return FALSE;
    g_autoptr(MetaRecords) delta = meta_snapshot_list(snapshot, META_DELTA_LIST, NULL);
    return delta == NULL || delta->rows->len == 0 ||
           (snapshot->commit_user != NULL && g_str_has_prefix(snapshot->commit_user, META_PLAN_USER));
}
