/* Columns of one data file in any format, in the types in which they were written. For one thread. */
#pragma once

#include "sketch/rows/files/claim.h"
#include "sketch/rows/rows.h"

/* Consecutive rows of one column. */
typedef struct {
    gsize count;           /* of rows that are not null */
    const gint16 *present; /* 0 or 1 for each row; NULL if no row is null */
    const void *values;    /* `count` of them, as in SketchValues; or the dictionary */
    const gint32 *indices; /* `count` of them, all valid; NULL without a dictionary */
    gsize dictionary_size; /* a dictionary is the same throughout a group, and lasts until the next */
} SketchBlock;

/* Where the value of the block's `index`th row that is not null is in `values`. */
static inline gsize sketch_block_slot(const SketchBlock *block, gsize index)
{
    return block->indices != NULL ? (gsize)block->indices[index] : index;
}

/* How much of a manifest entry's statistics is exact, whichever writer made a file such as this. */
typedef enum { SKETCH_TRUST_NOTHING, SKETCH_TRUST_NULL_COUNT, SKETCH_TRUST_BOUNDS } SketchTrust;

/* What a column of a group is held against. */
typedef struct {
    SketchClaim footer; /* a sum only where blocks have no dictionary */
    SketchTrust entry;
} SketchStatistics;

typedef struct SketchReader SketchReader;
typedef struct SketchWitness SketchWitness;

/* `fields` and `field_count` are set before `enter`. Their errors need not blame the file. */
typedef struct {
    gboolean (*enter)(SketchReader *reader, guint group, GError **error);
    gboolean (*next)(SketchReader *reader, GError **error);
    void (*clear)(SketchReader *reader);
} SketchReaderOps;

/* Formats embed this first. */
struct SketchReader {
    const SketchReaderOps *ops;
    char *path;
    GArray *group_starts;    /* gint64: the first row of each row group or stripe, then the row count */
    GPtrArray *stored_names; /* of the file's columns, in order; borrowed strings */
    SketchWitness *witness;

    const MetaField *const *fields;
    guint field_count;
    SketchStatistics *statistics; /* one for each field, which `enter` fills in as far as it can */
    SketchBlock *blocks;          /* one for each field; they last until the next call */
    gint64 first_row;             /* of the blocks, in the file */
    gsize row_count;              /* in the blocks: 1 to SKETCH_BATCH_SIZE */
    gint64 group_end;
};

typedef enum { SKETCH_PARQUET, SKETCH_ORC, SKETCH_AVRO, SKETCH_OTHER_FORMAT } SketchFormat;

SketchFormat sketch_file_format(const MetaDataFile *file);

/* The field of the file's own schema that holds `field`; NULL if the file has none. */
const MetaField *sketch_file_field(const MetaDataFile *file, const MetaField *field);

/* Its place among the partition keys, whose values come from the manifest and not from files; or -1. */
int sketch_partition_position(const MetaDataFile *file, const MetaField *field);

/*
 * Checks the file's size and row count against its entry, and each group's values as its last block is read.
 * From a remote storage it asks for at most `request_size` bytes at once. All errors here blame the file.
 */
SketchReader *sketch_reader_open(const SketchPlan *plan, const MetaDataFile *file, gsize request_size,
                                 GError **error);
void sketch_reader_free(SketchReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SketchReader, sketch_reader_free)

static inline guint sketch_reader_group_count(const SketchReader *reader)
{
    return reader->group_starts->len - 1;
}

static inline gint64 sketch_reader_group_start(const SketchReader *reader, guint group)
{
    return g_array_index(reader->group_starts, gint64, group);
}

/* Starts on a group that has rows. `fields`, at least one, are the file's own, and stay borrowed. */
gboolean sketch_reader_enter(SketchReader *reader, guint group, const MetaField *const *fields,
                             guint field_count, GError **error);

static inline gboolean sketch_reader_has_next(const SketchReader *reader)
{
    return reader->first_row + (gint64)reader->row_count < reader->group_end;
}

gboolean sketch_reader_next(SketchReader *reader, GError **error);
