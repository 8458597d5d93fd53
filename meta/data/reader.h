/* Columns of one data file in any format, in the types in which they were written. For one thread. */
#pragma once

#include "meta/data/claim.h"
#include "meta/files/file-set.h"

/* Consecutive rows of one column. */
typedef struct {
    gsize count;           /* of rows that are not null */
    const gint16 *present; /* 0 or 1 for each row; NULL if no row is null */
    const void *values;    /* `count` of them, as in MetaValues; or the dictionary */
    const gint32 *indices; /* `count` of them, all valid; NULL without a dictionary */
    gsize dictionary_size; /* a dictionary is the same throughout a group, and lasts until the next */
} MetaColumnBlock;

/* Where the value of the block's `index`th row that is not null is in `values`. */
static inline gsize meta_column_block_slot(const MetaColumnBlock *block, gsize index)
{
    return block->indices != NULL ? (gsize)block->indices[index] : index;
}

/* How much of a manifest entry's statistics is exact, whichever writer made a file such as this. */
typedef enum { META_TRUST_NOTHING, META_TRUST_NULL_COUNT, META_TRUST_BOUNDS } MetaTrust;

/* What a column of a group is held against. */
typedef struct {
    MetaColumnClaim footer; /* a sum only where blocks have no dictionary */
    MetaTrust entry;
} MetaGroupClaims;

typedef struct MetaDataReader MetaDataReader;
typedef struct MetaWitness MetaWitness;

/* `fields` and `field_count` are set before `enter`. Their errors need not blame the file. */
typedef struct {
    gboolean (*enter)(MetaDataReader *reader, guint group, GError **error);
    gboolean (*next)(MetaDataReader *reader, GError **error);
    void (*clear)(MetaDataReader *reader);
} MetaDataReaderOps;

/* Formats embed this first. */
struct MetaDataReader {
    const MetaDataReaderOps *ops;
    char *path;
    GArray *group_starts;    /* gint64: the first row of each row group or stripe, then the row count */
    GPtrArray *stored_names; /* of the file's columns, in order; borrowed strings */
    MetaWitness *witness;

    const MetaField *const *fields;
    guint field_count;
    MetaGroupClaims *statistics; /* one for each field, which `enter` fills in as far as it can */
    MetaColumnBlock *blocks;     /* one for each field; they last until the next call */
    gint64 first_row;            /* of the blocks, in the file */
    gsize row_count;             /* in the blocks: 1 to META_BATCH_SIZE */
    gint64 group_end;
};

/* How stored values are read. The first two are table options. */
typedef struct {
    gboolean legacy_orc_instants;
    gboolean proleptic_orc;
    gboolean glances; /* only the first rows of a file are likely to be wanted */
} MetaDataOptions;

/*
 * Checks the file's size and row count against its entry, and each group's values as its last block is read.
 * From a remote storage it asks for at most `request_size` bytes at once. All errors here blame the file.
 */
MetaDataReader *meta_data_reader_open(MetaTable *table, const MetaDataOptions *options,
                                      const MetaDataFile *file, gsize request_size, GError **error);
void meta_data_reader_free(MetaDataReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaDataReader, meta_data_reader_free)

static inline guint meta_data_reader_group_count(const MetaDataReader *reader)
{
    return reader->group_starts->len - 1;
}

static inline gint64 meta_data_reader_group_start(const MetaDataReader *reader, guint group)
{
    return g_array_index(reader->group_starts, gint64, group);
}

/* Starts on a group that has rows. `fields`, at least one, are the file's own, and stay borrowed. */
gboolean meta_data_reader_enter(MetaDataReader *reader, guint group, const MetaField *const *fields,
                                guint field_count, GError **error);

static inline gboolean meta_data_reader_has_next(const MetaDataReader *reader)
{
    return reader->first_row + (gint64)reader->row_count < reader->group_end;
}

gboolean meta_data_reader_next(MetaDataReader *reader, GError **error);
