#include "sketch/analyze/summary.h"

#include "meta/types/values.h"

#include <math.h>

#define RANK_MAX ((MetaInt128)(~(MetaUint128)0 >> 1))

/* What Spark reports as both lengths of a column that has only nulls. */
#define DEFAULT_STRING_LENGTH 20
#define DEFAULT_BINARY_LENGTH 100

SketchSummary *sketch_summary_new(void)
{
    SketchSummary *summary = g_new(SketchSummary, 1);
    *summary = (SketchSummary){.min = RANK_MAX, .max = -RANK_MAX - 1, .sketch = meta_theta_new(0)};
    return summary;
}

void sketch_summary_free(SketchSummary *summary)
{
    g_free(summary->sketch);
    g_free(summary);
}

void sketch_summary_add(SketchSummary *summary, const SketchSummary *other)
{
    g_autoptr(MetaTheta) before = summary->sketch;
    *summary = (SketchSummary){
        .null_count = meta_add(summary->null_count, other->null_count),
        .value_count = meta_add(summary->value_count, other->value_count),
        .total_length = meta_add(summary->total_length, other->total_length),
        .max_length = MAX(summary->max_length, other->max_length),
        .has_empty = summary->has_empty || other->has_empty,
        .min = MIN(summary->min, other->min),
        .max = MAX(summary->max, other->max),
        .sketch = meta_theta_union(before, other->sketch),
    };
}

MetaTimestamp sketch_timestamp_of_rank(MetaInt128 micros)
{
    gint64 rest = meta_floor_mod((gint64)(micros % 1000), 1000);
    return (MetaTimestamp){(gint64)(micros / 1000 - (micros % 1000 < 0)), (gint32)rest * 1000};
}

static MetaValue value_of_rank(const MetaType *type, MetaInt128 rank)
{
    MetaValue value = {.integer = (gint64)rank};
    switch (meta_value_form(type)) {
    case META_FORM_REALS:
        value.integer = sketch_real_rank(value.integer); /* read back as `real` */
        break;
    case META_FORM_UNSCALED:
        value.unscaled = rank;
        break;
    case META_FORM_TIMESTAMPS:
        value.timestamp = sketch_timestamp_of_rank(rank);
        break;
    default:
        break;
    }
    return value;
}

/* The size of the Spark type that the column is read as. */
static gint64 default_length(const MetaType *type)
{
    switch (type->kind) {
    case META_BOOLEAN:
    case META_TINYINT:
        return 1;
    case META_SMALLINT:
        return 2;
    case META_INT:
    case META_FLOAT:
    case META_DATE:
    case META_TIME:
        return 4;
    case META_DECIMAL:
        return type->precision > 18 ? 16 : 8;
    case META_CHAR:
    case META_VARCHAR:
        return DEFAULT_STRING_LENGTH;
    case META_BINARY:
    case META_VARBINARY:
        return DEFAULT_BINARY_LENGTH;
    default:
        return 8;
    }
}

MetaColumnStats sketch_summary_stats(const SketchSummary *summary, const MetaField *field)
{
    double distinct = round(sketch_theta_estimate(summary->sketch)) + (summary->has_empty ? 1 : 0);
    MetaColumnStats stats = {
        .field = field,
        .distinct_count = distinct < (double)summary->value_count ? (gint64)distinct : summary->value_count,
        .null_count = summary->null_count,
        .average_length = default_length(&field->type),
        .max_length = default_length(&field->type),
        .min.is_null = TRUE,
        .max.is_null = TRUE,
    };
    if (summary->value_count <= 0)
        return stats;
    if (meta_value_form(&field->type) == META_FORM_BYTES) {
        stats.average_length = summary->total_length / summary->value_count +
                               (summary->total_length % summary->value_count != 0);
        stats.max_length = summary->max_length;
    } else {
        stats.min = value_of_rank(&field->type, summary->min);
        stats.max = value_of_rank(&field->type, summary->max);
    }
    return stats;
}
