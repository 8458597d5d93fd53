/*
 * The low 16 bits of those values of a Roaring bitmap that share the rest. CRoaring is not used here: where
 * two forms are about as small it chooses another than Java, and the bytes are the column's value.
 */
#pragma once

#include "meta/avro/cursor.h"
#include "meta/base/error.h"

/* Numbered as a 64-bit bitmap stores them. */
typedef enum { META_CONTAINER_RUNS, META_CONTAINER_BITS, META_CONTAINER_ARRAY } MetaContainerForm;

/* The most values in an array. */
#define META_CONTAINER_ARRAY_LIMIT 4096

typedef struct {
    MetaContainerForm form;
    guint32 cardinality;
    MetaSlice bytes;
} MetaContainer;

/* Sets the bytes of a container that has its form and cardinality. FALSE if they are cut short or unsound. */
gboolean meta_container_take(MetaCursor *cursor, MetaContainer *container);

/*
 * Appends the union to `out`, in the form that Java gives it after or() and runOptimize(). `b` may be NULL.
 * The result's bytes last until `out` grows.
 */
MetaContainer meta_container_unite(const MetaContainer *a, const MetaContainer *b, GString *out);

static inline guint16 meta_load_le16(const guint8 *bytes)
{
    return (guint16)(bytes[0] | bytes[1] << 8);
}

/* The low `size` bytes of the number. */
static inline void meta_append_le(GString *out, guint64 number, gsize size)
{
    g_string_append_len(out, (const char *)&(guint64){GUINT64_TO_LE(number)}, (gssize)size);
}
