#include "meta/audit/survey.h"
#include "meta/base/limits.h"
#include "meta/base/parallel.h"
#include "meta/check/rules.h"
#include "meta/deletion/vector.h"

/* An index file up to this size is fetched in one request, rather than in one for each vector. */
#define MAX_FETCH_SIZE (16 * META_MIB)

/* A data file that has a vector in some root. */
typedef struct {
    MetaHash key;
    const char *name;
    gint64 row_count;
    MetaRootSet live;
} Target;

typedef struct {
    MetaDeletionRef ref;
    guint32 target;
} Vector;

/* An index file, with the vectors that some roots place in it. */
typedef struct {
    MetaHash key;
    MetaNamedFile file;
    GArray *vectors;
    MetaRootSet roots;
} Index;

/* A target is one identity for each level that it has been at. */
typedef struct {
    MetaHash identity;
    Target *target;
} Sighting;

struct MetaVectorRule {
    /* Complete before the first entry is watched. */
    MetaPackedMap indexes;
    MetaPackedMap targets;
    GStringChunk *strings;

    GMutex lock; /* guards `sightings` */
    GArray *sightings;
    MetaFindings *findings;
    MetaRootSet tips;
    MetaRootSet ignoring; /* the roots of the branches whose reads apply no vectors */
};

MetaVectorRule *meta_vector_rule_new(void)
{
    MetaVectorRule *rule = g_new0(MetaVectorRule, 1);
    meta_packed_map_init(&rule->indexes, sizeof(Index));
    meta_packed_map_init(&rule->targets, sizeof(Target));
    rule->strings = g_string_chunk_new(1 << 16);
    g_mutex_init(&rule->lock);
    rule->sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
    return rule;
}

void meta_vector_rule_free(MetaVectorRule *rule)
{
    for (guint i = 0; i < meta_packed_map_count(&rule->indexes); i++)
        g_array_unref(meta_packed_map_at(&rule->indexes, Index, i)->vectors);
    meta_packed_map_clear(&rule->indexes);
    meta_packed_map_clear(&rule->targets);
    g_string_chunk_free(rule->strings);
    g_mutex_clear(&rule->lock);
    g_array_unref(rule->sightings);
    g_free(rule);
}

static MetaHash target_key(MetaSlice partition, gint64 bucket, MetaSlice name)
{
    return meta_hash_extend(meta_bucket_fingerprint(partition, bucket, 0), name);
}

void meta_vector_rule_watch_index(MetaVectorRule *rule, MetaWalk *walk, const MetaIndexEntry *entry,
                                  const MetaNamedFile *file, MetaRootSet roots)
{
    if (entry->vectors.count == 0)
        return;
    MetaHash key = meta_hash_extend(target_key(entry->partition, entry->bucket, entry->stored_name),
                                    entry->vectors.encoded);
    Index *index = meta_packed_map_get(&rule->indexes, key, NULL);
    meta_walk_add(walk, index->roots, roots);
    if (index->vectors != NULL)
        return;
    index->file = *file;
    index->vectors = g_array_new(FALSE, FALSE, sizeof(Vector));
    MetaVectorRange range;
    for (MetaArrayIter iter = meta_array_iter(&entry->vectors); meta_array_next(&iter, &range);) {
        Vector vector = {{.offset = range.offset, .length = range.length, .cardinality = range.cardinality},
                         0};
        Target *target = meta_packed_map_get(
            &rule->targets, target_key(entry->partition, entry->bucket, range.data_file), &vector.target);
        if (target->name == NULL)
            target->name = g_string_chunk_insert_len(rule->strings, (const char *)range.data_file.data,
                                                     (gssize)range.data_file.size);
        g_array_append_val(index->vectors, vector);
    }
}

void meta_vector_rule_watch(MetaVectorRule *rule, const MetaWalkEntry *at)
{
    const MetaEntry *entry = at->entry;
    if (meta_packed_map_count(&rule->targets) == 0 || entry->kind != META_ADD)
        return;
    Sighting sighting = {
        at->identity,
        meta_packed_map_find(&rule->targets, target_key(entry->partition, entry->bucket, entry->file_name))};
    if (sighting.target == NULL)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&rule->lock);
    sighting.target->row_count = MAX(sighting.target->row_count, entry->row_count);
    g_array_append_val(rule->sightings, sighting);
}

/* NULL if the file is out of reach, or has been reported. */
static MetaFile *open_index(MetaFindings *findings, const Index *index, const char *path)
{
    g_autofree char *inner = NULL;
    g_autoptr(MetaStorage) storage = meta_walk_locate(findings->walk, &index->file, &inner, NULL);
    if (meta_findings_contain(findings, path)) {
        meta_findings_block(findings, index->roots);
        return NULL;
    }
    if (storage == NULL)
        return NULL;
    g_autoptr(GError) failure = NULL;
    MetaFile *file = NULL;
    if (storage->remote && (gsize)index->file.size <= MAX_FETCH_SIZE) {
        g_autoptr(GBytes) bytes = meta_storage_read(storage, inner, MAX_FETCH_SIZE, NULL, &failure);
        file = bytes != NULL ? meta_file_new_from_bytes(inner, bytes) : NULL;
    } else {
        file = meta_storage_open(storage, inner, &failure);
    }
    if (file != NULL)
        return file;
    g_autofree char *stray = meta_walk_find_stray(findings->walk, path);
    if (stray == NULL || !meta_directory_is_reported(findings, stray))
        meta_findings_add_failure(findings, path, "index file", failure, index->roots, NULL);
    meta_findings_block(findings, index->roots);
    return NULL;
}

