/* Handing over the selected values of one file's columns, in the reader's types. */
#pragma once

#include "meta/rows/column-scan.h"
#include "meta/rows/selection.h"

typedef struct {
    MetaValuesFunc func;
    gpointer user;
} MetaValuesSink;

typedef struct {
    guint column;             /* as the sink knows it */
    const MetaField *field;   /* the reader's */
    const MetaField *written; /* the file's */
    const MetaSelection *selection;
} MetaColumnRequest;

/* One of `count` nearly equal shares. */
typedef struct {
    guint index;
    guint count;
} MetaRowShare;

/*
 * Reads the row groups that have their middle in that share of the file's rows. With no requests the file is
 * still opened and checked.
 */
gboolean meta_column_values_read(const MetaReadPlan *plan, const MetaDataFile *file, MetaRowShare rows,
                                 const MetaColumnRequest *requests, guint request_count,
                                 const MetaValuesSink *sink, GError **error);
