/*
 * The store: the directory in which analyze keeps what it computed, out of reach of Paimon's expiry and
 * orphan cleaning. It is TABLE/paimonfs/, or with -o state=DIR a directory of the table's own in DIR. Files
 * are written whole under names that no other run uses, so it needs neither a lock nor a conditional write.
 */
#pragma once

#include "meta/table/snapshot.h"

typedef struct {
    MetaTable *files; /* the table itself, or DIR; NULL if DIR does not exist yet */
    char *directory;  /* in `files` */
    gboolean is_in_table;
} SketchStore;

/* Creates nothing. A store that does not exist is empty. */
gboolean sketch_store_open(SketchStore *store, MetaTable *table, GError **error);
void sketch_store_clear(SketchStore *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SketchStore, sketch_store_clear)

/* What follows `prefix` in its files' names. No older than `refresh`. */
MetaNames *sketch_store_names(const SketchStore *store, const char *prefix, GError **error);

/* A file's path in `files`; and for a user, who takes a relative one to be in the table. */
char *sketch_store_path(const SketchStore *store, const char *name);
char *sketch_store_shown_path(const SketchStore *store, const char *name);

/* Tries a scratch file, so that a run fails before it reads rows. `snapshot` is as for writing. */
gboolean sketch_store_check_writable(SketchStore *store, const MetaSnapshot *snapshot, GError **error);

/* In the table, the file is owned like `snapshot`'s; in DIR, like its directory, which starts private. */
gboolean sketch_store_write(SketchStore *store, const MetaSnapshot *snapshot, const char *name,
                            MetaSlice bytes, GError **error);

/* Stands for a branch in a file's name. Branches share the store, and reuse each other's snapshot ids. */
guint64 sketch_store_branch_key(const char *branch_name);
