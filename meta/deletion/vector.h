/* Deletion vectors: which rows of a data file are deleted, by their position in it. */
#pragma once

#include "meta/base/positions.h"
#include "meta/files/file-set.h"
#include "meta/manifest/index.h"

#define META_VECTOR_FILE_VERSION 1
#define META_VECTOR_MAGIC_32 0x5e43f2d0
#define META_VECTOR_MAGIC_64 0xd1d33964

/* Where a vector is. Index files never change, so equal path and offset mean an equal vector. */
typedef struct {
    const char *path;          /* of the index file, in the table */
    const char *external_path; /* NULL unless it is there instead */
    gint64 offset;
    gint64 length;
    gint64 cardinality; /* META_ABSENT before Paimon 1.0 */
} MetaDeletionRef;

/* The vectors of a snapshot, by data file. */
typedef struct MetaDeletions MetaDeletions;

/* Reads the index manifest alone. `schema` is the reader's. */
MetaDeletions *meta_deletions_load(const MetaSnapshot *snapshot, MetaSchema *schema, GError **error);
void meta_deletions_unref(MetaDeletions *deletions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaDeletions, meta_deletions_unref)

/* NULL if the file has none. */
const MetaDeletionRef *meta_deletions_find(const MetaDeletions *deletions, const MetaDataFile *file);

/* Immutable once read. */
typedef struct MetaDeletionVector MetaDeletionVector;

/*
 * Reads the 32-bit or 64-bit vector that `ref` places in the open index file, and verifies its length, its
 * checksum, its structure and its cardinality. The paths in `ref` are not used. Errors blame the file.
 */
MetaDeletionVector *meta_deletion_vector_read(MetaFile *index, const MetaDeletionRef *ref, GError **error);
void meta_deletion_vector_free(MetaDeletionVector *vector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaDeletionVector, meta_deletion_vector_free)

gint64 meta_deletion_vector_cardinality(const MetaDeletionVector *vector);

/* The highest deleted position; -1 if there is none. */
gint64 meta_deletion_vector_last(const MetaDeletionVector *vector);

void meta_deletion_vector_visit_runs(const MetaDeletionVector *vector, MetaRunFunc visit, gpointer user);

/* Clears, in a bitmap of `count` bits whose lowest stands for position `first`, those of deleted rows. */
void meta_deletion_vector_apply(const MetaDeletionVector *vector, gint64 first, gint64 count, guint64 *bits);
