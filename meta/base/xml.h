/* The XML that a store answers with, and that Hadoop is configured in. */
#pragma once

#include "meta/base/slice.h"

/* Called as each element ends. `path` is like "Error/Code"; `text` is that of a childless element. */
typedef void (*MetaElementFunc)(const char *path, const char *text, gpointer user);

/* FALSE unless the document is well-formed and complete. */
gboolean meta_xml_read(MetaSlice document, MetaElementFunc func, gpointer user);
