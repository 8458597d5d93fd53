/* Which columns a data file holds, and what each position in its rows and arrays stands for. */
#pragma once

#include "meta/manifest/entry.h"

typedef struct {
    const MetaField *written; /* in the file's schema; NULL for a system field */
    const MetaField *current; /* the same field id in the reader's schema; NULL if that has none */
} MetaColumn;

/* The arrays hold MetaColumn. Files with the same schema, writeCols and statistics columns share one. */
typedef struct {
    MetaSchema *schema;
    GArray *columns; /* the table fields in physical order: the positions of _WRITE_COLS_SEQUENCES */
    GArray *stats;   /* the positions of _VALUE_STATS, in which system fields do count */
    GArray *keys;    /* the positions of _MIN_KEY, _MAX_KEY and _KEY_STATS */
    /* Paimon 0.4 and 0.5 could store a table without a primary key as whole rows with a count each. */
    gboolean counts_rows;
    GSList *memory; /* of ROW columns that are written in part */
} MetaLayout;

/* `written` is the entry's own schema. `current` must outlive the layout. */
MetaLayout *meta_layout_new(const MetaEntry *entry, MetaSchema *written, const MetaSchema *current);
void meta_layout_free(MetaLayout *layout);

/* The statistics that `layout->stats` describes. */
static inline const MetaStats *meta_layout_value_stats(const MetaLayout *layout, const MetaEntry *entry)
{
    return layout->counts_rows ? &entry->key_stats : &entry->value_stats;
}

typedef enum {
    META_SEQUENCES_ARRAY,     /* stored, one for each column */
    META_SEQUENCES_FILE,      /* none stored: the file's maximum stands for all */
    META_SEQUENCES_MALFORMED, /* stored, but not one for each column: the same */
} MetaSequenceSource;

const char *meta_sequence_source_name(MetaSequenceSource source);

/* Sets `sequences` (gint64) to the newest sequence number that wrote each of `layout->columns`. */
MetaSequenceSource meta_entry_sequences(const MetaEntry *entry, const MetaLayout *layout, GArray *sequences);
