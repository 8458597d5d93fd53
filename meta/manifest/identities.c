/* Collecting the identities of entries, on all cores. */
#include "meta/manifest/scan.h"

gboolean meta_identities_reserve(MetaIdentities *identities, GError **error)
{
    /* While the set doubles, the old slots are there too. */
    gsize size = identities->set.capacity * sizeof(MetaHash) * 3 / 2;
    return meta_reservation_resize(&identities->reservation, size, identities->set.count, error);
}

void meta_identities_clear(MetaIdentities *identities)
{
    meta_hash_set_clear(&identities->set);
    meta_reservation_clear(&identities->reservation);
}

typedef struct {
    MetaIdentities *all;
    GArray *found;
} Collector;

static gpointer collector_new(gpointer all)
{
    return g_memdup2(&(Collector){all, g_array_new(FALSE, FALSE, sizeof(MetaHash))}, sizeof(Collector));
}

static gboolean collector_visit(gpointer collector, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    MetaHash identity = meta_entry_identity(entry);
    g_array_append_val(((Collector *)collector)->found, identity);
    return TRUE;
}

static gboolean collector_flush(gpointer user, GError **error)
{
    Collector *collector = user;
    for (guint i = 0; i < collector->found->len; i++)
        meta_hash_set_add(&collector->all->set, g_array_index(collector->found, MetaHash, i));
    g_array_set_size(collector->found, 0);
    return meta_identities_reserve(collector->all, error);
}

static void collector_free(gpointer collector)
{
    g_array_unref(((Collector *)collector)->found);
    g_free(collector);
}

const MetaVisitor meta_identity_collector = {collector_new, collector_visit, collector_flush, collector_free};
