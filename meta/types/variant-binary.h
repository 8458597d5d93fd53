/* The binary encoding of a variant, for variant.c. */
#pragma once

#include "meta/types/value.h"

/* One variant on its way to JSON. */
typedef struct {
    GString *out;
    gsize out_limit;
    MetaSlice metadata;
    gsize unread; /* of the value's bytes: members that shared some could multiply without end */
    guint depth;
    GError **error;
} MetaVariantWriter;

/* An array or an object. The pointers have been checked for `count`. */
typedef struct {
    gsize count;
    const guint8 *ids; /* NULL in an array */
    gsize id_size;
    const guint8 *offsets;
    gsize offset_size;
    MetaSlice data;
} MetaVariantContainer;

gboolean meta_variant_malformed(MetaVariantWriter *writer);

/* Each of these takes bytes that start with a value, and can go on after it. */
gboolean meta_variant_write(MetaVariantWriter *writer, MetaSlice value);
gboolean meta_variant_open_object(MetaVariantWriter *writer, MetaSlice value, MetaVariantContainer *object);

/* `key` is left alone in an array. */
gboolean meta_variant_member(MetaVariantWriter *writer, const MetaVariantContainer *container, gsize index,
                             MetaSlice *key, MetaSlice *value);

void meta_variant_write_key(MetaVariantWriter *writer, MetaSlice key);
/* A timestamp shows its microseconds. */
void meta_variant_write_scalar(GString *out, const MetaType *type, const MetaValue *value);
