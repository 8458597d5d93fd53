/* Records that are appended and later read back: in memory at first, in a temporary file once large. */
#pragma once

#include "meta/base/error.h"
#include "meta/base/slice.h"

/* The most that a spool holds in memory, give or take a record. */
#define META_SPOOL_MEMORY ((gsize)2 << 20)

/* An unlinked file in $TMPDIR, open for reading and writing; or -1. */
int meta_temporary_file(GError **error);

typedef struct {
    GString *tail;   /* the bytes that follow those in the file */
    int fd;          /* -1 until there is a file */
    guint64 in_file; /* bytes */
} MetaSpool;

MetaSpool meta_spool_new(void);
void meta_spool_clear(MetaSpool *spool);

/* The offset of the next record to be appended. */
static inline guint64 meta_spool_size(const MetaSpool *spool)
{
    return spool->in_file + spool->tail->len;
}

gboolean meta_spool_append(MetaSpool *spool, MetaSlice record, GError **error);

/* Ends the appending. From then on any number of threads can read. */
gboolean meta_spool_finish(MetaSpool *spool, GError **error);

/* Reads the records between two offsets of a finished spool. Start with the first three members. */
typedef struct {
    const MetaSpool *spool;
    guint64 offset;
    guint64 end;

    MetaSlice ahead; /* the bytes at `offset`, as far as they have been read */
    guint8 *buffer;
} MetaSpoolReader;

/* `*record` lasts until the next call, and is not aligned. At the end it has no data. */
gboolean meta_spool_read(MetaSpoolReader *reader, MetaSlice *record, GError **error);
void meta_spool_reader_clear(MetaSpoolReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaSpoolReader, meta_spool_reader_clear)
