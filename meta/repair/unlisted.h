/* The files in manifest/ that nothing names; a lost file may have named them. For this folder only. */
#pragma once

#include "meta/repair/mender.h"

/* The MetaDirEntry of those whose names start with `prefix`, borrowed from meta_mender_unheld(). */
GPtrArray *meta_unlisted_files(MetaMender *mender, const char *prefix, GError **error);

/* The readable manifests of changelogs, or else of data files: MetaManifestRef with just name and size. */
GPtrArray *meta_unlisted_manifests(MetaMender *mender, const MetaSchema *schema, gboolean of_changelogs,
                                   GError **error);

/* Whether one writer made the two names, one right after the other. */
gboolean meta_name_follows(const char *earlier, const char *later);

/* What the entries of some manifests amount to. */
typedef struct {
    const char *changelog_prefix;
    gint64 count;
    gint64 rows; /* added less deleted */
    gint64 deletes;
    gint64 compacted; /* ADDs that a compaction wrote or moved */
    gint64 changelogs;
    gint64 schema_id;
    gint64 next_row_id;
} MetaEntryTally;

gboolean meta_tally_entries(MetaTable *table, const MetaSchema *schema, const GPtrArray *refs,
                            MetaEntryTally *tally, GError **error);
