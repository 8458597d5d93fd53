#include "meta/data/arrow/orc-statistics.h"

#include "meta/data/arrow/orc-messages.h"

#include <math.h>

enum { OF_VALUES = 1, OF_INTEGERS, OF_REALS, OF_STRINGS, OF_BOOLEANS, OF_DATES = 7, OF_BINARIES };
enum { MINIMUM = 1, MAXIMUM, SUM };

static gint64 signed_integer(const Field *field)
{
    return (gint64)(field->integer >> 1 ^ -(field->integer & 1));
}

static MetaValue read_bound(const Field *field, guint64 group)
{
    if (group == OF_STRINGS)
        return (MetaValue){.bytes = field->bytes};
    if (group != OF_REALS)
        return (MetaValue){.integer = signed_integer(field)};
    /* The same bits, through the union. */
    return field->bytes.size == sizeof(double)
               ? (MetaValue){.integer = (gint64)meta_load_le64(field->bytes.data)}
               : (MetaValue){.is_null = TRUE};
}

static void read_bounds(MetaOrcStatistics *statistics, const Field *group)
{
    statistics->kind = group->number == OF_STRINGS ? META_ORC_STRINGS
                       : group->number == OF_REALS ? META_ORC_REALS
                                                   : META_ORC_INTEGERS;
    statistics->min = statistics->max = (MetaValue){.is_null = TRUE};
    Field field;
    for (MetaCursor cursor = meta_cursor_of(group->bytes); next_field(&cursor, &field);) {
        if (field.number == MINIMUM)
            statistics->min = read_bound(&field, group->number);
        if (field.number == MAXIMUM)
            statistics->max = read_bound(&field, group->number);
        if (field.number == SUM && group->number != OF_REALS)
            statistics->sum = signed_integer(&field);
        if (field.number == SUM && group->number == OF_REALS && field.bytes.size == sizeof(double))
            statistics->real_sum = read_bound(&field, OF_REALS).real;
    }
}

/* For booleans it is a packed list of one count, and for binaries a signed integer. */
static void read_sum(MetaOrcStatistics *statistics, const Field *group)
{
    MetaCursor cursor = meta_cursor_of(group->bytes);
    Field field;
    if (!next_field(&cursor, &field))
        return;
    cursor = meta_cursor_of(field.bytes);
    if (read_varint(&cursor, &field.integer))
        statistics->sum = group->number == OF_BOOLEANS ? (gint64)field.integer : signed_integer(&field);
}

MetaOrcStatistics meta_orc_statistics(const MetaOrcLayout *layout, const MetaOrcStripe *stripe, guint64 type)
{
    MetaOrcStatistics statistics = {META_ABSENT,       META_ORC_UNBOUNDED, {.is_null = TRUE},
                                    {.is_null = TRUE}, META_ABSENT,        NAN};
    if (type >= stripe->statistics->len)
        return statistics;
    Field field;
    for (MetaCursor cursor = meta_cursor_of(g_array_index(stripe->statistics, MetaSlice, type));
         next_field(&cursor, &field);) {
        if (field.number == OF_VALUES)
            statistics.value_count = (gint64)field.integer;
        else if (field.number == OF_BOOLEANS || field.number == OF_BINARIES)
            read_sum(&statistics, &field);
        else if ((field.number >= OF_INTEGERS && field.number <= OF_STRINGS) || field.number == OF_DATES)
            read_bounds(&statistics, &field);
    }
    /* Java's library adds a repeating vector's value only once. Hive writes such vectors, and Paimon does
     * not. */
    if (layout->writer == META_WRITER_JAVA && !layout->has_field_ids)
        statistics.real_sum = NAN;
    return statistics;
}
