/* Reading a value in the type that its column has now, as Java's CastExecutors do. */
#pragma once

#include "meta/types/value.h"

/* In rising order of trouble. */
typedef enum {
    META_CAST_NONE,    /* every value stays as it is */
    META_CAST_CONVERT, /* through meta_cast() */
    META_CAST_ZONED,   /* Java's result depends on the reader's time zone */
    META_CAST_UNKNOWN, /* not reproduced */
} MetaCastKind;

MetaCastKind meta_cast_kind(const MetaType *from, const MetaType *to);

/*
 * Converts a value that is not null; it may become null. New bytes go into `strings`. Fails where Java would,
 * and on text in a form that is not reproduced.
 */
gboolean meta_cast(const MetaType *from, const MetaType *to, MetaValue *value, GStringChunk *strings,
                   GError **error);

/* The first `limit` characters of UTF-8 text, and how many those are. */
MetaSlice meta_text_prefix(MetaSlice text, gsize limit, gsize *characters);