/* Only a tip has this problem: older snapshots keep their vectors even if the table was rewritten first. */
static void report_ignored(const MetaVectorRule *rule, const char *path, MetaRootSet roots, gint64 records)
{
    meta_findings_block(rule->findings, roots);
    MetaRootSet tips = meta_set_and(rule->findings->walk->pool, roots, rule->tips);
    if (meta_set_is_empty(tips))
        return;
    gboolean has_keys = meta_findings_schema(rule->findings, meta_set_last(tips))->primary_keys->len > 0;
    meta_findings_add(rule->findings, &(MetaSubject){META_PROBLEM, "revived-rows", path, roots, NULL},
                      "its vectors delete %" G_GINT64_FORMAT " %s%s, which a read takes again%s since "
                      "deletion-vectors.enabled is no longer set; set it again",
                      records, has_keys ? "record" : "row", records == 1 ? "" : "s",
                      has_keys ? ", unless a newer one has the key," : "");
}

static gboolean judge_index(gsize position, gpointer user, GError **error)
{
    const MetaVectorRule *rule = user;
    const MetaWalk *walk = rule->findings->walk;
    const Index *index = meta_packed_map_at(&rule->indexes, Index, position);
    const char *path = meta_named_file_location(&index->file);
    MetaRootSet certain = meta_set_minus(walk->pool, index->roots, walk->incomplete);
    g_autoptr(MetaFile) file = open_index(rule->findings, index, path);
    MetaRootSet revived = META_NO_ROOTS;
    gint64 revived_count = 0;
    for (guint i = 0; i < index->vectors->len; i++) {
        const Vector *vector = &g_array_index(index->vectors, Vector, i);
        const Target *target = meta_packed_map_at(&rule->targets, Target, vector->target);
        MetaRootSet alone = meta_set_minus(walk->pool, certain, target->live);
        g_autofree char *key = meta_set_is_empty(alone) ? NULL : meta_hash_key("vector\n", target->key);
        if (key != NULL)
            meta_findings_add(rule->findings,
                              &(MetaSubject){META_PROBLEM, "dangling-vector", path, alone, key},
                              "it has a deletion vector for %s, which is not live", target->name);

        g_autoptr(GError) failure = NULL;
        g_autoptr(MetaDeletionVector) read =
            file != NULL ? meta_deletion_vector_read(file, &vector->ref, &failure) : NULL;
        MetaRootSet applies = meta_set_and(walk->pool, index->roots, target->live);
        MetaRootSet ignores = meta_set_and(walk->pool, applies, rule->ignoring);
        if (read != NULL && meta_deletion_vector_cardinality(read) > 0) {
            meta_walk_add(walk, revived, ignores);
            revived_count += meta_set_meets(ignores, rule->tips) ? meta_deletion_vector_cardinality(read) : 0;
        }
        if (read != NULL && !meta_set_is_empty(applies) &&
            meta_deletion_vector_last(read) >= target->row_count)
            meta_damaged(&failure,
                         "the vector deletes row %" G_GINT64_FORMAT " of a file with %" G_GINT64_FORMAT
                         " rows",
                         meta_deletion_vector_last(read), target->row_count);
        if (failure == NULL)
            continue;
        meta_findings_block(rule->findings, applies);
        meta_findings_add(rule->findings,
                          &(MetaSubject){META_PROBLEM, "damaged-vector", path, index->roots, NULL},
                          "for %s, %s", target->name, meta_finding_cause(failure, file->path));
    }
    report_ignored(rule, path, revived, revived_count);
    walk->options.progress->done++;
    return meta_walk_keep_going(walk, error);
}

gboolean meta_vector_rule_judge(MetaVectorRule *rule, MetaFindings *findings, MetaRootSet tips,
                                GError **error)
{
    const MetaWalk *walk = findings->walk;
    rule->findings = findings;
    rule->tips = tips;
    for (guint i = 0; i < walk->branches->len; i++)
        if (findings->schemas->pdata[i] != NULL && !meta_schema_has_vectors(findings->schemas->pdata[i]))
            meta_walk_add(walk, rule->ignoring, meta_walk_branch(walk, i)->roots);
    for (guint i = 0; i < rule->sightings->len; i++) {
        const Sighting *sighting = &g_array_index(rule->sightings, Sighting, i);
        meta_walk_add(walk, sighting->target->live, meta_walk_live(walk, sighting->identity));
    }
    if (meta_packed_map_count(&rule->indexes) > 0)
        meta_progress_begin(walk->options.progress, meta_packed_map_count(&rule->indexes), "index files");
    return meta_parallel_for(meta_packed_map_count(&rule->indexes),
                             meta_storage_parallelism(walk->table->storage), judge_index, rule, error);
}
