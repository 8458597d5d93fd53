/* Every file that one snapshot needs: what a restorable copy of it consists of. */
#pragma once

#include "meta/table/snapshot.h"

typedef enum {
    META_FILE_ROOT, /* the JSON of a snapshot, a tag or a changelog */
    META_FILE_SCHEMA,
    META_FILE_LIST,
    META_FILE_MANIFEST,
    META_FILE_MANIFEST_EXTRA, /* a manifest's sidecar */
    META_FILE_REASSIGN_PLAN,
    META_FILE_INDEX_MANIFEST,
    META_FILE_INDEX,
    META_FILE_STATISTICS,
    META_FILE_SIDECAR, /* of a statistics file; Paimon's own orphan cleanup may have deleted it */
    META_FILE_DATA,
    META_FILE_CHANGELOG,
    META_FILE_EXTRA, /* beside a data or changelog file */
    META_FILE_BLOB_PACK,
} MetaFileKind;

/* "manifest list", "data file" and so on. */
const char *meta_file_kind_name(MetaFileKind kind);

/* A file as the metadata names it. It need not exist. */
typedef struct {
    MetaFileKind kind;
    const char *path;     /* in the table; for an external file, where it would be */
    const char *external; /* its URI, or NULL. A blob pack always has one, even inside the table */
    gint64 size;          /* as recorded, or META_ABSENT */
} MetaNamedFile;

/* Its URI if it has one, or else its path: what findings call it. */
static inline const char *meta_named_file_location(const MetaNamedFile *file)
{
    return file->external != NULL ? file->external : file->path;
}

/* `file` lasts for the call. */
typedef gboolean (*MetaNamedFileFunc)(gpointer user, const MetaNamedFile *file, GError **error);

/*
 * Visits each file at least once, in no fixed order, one call at a time but from any thread. The schemas are
 * those that the snapshot, its live files and its statistics name. A tag has no changelog. Fails if any
 * metadata cannot be read.
 */
gboolean meta_snapshot_visit_files(const MetaSnapshot *snapshot, MetaNamedFileFunc visit, gpointer user,
                                   GError **error);
