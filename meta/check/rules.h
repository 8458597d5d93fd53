/*
 * The rules of check, one file each. For this folder only. Those with a state of their own watch the entries
 * go by, on several threads, and judge once the walk has ended and it is known where each file is live.
 */
#pragma once

#include "meta/check/findings.h"

/* Statistics files and their sidecars, which meta_check_files() leaves alone. Run it after that. */
gboolean meta_check_statistics(MetaFindings *findings, GError **error);

/* That every file is there, whole and readable. The walk must have been surveyed. */
gboolean meta_check_files(MetaFindings *findings, GError **error);

/* Reports the walk's faults. meta_check_files() ends with it; so must a later rule that reads manifests. */
void meta_check_faults(MetaFindings *findings);

/* That ADD and DELETE entries pair up, and that the live rows make each root's total. */
gboolean meta_check_entries(MetaFindings *findings, GError **error);

/* Snapshot ids, hints, consumers and the latest schema, as they are now. These findings have no roots. */
gboolean meta_check_branches(MetaFindings *findings, GError **error);
/* Whether a writer at work could be the cause of one of those. */
gboolean meta_finding_may_be_transient(const MetaFinding *finding);

/* Across a rollback, the walk may have read a snapshot of the old line, and the next one of the new. */
gboolean meta_check_rule_out_rollback(MetaFindings *findings, GError **error);
/* Gives a writer time to finish, and adds what is still wrong with the branches then. */
gboolean meta_check_wait_for_writers(MetaFindings *findings, gboolean with_branches, GError **error);
/* An expiry that was cut short leaves a branch's oldest snapshots without files that no later one needs. */
void meta_check_diagnose_expiry(MetaFindings *findings, const MetaWalkBranch *branch);

/* That each partition's directory is where Java looks. Zero it to start; judge before meta_check_files(). */
typedef struct {
    gboolean searched; /* atomic: some file had to be found by its name */
} MetaDirectoryRule;
void meta_directory_rule_watch(MetaDirectoryRule *rule, const MetaWalkEntry *at);
gboolean meta_directory_rule_judge(const MetaDirectoryRule *rule, MetaFindings *findings, GError **error);
/* Whether it has found fault with the partition directory that has this file. */
gboolean meta_directory_is_reported(MetaFindings *findings, const char *path);

/* That the files of one level above 0 have disjoint key ranges. */
typedef struct MetaLevelRule MetaLevelRule;
MetaLevelRule *meta_level_rule_new(void);
void meta_level_rule_watch(MetaLevelRule *rule, const MetaWalkEntry *at);
gboolean meta_level_rule_judge(MetaLevelRule *rule, MetaFindings *findings, GError **error);
void meta_level_rule_free(MetaLevelRule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaLevelRule, meta_level_rule_free)

/* That column sequences are well formed, and are what a compaction's inputs give. */
typedef struct MetaSequenceRule MetaSequenceRule;
MetaSequenceRule *meta_sequence_rule_new(void);
void meta_sequence_rule_watch(MetaSequenceRule *rule, const MetaWalkEntry *at);
gboolean meta_sequence_rule_judge(MetaSequenceRule *rule, MetaFindings *findings, GError **error);
void meta_sequence_rule_free(MetaSequenceRule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaSequenceRule, meta_sequence_rule_free)

/* That each deletion vector is whole, fits a live file and is applied in `tips`. After meta_check_files(). */
typedef struct MetaVectorRule MetaVectorRule;
MetaVectorRule *meta_vector_rule_new(void);
void meta_vector_rule_watch_index(MetaVectorRule *rule, MetaWalk *walk, const MetaIndexEntry *entry,
                                  const MetaNamedFile *file, MetaRootSet roots);
void meta_vector_rule_watch(MetaVectorRule *rule, const MetaWalkEntry *at);
gboolean meta_vector_rule_judge(MetaVectorRule *rule, MetaFindings *findings, MetaRootSet tips,
                                GError **error);
void meta_vector_rule_free(MetaVectorRule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaVectorRule, meta_vector_rule_free)

/* The latest snapshot of every branch; unless `snapshot_id` is META_ABSENT, that one of `branch`. */
MetaRootSet meta_find_tips(const MetaWalk *walk, const MetaBranch *branch, gint64 snapshot_id);

gboolean meta_schema_has_vectors(const MetaSchema *schema);
/* Those of `roots` in which a batch read needs the entry's own file. */
MetaRootSet meta_reads_of_entry(const MetaFindings *findings, const MetaWalkEntry *at, MetaRootSet roots);
/* The same where the kind of file tells. A list or a manifest has `scanners`, and vectors have their rule. */
MetaRootSet meta_reads_of_file(const MetaFindings *findings, MetaFileKind kind, MetaRootSet roots);

/* The fingerprint of a bucket, or of something in it that `number` stands for. */
static inline MetaHash meta_bucket_fingerprint(MetaSlice partition, gint64 bucket, gint64 number)
{
    const gint64 numbers[] = {bucket, number};
    return meta_hash_extend(meta_hash(partition), (MetaSlice){(const guint8 *)numbers, sizeof numbers});
}
