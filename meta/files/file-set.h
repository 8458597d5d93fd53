/* A snapshot's live files, held in memory without their statistics: for work that needs them side by side. */
#pragma once

#include "meta/manifest/resolver.h"

/* Everything it points to belongs to the set. Equal partitions and layouts are the same pointer. */
typedef struct {
    const MetaPartition *partition;
    const MetaLayout *layout;
    const char *directory; /* in the table, ending in "/" */
    const char *name;
    const char *external_path;
    /* One for each of the layout's columns; NULL where `max_sequence` stands for all. */
    const gint64 *sequences;
    const MetaSlice *keys; /* the least and the greatest key row; NULL without a primary key */
    const char *manifest;  /* with `position`, where its entry is: statistics are read again from there */
    MetaEntryPosition position;
    gint64 file_size;
    gint64 row_count;
    gint64 min_sequence;
    gint64 max_sequence;
    gint64 first_row_id;
    gint64 creation_time; /* the writer's wall clock */
    gint32 bucket;
    gint32 level;
    guint32 order; /* its place among the live files, which breaks ties between sequence numbers */
    guint has_retracts : 1;
    guint retracts_unknown : 1; /* up to Paimon 0.7 they were not counted */
    guint from_append : 1;      /* _FILE_SOURCE says APPEND */
    guint has_indexes : 1;
} MetaDataFile;

typedef struct {
    GArray *files; /* MetaDataFile, in manifest order until someone sorts them */
    MetaSchema *schema;

    MetaResolver *resolver;
    GStringChunk *strings;
    GPtrArray *memory;
    GString *path; /* of the file that is being added, as are the sequences */
    GArray *sequences;
} MetaFileSet;

/* An empty one. `schema` is the reader's, which may be newer than the files'. */
MetaFileSet *meta_file_set_new(MetaBranch *branch, MetaSchema *schema);
gboolean meta_file_set_add(MetaFileSet *set, const MetaEntry *entry, GError **error);

typedef gboolean (*MetaFileChoice)(gpointer user, const MetaEntry *entry, const MetaPartition *partition);
/* The snapshot's live files; without `choose`, all of them. */
MetaFileSet *meta_file_set_load(const MetaSnapshot *snapshot, MetaSchema *schema, MetaFileChoice choose,
                                gpointer user, GError **error);
void meta_file_set_unref(MetaFileSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaFileSet, meta_file_set_unref)

char *meta_data_file_path(const MetaDataFile *file);

typedef enum { META_FORMAT_PARQUET, META_FORMAT_ORC, META_FORMAT_AVRO, META_FORMAT_OTHER } MetaDataFormat;

MetaDataFormat meta_data_file_format(const MetaDataFile *file);

/* The field of the file's own schema that holds `field`; NULL if the file has none. */
const MetaField *meta_data_file_field(const MetaDataFile *file, const MetaField *field);

/* Its place among the partition keys, whose values come from the manifest and not from files; or -1. */
int meta_data_file_partition_position(const MetaDataFile *file, const MetaField *field);

/* The newest sequence number that wrote position `column` of the file's layout. */
static inline gint64 meta_data_file_sequence(const MetaDataFile *file, guint column)
{
    return file->sequences != NULL ? file->sequences[column] : file->max_sequence;
}

/* Inclusive. */
static inline gint64 meta_data_file_last_row_id(const MetaDataFile *file)
{
    return meta_add(meta_add(file->first_row_id, file->row_count), -1);
}
