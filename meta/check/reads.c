/* Which files Java's batch read of all rows opens, by the options of each branch's latest schema. */
#include "meta/check/rules.h"

gboolean meta_schema_has_vectors(const MetaSchema *schema)
{
    return meta_schema_flag(schema, "deletion-vectors.enabled", FALSE);
}

static gboolean reads_index_manifest(const MetaReadRules *rules, const MetaEntry *entry G_GNUC_UNUSED)
{
    return rules->deletion_vectors;
}

static gboolean reads_data_file(const MetaReadRules *rules, const MetaEntry *entry)
{
    return meta_read_rules_see(rules, entry->bucket, entry->level);
}

static MetaRootSet keep_readers(const MetaFindings *findings, MetaRootSet roots,
                                gboolean (*reads)(const MetaReadRules *rules, const MetaEntry *entry),
                                const MetaEntry *entry)
{
    const MetaWalk *walk = findings->walk;
    for (guint i = 0; i < walk->branches->len; i++)
        if (findings->schemas->pdata[i] != NULL &&
            !reads(&g_array_index(findings->rules, MetaReadRules, i), entry))
            roots = meta_set_minus(walk->pool, roots, meta_walk_branch(walk, i)->roots);
    return roots;
}

MetaRootSet meta_reads_of_entry(const MetaFindings *findings, const MetaWalkEntry *at, MetaRootSet roots)
{
    return keep_readers(findings, meta_set_and(at->walk->pool, roots, at->manifest->data.set),
                        reads_data_file, at->entry);
}

MetaRootSet meta_reads_of_file(const MetaFindings *findings, MetaFileKind kind, MetaRootSet roots)
{
    switch (kind) {
    case META_FILE_ROOT:
    case META_FILE_SCHEMA:
    case META_FILE_BLOB_PACK:
        return roots;
    case META_FILE_INDEX_MANIFEST:
        return keep_readers(findings, roots, reads_index_manifest, NULL);
    default:
        return META_NO_ROOTS;
    }
}
