#include "meta/rows/scan.h"

#include "meta/manifest/scan.h"
#include "meta/rows/rules.h"
#include "meta/rows/time-travel.h"

typedef struct {
    const MetaScanFilter *filter;
    MetaReadRules rules; /* of the preferred scan */
} Listing;

static gboolean scan_takes(const MetaScan *scan, GTimeZone *zone, const MetaEntry *entry)
{
    return (!scan->has_bucket || entry->bucket == scan->bucket) &&
           (!scan->has_creation_time ||
            (entry->creation_time != META_ABSENT &&
             meta_wall_clock_to_instant(zone, entry->creation_time) >= scan->created_since));
}

static gboolean has_partition(GHashTable *partitions, MetaSlice row)
{
    g_autoptr(GBytes) key = g_bytes_new_static(row.data, row.size);
    return g_hash_table_contains(partitions, key);
}

static gboolean note_partition(gpointer user, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    const Listing *listing = user;
    const MetaScanFilter *filter = listing->filter;
    if (scan_takes(filter->scan->preferred, filter->zone, entry) &&
        meta_read_rules_see(&listing->rules, entry->bucket, entry->level) &&
        !has_partition(filter->partitions, entry->partition))
        g_hash_table_add(filter->partitions, g_bytes_new(entry->partition.data, entry->partition.size));
    return TRUE;
}

gboolean meta_scan_filter_init(MetaScanFilter *filter, const MetaScan *scan, GError **error)
{
    const MetaScan *preferred = scan->preferred;
    *filter = (MetaScanFilter){
        scan, scan->has_creation_time || preferred != NULL ? g_time_zone_new_local() : NULL,
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL)};
    if (preferred == NULL)
        return TRUE;
    Listing listing = {.filter = filter};
    meta_read_rules_init(&listing.rules, preferred->schema);
    meta_read_rules_leave_postponed(&listing.rules, preferred->schema);
    gboolean listed = meta_snapshot_scan_live(preferred->snapshot, &(MetaVisitor){.visit = note_partition},
                                              &listing, error);
    meta_read_rules_clear(&listing.rules);
    return listed;
}

void meta_scan_filter_clear(MetaScanFilter *filter)
{
    g_clear_pointer(&filter->zone, g_time_zone_unref);
    g_clear_pointer(&filter->partitions, g_hash_table_unref);
}

gboolean meta_scan_filter_takes(const MetaScanFilter *filter, const MetaEntry *entry)
{
    return scan_takes(filter->scan, filter->zone, entry) &&
           (filter->scan->preferred == NULL || !has_partition(filter->partitions, entry->partition));
}
