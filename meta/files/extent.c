#include "meta/files/extent.h"

#include "meta/base/limits.h"
#include "meta/files/condition-tests.h"

#include <math.h>

/* The fewest rows after which Java's writers start another group with statistics of its own. */
#define LEAST_PARQUET_GROUP_ROWS 100
#define LEAST_ORC_GROUP_ROWS 1000
#define DEFAULT_PARQUET_GROUP_SIZE (128 * META_MIB)
#define PARQUET_PAGE_SIZE META_MIB

/* 1583-01-01. Before it, Java reads ORC's timestamps in one calendar and their bounds in another. */
#define GREGORIAN_MILLIS G_GINT64_CONSTANT(-12212553600000)
#define NANOS_PER_MICRO 1000
#define LAST_NANO_OF_MILLI 999999

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

static gboolean is_nan(const MetaType *type, const MetaValue *value)
{
    return !value->is_null && meta_type_is_real(type) && isnan(value->real);
}

/* As SQL compares: -0.0 equals 0.0. */
static int compare(const MetaType *type, const MetaValue *a, const MetaValue *b)
{
    return meta_type_is_real(type) ? META_ORDER(a->real, b->real) : meta_value_compare(type, a, b);
}

MetaExtent meta_extent_of_anything(const MetaType *type)
{
    return (MetaExtent){TRUE, TRUE, meta_type_is_real(type), .least.value.is_null = TRUE,
                        .greatest.value.is_null = TRUE};
}

MetaExtent meta_extent_of_value(const MetaType *type, const MetaValue *value)
{
    MetaExtent extent = meta_extent_of_anything(type);
    extent.may_be_null = value->is_null;
    extent.may_be_value = !value->is_null;
    extent.may_be_nan = is_nan(type, value);
    if (extent.may_be_value && !extent.may_be_nan)
        extent.least.value = *value;
    if (extent.may_be_value && type->kind == META_CHAR)
        extent.least.value.bytes = meta_without_padding(value->bytes);
    extent.greatest = extent.least;
    return extent;
}

/* `inward` is 1 for a least value and -1 for a greatest. */
static void tighten(MetaLimit *limit, const MetaType *type, const MetaLimit *other, int inward)
{
    if (other->value.is_null || is_nan(type, &other->value))
        return;
    int order = limit->value.is_null ? 1 : inward * compare(type, &other->value, &limit->value);
    if (order > 0 || (order == 0 && other->excluded))
        *limit = *other;
}

void meta_extent_limit(MetaExtent *extent, const MetaType *type, MetaLimit least, MetaLimit greatest)
{
    tighten(&extent->least, type, &least, 1);
    tighten(&extent->greatest, type, &greatest, -1);
}

static gboolean is_format(const MetaEntry *entry, const char *format)
{
    return meta_slice_equal(meta_file_name_format(entry->file_name), meta_slice_of_string(format));
}

/* A writer ends a group by the size in its buffers, where each column's last page is not compressed. */
static gboolean may_have_parquet_groups(const MetaEntry *entry, const MetaSchema *written)
{
    if (entry->row_count <= LEAST_PARQUET_GROUP_ROWS || !is_format(entry, "parquet"))
        return FALSE;
    const char *option = meta_schema_option(written, "file.block-size",
                                            meta_schema_option(written, "parquet.block.size", NULL));
    gint64 group_size = DEFAULT_PARQUET_GROUP_SIZE;
    return (option != NULL && !meta_size_parse(option, &group_size)) ||
           entry->file_size >= group_size / 2 - (gint64)(written->fields->len * PARQUET_PAGE_SIZE);
}

/*
 * Java merges the statistics of a file's row groups, and silently passes over a group that has none. In
 * Parquet that is one with a NaN or with values of kilobytes; in ORC, one that starts with NaN.
 */
static gboolean may_omit_rows(const MetaEntry *entry, const MetaSchema *written, const MetaType *type)
{
    if (meta_type_is_real(type) && entry->row_count > LEAST_ORC_GROUP_ROWS && is_format(entry, "orc"))
        return TRUE;
    return (meta_type_is_real(type) || meta_type_has_bytes(type)) && may_have_parquet_groups(entry, written);
}

/* Bytes that are not UTF-8 are replaced in a bound, but not in the data. */
static void widen_text(MetaBounds *bounds)
{
    const gsize size = strlen(REPLACEMENT_CHARACTER);
    MetaSlice *min = &bounds->min.bytes;
    const guint8 *replaced =
        bounds->min.is_null ? NULL : memmem(min->data, min->size, REPLACEMENT_CHARACTER, size);
    if (replaced != NULL)
        min->size = replaced - min->data;
    if (!bounds->max.is_null &&
        memmem(bounds->max.bytes.data, bounds->max.bytes.size, REPLACEMENT_CHARACTER, size))
        bounds->max.is_null = TRUE;
}

