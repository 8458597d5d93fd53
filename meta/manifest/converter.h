/*
 * Converting an ORC or Parquet manifest in a process of its own. A damaged file can crash Arrow's ORC reader,
 * or make it allocate without bound; then that file fails, and the mount goes on.
 */
#pragma once

#include "meta/base/columnar-format.h"
#include "meta/base/error.h"
#include "meta/base/slice.h"

#define META_CONVERTER_PROGRAM "paimonfs-convert"

/* What meta_columnar_to_avro() makes of `stored`. Errors blame no file. */
GBytes *meta_converter_run(MetaSlice stored, MetaColumnarFormat format, GError **error);

/*
 * The two ends talk over the converter's standard input, a socket, in messages of a code and some bytes:
 * a format and the file; then 0 and the Avro, or an errno and its text.
 * FALSE or NULL once the other end has gone, or meta_keep_going() fails.
 */
gboolean meta_converter_send(int socket, gint64 code, MetaSlice bytes);
GBytes *meta_converter_receive(int socket, gint64 *code);
