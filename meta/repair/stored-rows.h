/* Reading a data file by itself, where its metadata is in doubt. For this folder only. */
#pragma once

#include "meta/data/reader.h"

typedef struct {
    gint64 position;
    gint64 sequence;
    gboolean retracts;
    const MetaValue *keys; /* the primary key without partition keys */
    const MetaValue *partition;
} MetaStoredRow;

typedef struct {
    MetaSchema *schema; /* the file's own */
    MetaLayout *layout;
    MetaDataFile file;
    MetaDataReader *reader;
    const MetaType **key_types;
    GStringChunk *strings;
} MetaStoredRows;

/*
 * The file of `entry`, at `path` or if that is NULL where the entry places it. Its row count may be
 * META_ABSENT, and is then in `file.row_count`.
 */
MetaStoredRows *meta_stored_rows_open(MetaBranch *branch, const MetaEntry *entry, const char *path,
                                      GError **error);
void meta_stored_rows_free(MetaStoredRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaStoredRows, meta_stored_rows_free)

/* The row lasts for the call. In a table without a primary key it has just a position and a partition. */
typedef void (*MetaStoredRowFunc)(gpointer user, const MetaStoredRows *rows, const MetaStoredRow *row);
gboolean meta_stored_rows_visit(MetaStoredRows *rows, MetaStoredRowFunc visit, gpointer user, GError **error);

/* Decodes every column of a scalar type, and holds it against the file's footer. */
gboolean meta_stored_rows_verify(MetaStoredRows *rows, GError **error);

/* Where the entry's file is in the table; for an external one, where it would be. */
char *meta_entry_path(MetaBranch *branch, MetaSchema *schema, const MetaEntry *entry, GError **error);
/* Whether it is there with its recorded size. */
gboolean meta_entry_file_exists(MetaTable *table, const char *path, const MetaEntry *entry);
