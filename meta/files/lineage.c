/*
 * Both sides are sums over manifest entries, in which a DELETE cancels its ADD. A manifest that is on both
 * sides need not be read, so only those that a commit has merged are.
 */
#include "meta/files/lineage.h"

#include "meta/manifest/scan.h"

typedef struct {
    MetaManifestRef ref; /* its name and counts alone */
    gint64 weight;       /* how much more often it is on one side than on the other */
    char name[];
} Term;

static gboolean add_list(GHashTable *terms, const MetaSnapshot *snapshot, MetaListKind kind, gint64 weight,
                         GError **error)
{
    g_autoptr(MetaRecords) list = meta_snapshot_list(snapshot, kind, error);
    for (guint i = 0; list != NULL && i < list->rows->len; i++) {
        const MetaManifestRef *ref = &g_array_index(list->rows, MetaManifestRef, i);
        Term *term = g_hash_table_lookup(terms, ref->name);
        if (term == NULL) {
            term = g_malloc0(sizeof *term + strlen(ref->name) + 1);
            g_stpcpy(term->name, ref->name);
            term->ref = (MetaManifestRef){.name = term->name,
                                          .file_size = ref->file_size,
                                          .added = ref->added,
                                          .deleted = ref->deleted};
            g_hash_table_insert(terms, term->name, term);
        }
        term->weight += weight;
    }
    return list != NULL;
}

static gboolean add_lists(GHashTable *terms, const MetaSnapshot *later, const MetaSnapshot *earlier,
                          GError **error)
{
    for (gint64 id = earlier->id + 1; id < later->id; id++) {
        g_autoptr(MetaSnapshot) between =
            meta_keep_going(error) ? meta_snapshot_load(later->branch, id, error) : NULL;
        if (between == NULL || !add_list(terms, between, META_DELTA_LIST, 1, error))
            return FALSE;
    }
    return add_list(terms, earlier, META_BASE_LIST, 1, error) &&
           add_list(terms, earlier, META_DELTA_LIST, 1, error) &&
           add_list(terms, later, META_BASE_LIST, -1, error) &&
           (later->id > earlier->id || add_list(terms, later, META_DELTA_LIST, -1, error));
}

typedef struct {
    MetaHash total;
    gint64 weight; /* of the manifest in hand */
} Sum;

static gboolean add_entry(gpointer user, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    Sum *sum = user;
    MetaHash identity = meta_entry_identity(entry);
    guint64 factor = (guint64)(entry->kind == META_ADD ? sum->weight : -sum->weight);
    sum->total.low += identity.low * factor;
    sum->total.high += identity.high * factor;
    return TRUE;
}

static gboolean add_terms(Sum *sum, MetaTable *table, GHashTable *terms, GError **error)
{
    GHashTableIter iter;
    const Term *term = NULL;
    for (g_hash_table_iter_init(&iter, terms); g_hash_table_iter_next(&iter, NULL, (gpointer *)&term);) {
        sum->weight = term->weight;
        if (term->weight != 0 &&
            !meta_manifest_scan(table, &term->ref, &(MetaVisitor){.visit = add_entry}, sum, error))
            return FALSE;
    }
    return TRUE;
}

gboolean meta_snapshot_descends(const MetaSnapshot *later, const MetaSnapshot *earlier, gboolean *descends,
                                GError **error)
{
    g_autoptr(GHashTable) terms = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GError) failure = NULL;
    Sum sum = {0};
    *descends = later->id >= earlier->id && add_lists(terms, later, earlier, &failure) &&
                add_terms(&sum, later->branch->table, terms, &failure) &&
                meta_hash_equal(sum.total, (MetaHash){0});
    return meta_forgive_loss(failure, error);
}
