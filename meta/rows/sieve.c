#include "meta/rows/sieve.h"

#include "meta/files/pruner.h"
#include "meta/rows/sieve-steps.h"

struct MetaSieve {
    MetaDataReader *reader;
    const MetaField *const *fields;
    guint field_count;
    guint group;
    gboolean is_entered;
    gint64 position; /* of the first record that may still be wanted */
    MetaPositions *wanted;
};

MetaSieve *meta_sieve_new(const MetaReadPlan *plan, const MetaCondition *condition, const MetaDataFile *file,
                          MetaDataReader *reader, const MetaField *const *fields, guint field_count,
                          GError **error)
{
    g_autoptr(MetaSieve) sieve = g_new(MetaSieve, 1);
    *sieve = (MetaSieve){.reader = reader, .fields = fields, .field_count = field_count};
    if (condition == NULL || file->row_count > META_MAX_POSITIONS || meta_pruning_is_off())
        return g_steal_pointer(&sieve);
    sieve->wanted = meta_positions_new(0, file->row_count);
    MetaSifting sifting = {plan, condition, file, reader, sieve->wanted};
    return meta_sift_by_indexes(&sifting, error) && meta_sift_by_claims(&sifting, error) &&
                   meta_sift_by_keys(&sifting, error)
               ? g_steal_pointer(&sieve)
               : NULL;
}

void meta_sieve_free(MetaSieve *sieve)
{
    g_clear_pointer(&sieve->wanted, roaring_bitmap_free);
    g_free(sieve);
}

gboolean meta_sieve_next(MetaSieve *sieve, gboolean *has_blocks, GError **error)
{
    MetaDataReader *reader = sieve->reader;
    *has_blocks = FALSE;
    if (sieve->wanted != NULL)
        sieve->position = meta_positions_next(sieve->wanted, sieve->position);
    while (sieve->group < meta_data_reader_group_count(reader)) {
        if (sieve->position >= meta_data_reader_group_start(reader, sieve->group + 1)) {
            sieve->group++;
            sieve->is_entered = FALSE;
            continue;
        }
        if (!sieve->is_entered &&
            !meta_data_reader_enter(reader, sieve->group, sieve->fields, sieve->field_count, error))
            return FALSE;
        sieve->is_entered = TRUE;
        if (!meta_data_reader_seek(reader, sieve->position, error) || !meta_data_reader_next(reader, error))
            return FALSE;
        gint64 end = reader->first_row + (gint64)reader->row_count;
        if (end > sieve->position) {
            sieve->position = end;
            *has_blocks = TRUE;
            break;
        }
    }
    return TRUE;
}

void meta_sieve_skip_to(MetaSieve *sieve, gint64 position)
{
    sieve->position = MAX(sieve->position, position);
}
