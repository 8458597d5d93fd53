/* Reading part of the group that a reader has entered. Only Parquet has pages: elsewhere these do nothing. */
#pragma once

#include "meta/data/reader.h"

/* Appends the first row, as gint64, of each page of a scalar column but the first. */
gboolean meta_data_reader_page_starts(MetaDataReader *reader, guint column, GArray *starts, GError **error);

/* What the page index says of a page of such a column, if there is one and its writer is trusted. */
gboolean meta_data_reader_page_claim(MetaDataReader *reader, guint column, guint page, gboolean *is_indexed,
                                     MetaColumnClaim *claim, GError **error);

/* Makes the next blocks start at `row`. It can go back only if all the columns are scalar. */
gboolean meta_data_reader_seek(MetaDataReader *reader, gint64 row, GError **error);
