#include "meta/data/witness.h"

/* One column of the current group. */
typedef struct {
    MetaColumnClaim entry; /* its bounds only: a count is the whole file's */
    MetaSeen seen;
    enum { DICTIONARY_UNSEEN, DICTIONARY_WITHIN_BOUNDS, DICTIONARY_BEYOND_BOUNDS } dictionary;
} Watch;

typedef struct {
    gint64 rows;
    gint64 nulls;
} Counts;

struct MetaWitness {
    const MetaDataFile *file;
    /* By position in the file's schema. */
    MetaColumnClaim *entry_claims;
    Counts *counts; /* of the groups that were read whole, from the first on */

    Watch *watches; /* one for each of the reader's fields */
    gint64 group_start;
    gint64 next_row;
    gboolean has_gaps; /* rows of the group were passed over, or read twice */
};

MetaWitness *meta_witness_new(const MetaDataFile *file, MetaColumnClaim *entry_claims)
{
    MetaWitness *witness = g_new(MetaWitness, 1);
    *witness = (MetaWitness){file, entry_claims, .counts = g_new0(Counts, file->layout->schema->fields->len)};
    return witness;
}

void meta_witness_free(MetaWitness *witness)
{
    g_free(witness->entry_claims);
    g_free(witness->counts);
    g_free(witness->watches);
    g_free(witness);
}

/* An entry says nothing of Paimon's system columns, which are not in the schema. */
static MetaTrust trust_in(const MetaWitness *witness, const MetaDataReader *reader, guint column)
{
    const MetaField *field = reader->fields[column];
    return meta_schema_field_with_id(witness->file->layout->schema, field->id) == field
               ? reader->statistics[column].entry
               : META_TRUST_NOTHING;
}

void meta_witness_enter(MetaWitness *witness, const MetaDataReader *reader)
{
    witness->group_start = witness->next_row = reader->first_row;
    witness->has_gaps = FALSE;
    witness->watches = g_renew(Watch, witness->watches, reader->field_count);
    for (guint i = 0; i < reader->field_count; i++) {
        gboolean has_bounds = trust_in(witness, reader, i) == META_TRUST_BOUNDS;
        witness->watches[i] =
            (Watch){has_bounds ? witness->entry_claims[reader->fields[i]->position] : META_NO_CLAIM,
                    META_NOTHING_SEEN, DICTIONARY_UNSEEN};
        witness->watches[i].entry.null_count = -1;
    }
}

/* Mostly a dictionary is within the bounds, and vouches for all its rows. An entry that no row has may not
 * be.
 */
static void watch_dictionary(Watch *watch, const MetaColumnClaim *footer, MetaValueForm storage,
                             const MetaColumnBlock *block)
{
    if (watch->dictionary == DICTIONARY_UNSEEN) {
        MetaSeen with_all = watch->seen;
        meta_seen_widen(&with_all, storage, block->values, block->dictionary_size);
        gboolean is_within = meta_column_claim_bounds_hold(footer, &with_all) &&
                             meta_column_claim_bounds_hold(&watch->entry, &with_all);
        watch->dictionary = is_within ? DICTIONARY_WITHIN_BOUNDS : DICTIONARY_BEYOND_BOUNDS;
        if (is_within)
            watch->seen = with_all;
    }
    gsize width = meta_value_form_width(storage);
    for (gsize i = 0; watch->dictionary == DICTIONARY_BEYOND_BOUNDS && i < block->count; i++)
        meta_seen_widen(&watch->seen, storage, (const guint8 *)block->values + block->indices[i] * width, 1);
}

static gboolean end_group(MetaWitness *witness, const MetaDataReader *reader, guint column, GError **error)
{
    const MetaField *field = reader->fields[column];
    const Watch *watch = &witness->watches[column];
    MetaColumnClaim entry = watch->entry;
    MetaSeen in_file = watch->seen;
    if (trust_in(witness, reader, column) != META_TRUST_NOTHING &&
        witness->counts[field->position].rows == witness->group_start) {
        Counts *counts = &witness->counts[field->position];
        in_file.null_count = counts->nulls += watch->seen.null_count;
        counts->rows = reader->group_end;
        if (counts->rows == witness->file->row_count)
            entry.null_count = witness->entry_claims[field->position].null_count;
    }
    return meta_column_claim_check(&entry, &in_file, field, "its manifest entry", error) &&
           meta_column_claim_check(&reader->statistics[column].footer, &watch->seen, field, "its footer",
                                   error);
}

/* All that can be said of some rows of a group. A NaN among the others would excuse a real. */
static gboolean check_part(const MetaWitness *witness, const MetaDataReader *reader, guint column,
                           GError **error)
{
    const MetaField *field = reader->fields[column];
    const Watch *watch = &witness->watches[column];
    return meta_type_is_real(&field->type) ||
           (meta_column_claim_check_bounds(&watch->entry, &watch->seen, field, "its manifest entry", error) &&
            meta_column_claim_check_bounds(&reader->statistics[column].footer, &watch->seen, field,
                                           "its footer", error));
}

gboolean meta_witness_watch(MetaWitness *witness, const MetaDataReader *reader, GError **error)
{
    witness->has_gaps |= reader->first_row != witness->next_row;
    witness->next_row = reader->first_row + (gint64)reader->row_count;
    gboolean is_whole = !witness->has_gaps && !meta_data_reader_has_next(reader);
    for (guint i = 0; i < reader->field_count; i++) {
        const MetaColumnBlock *block = &reader->blocks[i];
        const MetaColumnClaim *footer = &reader->statistics[i].footer;
        MetaValueForm storage = meta_value_form(&reader->fields[i]->type);
        Watch *watch = &witness->watches[i];
        watch->seen.null_count += (gint64)(reader->row_count - block->count);
        if (block->indices != NULL)
            watch_dictionary(watch, footer, storage, block);
        else
            meta_seen_widen(&watch->seen, storage, block->values, block->count);
        if (footer->sum != META_ABSENT || isfinite(footer->real_sum))
            meta_seen_add_up(&watch->seen, storage, block->values, block->count);
        if (!(is_whole ? end_group(witness, reader, i, error) : check_part(witness, reader, i, error)))
            return FALSE;
    }
    return TRUE;
}
