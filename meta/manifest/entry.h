/* One record of a manifest: a data file added or deleted. */
#pragma once

#include "meta/manifest/list.h"

typedef enum { META_SOURCE_APPEND, META_SOURCE_COMPACT } MetaFileSource;

#define META_POSTPONE_BUCKET (-2)

/* Where an entry is in its manifest. */
typedef struct {
    guint32 block; /* the offset of its Avro block */
    guint32 index; /* within that block */
} MetaEntryPosition;

/* It borrows from the block that is being decoded. What is not stored is META_ABSENT, or has no data. */
typedef struct {
    gint64 kind;         /* MetaEntryKind */
    MetaSlice partition; /* a BinaryRow, like the keys */
    gint64 bucket;
    gint64 total_buckets;

    MetaSlice file_name; /* checked to be a plain name */
    gint64 file_size;
    gint64 row_count;
    MetaSlice min_key;
    MetaSlice max_key;
    MetaStats key_stats;
    MetaStats value_stats;
    gint64 min_sequence;
    gint64 max_sequence;
    gint64 schema_id;
    gint64 level;
    MetaArray extra_files; /* MetaSlice, not checked */
    gint64 creation_time;  /* the writer's wall clock, in milliseconds */
    gint64 delete_row_count;
    MetaSlice embedded_index;
    gint64 file_source;         /* MetaFileSource */
    MetaArray value_stats_cols; /* MetaSlice */
    MetaSlice external_path;
    gint64 first_row_id;
    MetaArray write_cols;           /* MetaSlice */
    MetaArray write_cols_sequences; /* gint64 */

    gint64 version;
    const MetaManifestRef *manifest;
    MetaEntryPosition position;
} MetaEntry;

MetaDecoder *meta_entry_decoder(const MetaAvroFile *manifest, GError **error);
gboolean meta_entry_check(const MetaEntry *entry, GError **error);

/* What a DELETE must share with an ADD to cancel it. The level is part of it: a file can move up. */
MetaHash meta_entry_identity(const MetaEntry *entry);

/* Whether a file holds a blob or vector column, rather than ordinary ones. */
gboolean meta_file_name_is_dedicated(const char *name);

/*
 * Under precommit-compact, Flink joins the changelog files of several buckets into one, the pack. Each keeps
 * its entry, with its own size and a name that leads to the pack.
 */
static inline gboolean meta_file_name_is_packed(MetaSlice name)
{
    return meta_slice_has_prefix(name, "compacted-changelog-");
}

/* The name of such a file's pack. Sets `*bucket` if the pack can be in another bucket than the entry. */
char *meta_file_name_pack(MetaSlice name, gint64 *bucket);

/* "parquet" and so on: the name's extension, past any compression suffix. No data if it has none. */
MetaSlice meta_file_name_format(MetaSlice name);
