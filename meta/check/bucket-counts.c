/* A key's bucket depends on the bucket count, so files written for two counts can both have the key. */
#include "meta/check/tips.h"

/* The files of a partition that were written for the fewest buckets, or for the most. */
typedef struct {
    const MetaBucketFile *first;
    guint file_count;
    MetaRootSet live;
} Side;

static void add_to_side(Side *side, const MetaWalk *walk, const MetaBucketFile *file, gboolean replaces)
{
    if (replaces)
        *side = (Side){.first = file};
    side->file_count += file->total_buckets == side->first->total_buckets;
    if (file->total_buckets == side->first->total_buckets)
        meta_walk_add(walk, side->live, meta_walk_live(walk, file->identity));
}

typedef struct {
    MetaHash key; /* the identity of `most.first`, whose path names the partition */
    Side fewest;
    Side most;
} Mixture;

typedef struct {
    const MetaTip *tip;
    MetaPackedMap mixtures;
} Mixtures;

static gboolean report_mixture(gpointer user, const MetaWalkEntry *at, GError **error)
{
    const Mixtures *all = user;
    const Mixture *mixture = meta_packed_map_find(&all->mixtures, at->identity);
    if (mixture == NULL)
        return TRUE;
    const MetaPartition *partition = meta_resolver_partition(at->resolver, at->entry->partition, error);
    if (partition == NULL)
        return FALSE;
    MetaFindings *findings = all->tip->findings;
    gsize size = strlen(partition->directory);
    g_autofree char *path = size > 0 ? g_strndup(partition->directory, size - 1) : g_strdup(".");
    MetaRootSet roots = meta_set_and(at->walk->pool, mixture->fewest.live, mixture->most.live);
    gboolean has_keys = mixture->most.first->has_keys != 0;
    meta_findings_block(findings, has_keys ? roots : META_NO_ROOTS);
    meta_findings_add(
        findings, &(MetaSubject){META_PROBLEM, "mixed-bucket-count", path, roots, NULL},
        "totalBuckets is %d in %u of the %s's files and %d in %u, so %swriters fail; rewrite it "
        "with INSERT OVERWRITE",
        mixture->fewest.first->total_buckets, mixture->fewest.file_count,
        all->tip->schema->partition_keys->len > 0 ? "partition" : "table", mixture->most.first->total_buckets,
        mixture->most.file_count, has_keys ? "a key can have a row in two buckets, and " : "");
    return TRUE;
}

/* Returns where the partition's files end. */
static guint count_partition(Mixtures *all, guint first)
{
    const MetaTip *tip = all->tip;
    Mixture found = {0};
    guint end = first;
    for (;
         end < tip->files->len && meta_tip_file(tip, end)->partition == meta_tip_file(tip, first)->partition;
         end++) {
        const MetaBucketFile *file = meta_tip_file(tip, end);
        if (file->total_buckets <= 0)
            continue;
        gboolean is_first = found.most.first == NULL;
        add_to_side(&found.fewest, tip->findings->walk, file,
                    is_first || file->total_buckets < found.fewest.first->total_buckets);
        add_to_side(&found.most, tip->findings->walk, file,
                    is_first || file->total_buckets > found.most.first->total_buckets);
    }
    if (found.most.first != NULL && found.most.first->total_buckets != found.fewest.first->total_buckets) {
        found.key = found.most.first->identity;
        *(Mixture *)meta_packed_map_get(&all->mixtures, found.key, NULL) = found;
    }
    return end;
}

gboolean meta_check_bucket_counts(MetaTip *tip, GError **error)
{
    Mixtures all = {.tip = tip};
    meta_packed_map_init(&all.mixtures, sizeof(Mixture));
    for (guint first = 0; first < tip->files->len;)
        first = count_partition(&all, first);
    tip->has_mixed_counts = meta_packed_map_count(&all.mixtures) > 0;
    gboolean ok = !tip->has_mixed_counts ||
                  meta_walk_revisit(tip->findings->walk, meta_set_of(tip->root), report_mixture, &all, error);
    meta_packed_map_clear(&all.mixtures);
    return ok;
}
