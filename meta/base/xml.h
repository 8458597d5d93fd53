/* The XML that a store answers with, and that Hadoop is configured in. */
#pragma once

#include "meta/base/slice.h"

/* Called as each element ends. `path` is like "Error/Code"; `text` is that of a childless element. */
typedef void (*MetaElementFunc)(const char *path, const char *text, gpointer user);

/* Called as each element starts, with the names and values of its attributes. Both lists end with NULL. */
typedef void (*MetaElementStartFunc)(const char *path, const char **keys, const char **values, gpointer user);

/* FALSE unless the document is well-formed and complete. `start` may be NULL. */
gboolean meta_xml_walk(MetaSlice document, MetaElementStartFunc start, MetaElementFunc end, gpointer user);

static inline gboolean meta_xml_read(MetaSlice document, MetaElementFunc end, gpointer user)
{
    return meta_xml_walk(document, NULL, end, user);
}
