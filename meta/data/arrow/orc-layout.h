/* What Arrow does not tell of an ORC file: its stripes' time zones, and where its streams are. */
#pragma once

#include "meta/data/arrow/interface.h"
#include "meta/storage/storage.h"

typedef struct {
    guint64 kind;
    guint64 end; /* the types inside it have the numbers after its own, and below this */
    guint64 maps_before;
    gboolean is_repeated; /* it is inside a list or a map */
    gboolean is_key;
} MetaOrcType;

typedef struct {
    MetaFile *file;
    const MetaArrow *arrow;
    GBytes *postscript;
    GByteArray *footer;        /* inflated */
    GByteArray *metadata;      /* inflated; NULL unless there are several stripes */
    GArray *stripe_statistics; /* MetaSlice, in `metadata` */
    MetaColumnarWriter writer;
    gboolean has_field_ids; /* as Paimon writes them from 1.0 on */
    int compression;
    gsize block_size;
    GArray *stripe_footers; /* MetaByteRange */
    GArray *stripe_offsets; /* gint64 */
    GArray *column_types;   /* guint64: the number of each top-level column's type */
    GArray *types;          /* MetaOrcType, by that number */
    gboolean proleptic;     /* its writer has declared that calendar, not Java's Julian and Gregorian one */
} MetaOrcLayout;

/* Also refuses sizes that Arrow would allocate unchecked. */
MetaOrcLayout *meta_orc_layout_read(MetaFile *file, const MetaArrow *arrow, GError **error);
void meta_orc_layout_free(MetaOrcLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaOrcLayout, meta_orc_layout_free)

/* The types that orc-view.h passes off as others, and those that they could be taken for. */
typedef enum {
    META_ORC_OTHER,
    META_ORC_LIST,
    META_ORC_MAP,
    META_ORC_STRUCT,
    META_ORC_CHAR,
    META_ORC_TIMESTAMP, /* counts from the epoch in the stripe's zone */
    META_ORC_INSTANT,   /* counts from the epoch in UTC */
} MetaOrcKind;

MetaOrcKind meta_orc_layout_kind(const MetaOrcLayout *layout, guint64 type);

static inline gboolean meta_orc_layout_is_timestamp(const MetaOrcLayout *layout, guint64 type)
{
    return meta_orc_layout_kind(layout, type) >= META_ORC_TIMESTAMP;
}

/* The number by which streams refer to a top-level column. */
guint64 meta_orc_layout_type(const MetaOrcLayout *layout, int column);
guint64 meta_orc_layout_type_end(const MetaOrcLayout *layout, guint64 type);

typedef struct {
    MetaByteRange range;
    guint64 type;
    guint64 kind;
} MetaOrcStream;

typedef struct {
    guint number;
    gint64 offset;
    GByteArray *footer; /* inflated */
    GArray *streams;    /* MetaOrcStream */
    GArray *encodings;  /* guint64, by type */
    GArray *statistics; /* MetaSlice, by type: see orc-statistics.h */
    gboolean may_have_null_keys;
    char *zone; /* NULL if it names none */
} MetaOrcStripe;

MetaOrcStripe *meta_orc_stripe_read(const MetaOrcLayout *layout, guint number, GError **error);
void meta_orc_stripe_free(MetaOrcStripe *stripe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaOrcStripe, meta_orc_stripe_free)

/* Call it on each stream before Arrow reads it: see orc-lengths.h. `limit` is on the bytes of 512 strings. */
gboolean meta_orc_stream_check(const MetaOrcLayout *layout, const MetaOrcStripe *stripe,
                               const MetaOrcStream *stream, gsize limit, GError **error);
