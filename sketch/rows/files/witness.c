#include "sketch/rows/files/witness.h"

/* One column of the current group. */
typedef struct {
    SketchClaim entry; /* its bounds only: a count is the whole file's */
    SketchSeen seen;
    enum { DICTIONARY_UNSEEN, DICTIONARY_WITHIN_BOUNDS, DICTIONARY_BEYOND_BOUNDS } dictionary;
} Watch;

typedef struct {
    gint64 rows;
    gint64 nulls;
} Counts;

struct SketchWitness {
    const MetaDataFile *file;
    /* By position in the file's schema. */
    SketchClaim *entry_claims;
    Counts *counts; /* of the groups so far */

    Watch *watches; /* one for each of the reader's fields */
    gint64 group_rows;
};

SketchWitness *sketch_witness_new(const MetaDataFile *file, SketchClaim *entry_claims)
{
    SketchWitness *witness = g_new(SketchWitness, 1);
    *witness =
        (SketchWitness){file, entry_claims, g_new0(Counts, file->layout->schema->fields->len), NULL, 0};
    return witness;
}

void sketch_witness_free(SketchWitness *witness)
{
    g_free(witness->entry_claims);
    g_free(witness->counts);
    g_free(witness->watches);
    g_free(witness);
}

/* An entry says nothing of Paimon's system columns, which are not in the schema. */
static SketchTrust trust_in(const SketchWitness *witness, const SketchReader *reader, guint column)
{
    const MetaField *field = reader->fields[column];
    return meta_schema_field_with_id(witness->file->layout->schema, field->id) == field
               ? reader->statistics[column].entry
               : SKETCH_TRUST_NOTHING;
}

void sketch_witness_enter(SketchWitness *witness, const SketchReader *reader)
{
    witness->group_rows = reader->group_end - reader->first_row;
    witness->watches = g_renew(Watch, witness->watches, reader->field_count);
    for (guint i = 0; i < reader->field_count; i++) {
        gboolean has_bounds = trust_in(witness, reader, i) == SKETCH_TRUST_BOUNDS;
        witness->watches[i] =
            (Watch){has_bounds ? witness->entry_claims[reader->fields[i]->position] : SKETCH_NO_CLAIM,
                    SKETCH_NOTHING_SEEN, DICTIONARY_UNSEEN};
        witness->watches[i].entry.null_count = -1;
    }
}

/* Mostly a dictionary is within the bounds, and vouches for all its rows. An entry that no row has may not
 * be.
 */
static void watch_dictionary(Watch *watch, const SketchClaim *footer, SketchStorage storage,
                             const SketchBlock *block)
{
    if (watch->dictionary == DICTIONARY_UNSEEN) {
        SketchSeen with_all = watch->seen;
        sketch_seen_widen(&with_all, storage, block->values, block->dictionary_size);
        gboolean is_within =
            sketch_claim_bounds_hold(footer, &with_all) && sketch_claim_bounds_hold(&watch->entry, &with_all);
        watch->dictionary = is_within ? DICTIONARY_WITHIN_BOUNDS : DICTIONARY_BEYOND_BOUNDS;
        if (is_within)
            watch->seen = with_all;
    }
    gsize width = sketch_storage_width(storage);
    for (gsize i = 0; watch->dictionary == DICTIONARY_BEYOND_BOUNDS && i < block->count; i++)
        sketch_seen_widen(&watch->seen, storage, (const guint8 *)block->values + block->indices[i] * width,
                          1);
}

static gboolean end_group(SketchWitness *witness, const SketchReader *reader, guint column, GError **error)
{
    const MetaField *field = reader->fields[column];
    const Watch *watch = &witness->watches[column];
    SketchClaim entry = watch->entry;
    SketchSeen in_file = watch->seen;
    if (trust_in(witness, reader, column) != SKETCH_TRUST_NOTHING) {
        Counts *counts = &witness->counts[field->position];
        in_file.null_count = counts->nulls += watch->seen.null_count;
        counts->rows += witness->group_rows;
        if (counts->rows == witness->file->row_count)
            entry.null_count = witness->entry_claims[field->position].null_count;
    }
    return sketch_claim_check(&entry, &in_file, field, "its manifest entry", error) &&
           sketch_claim_check(&reader->statistics[column].footer, &watch->seen, field, "its footer", error);
}

gboolean sketch_witness_watch(SketchWitness *witness, const SketchReader *reader, GError **error)
{
    for (guint i = 0; i < reader->field_count; i++) {
        const SketchBlock *block = &reader->blocks[i];
        const SketchClaim *footer = &reader->statistics[i].footer;
        SketchStorage storage = sketch_storage_of(&reader->fields[i]->type);
        Watch *watch = &witness->watches[i];
        watch->seen.null_count += (gint64)(reader->row_count - block->count);
        if (block->indices != NULL)
            watch_dictionary(watch, footer, storage, block);
        else
            sketch_seen_widen(&watch->seen, storage, block->values, block->count);
        if (footer->sum != META_ABSENT || isfinite(footer->real_sum))
            sketch_seen_add_up(&watch->seen, storage, block->values, block->count);
        if (!sketch_reader_has_next(reader) && !end_group(witness, reader, i, error))
            return FALSE;
    }
    return TRUE;
}
