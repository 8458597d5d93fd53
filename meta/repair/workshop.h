/* The directory of one plan, and the writes to the table that it covers. For this folder only. */
#pragma once

#include "meta/repair/plan.h"

#define META_JOURNAL_NAME "journal.jsonl"
#define META_JOURNAL_VERSION 1

typedef struct {
    MetaTable *table;
    char *directory;
    MetaStat directory_like; /* whose owner and mode new directories take */
    MetaStat file_like;      /* the same for files */
    MetaLock *lock;          /* against another plan's workshop, where the storage has locks */
} MetaWorkshop;

/* Checks the authority to commit, and waits for the lock. ENOENT without a journal, unless it `creates`. */
MetaWorkshop *meta_workshop_open(MetaTable *table, const char *id, gboolean creates, GError **error);
void meta_workshop_close(MetaWorkshop *workshop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaWorkshop, meta_workshop_close)

/* `*bytes` is NULL if there is no such file. */
gboolean meta_workshop_read(const MetaWorkshop *workshop, const char *path, GBytes **bytes, GError **error);
/* Tells contents apart; NULL for NULL. */
char *meta_content_digest(GBytes *bytes);

/* Where the file `path` with that digest is kept. */
char *meta_workshop_kept_path(const MetaWorkshop *workshop, const char *path, const char *digest);
/* Keeps `bytes`, the content of `path`, and reads the copy back. */
gboolean meta_workshop_keep(const MetaWorkshop *workshop, const char *path, GBytes *bytes, GError **error);

/* Writes a file, with its directories. */
gboolean meta_workshop_write(const MetaWorkshop *workshop, const char *path, GBytes *bytes, GError **error);
/*
 * The same for a file of the table, which NULL removes. ESTALE unless it has the digest `expected` until
 * then. Holds the catalog's lock while it changes a snapshot.
 */
gboolean meta_workshop_swap(const MetaWorkshop *workshop, const char *path, const char *expected,
                            GBytes *bytes, GError **error);
