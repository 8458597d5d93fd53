#include "meta/rows/scan.h"

#include "meta/manifest/scan.h"
#include "meta/rows/rules.h"
#include "meta/rows/time-travel.h"

typedef struct {
    const MetaScan *scan;
    GTimeZone *zone;
    GHashTable *partitions; /* the rows of those that the preferred scan reads, as GBytes */
    MetaReadRules rules;    /* of the scan, while its partitions are listed */
    MetaFileChoice choose;
    gpointer user;
} Filter;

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
    Filter *filter = user;
    if (scan_takes(filter->scan, filter->zone, entry) &&
        meta_read_rules_see(&filter->rules, entry->bucket, entry->level) &&
        !has_partition(filter->partitions, entry->partition))
        g_hash_table_add(filter->partitions, g_bytes_new(entry->partition.data, entry->partition.size));
    return TRUE;
}

static gboolean list_partitions(const MetaScan *scan, GTimeZone *zone, GHashTable *partitions, GError **error)
{
    Filter filter = {.scan = scan, .zone = zone, .partitions = partitions};
    meta_read_rules_init(&filter.rules, scan->schema);
    meta_read_rules_leave_postponed(&filter.rules, scan->schema);
    gboolean listed =
        meta_snapshot_scan_live(scan->snapshot, &(MetaVisitor){.visit = note_partition}, &filter, error);
    meta_read_rules_clear(&filter.rules);
    return listed;
}

static gboolean takes_entry(gpointer user, const MetaEntry *entry, const MetaPartition *partition)
{
    const Filter *filter = user;
    return scan_takes(filter->scan, filter->zone, entry) &&
           (filter->scan->preferred == NULL || !has_partition(filter->partitions, entry->partition)) &&
           (filter->choose == NULL || filter->choose(filter->user, entry, partition));
}

MetaFileSet *meta_scan_load_files(const MetaScan *scan, MetaFileChoice choose, gpointer user, GError **error)
{
    gboolean needs_zone = scan->has_creation_time || scan->preferred != NULL;
    g_autoptr(GTimeZone) zone = needs_zone ? g_time_zone_new_local() : NULL;
    g_autoptr(GHashTable) partitions =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    if (scan->preferred != NULL && !list_partitions(scan->preferred, zone, partitions, error))
        return NULL;
    Filter filter = {.scan = scan, .zone = zone, .partitions = partitions, .choose = choose, .user = user};
    return meta_file_set_load(scan->snapshot, scan->schema, takes_entry, &filter, error);
}
