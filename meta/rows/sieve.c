#include "meta/rows/sieve.h"

struct MetaSieve {
    MetaDataReader *reader;
    const MetaField *const *fields;
    guint field_count;
    guint group;
    gboolean is_entered;
    gint64 position;
};

MetaSieve *meta_sieve_new(const MetaReadPlan *plan G_GNUC_UNUSED,
                          const MetaCondition *condition G_GNUC_UNUSED,
                          const MetaDataFile *file G_GNUC_UNUSED, MetaDataReader *reader,
                          const MetaField *const *fields, guint field_count, GError **error G_GNUC_UNUSED)
{
    MetaSieve *sieve = g_new(MetaSieve, 1);
    *sieve = (MetaSieve){.reader = reader, .fields = fields, .field_count = field_count};
    return sieve;
}

void meta_sieve_free(MetaSieve *sieve)
{
    g_free(sieve);
}

gboolean meta_sieve_next(MetaSieve *sieve, gboolean *has_blocks, GError **error)
{
    MetaDataReader *reader = sieve->reader;
    *has_blocks = FALSE;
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
        if (!meta_data_reader_next(reader, error))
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
