/* What one column of one file can hold, as a reader sees it. It errs only by holding too much. */
#pragma once

#include "meta/files/condition.h"
#include "meta/manifest/bounds.h"
#include "meta/manifest/layout.h"

typedef struct {
    MetaValue value; /* null if there is no limit; never NaN */
    gboolean excluded;
} MetaLimit;

typedef struct {
    gboolean may_be_null;
    gboolean may_be_value; /* one within the limits */
    gboolean may_be_nan;   /* which no limit tells of */
    MetaLimit least;
    MetaLimit greatest;
} MetaExtent;

MetaExtent meta_extent_of_anything(const MetaType *type);
MetaExtent meta_extent_of_value(const MetaType *type, const MetaValue *value);

/* Takes from `extent` what is outside these limits. */
void meta_extent_limit(MetaExtent *extent, const MetaType *type, MetaLimit least, MetaLimit greatest);

/* Takes from `extent` what the stored `bounds` of the entry's column truly rule out. */
void meta_extent_apply_bounds(MetaExtent *extent, const MetaEntry *entry, const MetaLayout *layout,
                              const MetaColumn *column, MetaBounds bounds);

/* How its values can stand to `value`. */
MetaRelations meta_extent_relations(const MetaExtent *extent, const MetaType *type, const MetaValue *value);

/* Whether a test of its column can come out as `truth`. */
gboolean meta_extent_can_be(const MetaExtent *extent, const MetaCondition *test, gboolean truth);

/* Values of the other types can compare equal and yet sort apart, or be read back other than they sorted. */
static inline gboolean meta_type_sorts_as_compared(const MetaType *type)
{
    return !meta_type_is_real(type) && !meta_type_is_timestamp(type) && type->kind != META_CHAR;
}

/* Whether a value that is read from the entry's file as `value` can have been another one when written. */
gboolean meta_value_may_be_altered(const MetaEntry *entry, const MetaType *written, const MetaValue *value);