/* Bounds are found with the padding, which sorts above a control character, and compared without. */
static void widen_padded(MetaSlice *min)
{
    gsize size = 0;
    while (size < min->size && min->data[size] >= ' ')
        size++;
    *min = meta_without_padding((MetaSlice){min->data, size});
}

/* A writer may be given more digits than the type has. Avro drops them from values, and ORC from bounds. */
static void widen_timestamps(MetaBounds *bounds, const MetaEntry *entry, const MetaType *type)
{
    MetaTimestamp *min = &bounds->min.timestamp;
    MetaTimestamp *max = &bounds->max.timestamp;
    if (!bounds->min.is_null && type->precision <= 6)
        min->nanos -= min->nanos % NANOS_PER_MICRO;
    if (!is_format(entry, "orc"))
        return;
    if (!bounds->min.is_null && min->millis < GREGORIAN_MILLIS)
        bounds->min.is_null = TRUE;
    if (!bounds->max.is_null && max->nanos == 0)
        max->nanos = LAST_NANO_OF_MILLI;
    if (!bounds->max.is_null && max->millis < GREGORIAN_MILLIS)
        *max = (MetaTimestamp){GREGORIAN_MILLIS, 0};
}

void meta_extent_apply_bounds(MetaExtent *extent, const MetaEntry *entry, const MetaLayout *layout,
                              const MetaColumn *column, MetaBounds bounds)
{
    const MetaType *written = &column->written->type;
    const MetaType *current = &column->current->type;
    if (bounds.null_count == entry->row_count && bounds.min.is_null) {
        extent->may_be_value = extent->may_be_nan = FALSE;
        return;
    }
    /* A cast that alters values can also make them null. */
    if (!meta_type_keeps_values(written, current) || may_omit_rows(entry, layout->schema, written))
        return;
    if (meta_type_is_text(written))
        widen_text(&bounds);
    if ((written->kind == META_CHAR || current->kind == META_CHAR) && !bounds.min.is_null)
        widen_padded(&bounds.min.bytes);
    if (meta_type_is_timestamp(written))
        widen_timestamps(&bounds, entry, written);
    extent->may_be_null &= bounds.null_count != 0;
    meta_extent_limit(extent, current, (MetaLimit){.value = bounds.min}, (MetaLimit){.value = bounds.max});
}

MetaRelations meta_extent_relations(const MetaExtent *extent, const MetaType *type, const MetaValue *value)
{
    if (!extent->may_be_value)
        return 0;
    /* Engines differ on where NaN belongs, so a question about it rules nothing out. */
    if (is_nan(type, value))
        return META_BELOW | META_EQUAL | META_ABOVE | META_UNORDERED;
    int low = extent->least.value.is_null ? -1 : compare(type, &extent->least.value, value);
    int high = extent->greatest.value.is_null ? 1 : compare(type, &extent->greatest.value, value);
    gboolean within = (low < 0 || (low == 0 && !extent->least.excluded)) &&
                      (high > 0 || (high == 0 && !extent->greatest.excluded));
    return (low < 0 ? META_BELOW : 0) | (within ? META_EQUAL : 0) | (high > 0 ? META_ABOVE : 0) |
           (extent->may_be_nan ? META_UNORDERED : 0);
}

gboolean meta_extent_can_be(const MetaExtent *extent, const MetaCondition *test, gboolean truth)
{
    if (test->kind == META_CONDITION_IS_NULL)
        return truth ? extent->may_be_null : extent->may_be_value;
    return (meta_extent_relations(extent, &test->field->type, &test->value) &
            meta_test_relations(test, truth)) != 0;
}

/* ORC cuts text to its type's length, and takes dates and times through a calendar and a time zone. */
gboolean meta_value_may_be_altered(const MetaEntry *entry, const MetaType *written, const MetaValue *value)
{
    gboolean is_delicate =
        meta_type_is_timestamp(written) || written->kind == META_CHAR ||
        (written->kind == META_DATE && value->integer < GREGORIAN_MILLIS / META_MILLIS_PER_DAY) ||
        (written->kind == META_VARCHAR && value->bytes.size >= (gsize)written->precision);
    return is_delicate && is_format(entry, "orc");
}
