#include "meta/files/indexed.h"
#include "meta/manifest/scan.h"
#include "meta/rows/sieve-steps.h"

static gboolean sift_entry(gpointer user, const MetaEntry *entry, GError **error)
{
    MetaSifting *sifting = user;
    g_autofree char *path = meta_data_file_path(sifting->file);
    MetaIndexedFile file = {sifting->plan->table, entry, sifting->file->layout, .path = path};
    MetaPositions *found = NULL;
    if (!meta_indexed_file_search(&file, sifting->condition, &found, error))
        return FALSE;
    meta_positions_intersect(&sifting->wanted, found);
    return TRUE;
}

gboolean meta_sift_by_indexes(MetaSifting *sifting, GError **error)
{
    const MetaDataFile *file = sifting->file;
    g_autoptr(GError) failure = NULL;
    /* During a long read a manifest can be merged away and expire, while its files stay live. */
    return !file->has_indexes ||
           meta_manifest_visit_at(sifting->plan->table, &(MetaManifestRef){.name = file->manifest},
                                  file->position, sift_entry, sifting, &failure) ||
           meta_forgive_missing(failure, error);
}
