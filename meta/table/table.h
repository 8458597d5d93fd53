/* A table and its branches: where their files are, and cached reads of the small ones. Thread-safe. */
#pragma once

#include "meta/base/hash.h"
#include "meta/catalog/catalog.h"

/* What the operator chose. It outlives every table. */
typedef struct {
    MetaCache *cache;
    gint64 refresh;    /* µs for which a file that can change may be believed; 0 always asks the storage */
    GStrv external;    /* normalized prefixes that metadata may lead to */
    const char *state; /* normalized: where analyze keeps its results; NULL for in the table */
    /* The catalog's, or NULL. It opens `state`, and tables that are given by location. */
    MetaStorageContext *context;
    gboolean read_only;
    gboolean direct_commit;
} MetaConfig;

typedef struct {
    const MetaConfig *config;
    MetaStorage *storage;
    MetaStat root;                  /* of the table's directory when it was opened */
    MetaRegistration *registration; /* NULL if it was opened by its location */
    char *key;                      /* tells it from any other in the cache */
} MetaTable;

/* Takes any directory on trust. */
MetaTable *meta_table_new(const MetaConfig *config, const char *location, GError **error);
MetaTable *meta_table_new_registered(const MetaConfig *config, MetaRegistration *registration,
                                     GError **error);
/* EMEDIUMTYPE unless it looks like a table. Nothing is parsed, so a damaged table passes. */
gboolean meta_table_recognize(MetaTable *table, GError **error);
/* The same table under other settings, and through `storage`, which is its own or wraps its own. */
MetaTable *meta_table_with(const MetaTable *table, const MetaConfig *config, MetaStorage *storage);
void meta_table_unref(MetaTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaTable, meta_table_unref)

/* Whether a catalog's server knows its latest snapshot, and makes its commits. */
static inline gboolean meta_table_is_served(const MetaTable *table)
{
    return table->registration != NULL && table->registration->is_served;
}

/* Whether its catalog guards its values: its rows, and the bounds and sketches of its columns. */
static inline gboolean meta_table_hides_values(const MetaTable *table)
{
    return table->registration != NULL && table->registration->hides_values;
}
#define META_QUERY_AUTH_REFUSAL \
    "with the table option query-auth.enabled, a catalog may filter rows and mask columns"

/* meta_cache_get() and meta_cache_forget() with a key of this table's own. */
gpointer meta_table_cached(MetaTable *table, const MetaCacheKind *kind, const char *key, gint64 max_age,
                           gpointer user, GError **error);
void meta_table_forget(MetaTable *table, const MetaCacheKind *kind, const char *key);

/* A JSON file or a hint, as stored. */
typedef struct {
    GBytes *bytes;
    MetaStat stat;
    MetaHash hash; /* of the bytes: ids are reused, so this is what tells versions apart */
} MetaStored;

/* No older than `refresh`. */
MetaStored *meta_table_read(MetaTable *table, const char *path, GError **error);
void meta_stored_unref(MetaStored *stored);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaStored, meta_stored_unref)

/* No older than `refresh`. */
gboolean meta_table_stat(MetaTable *table, const char *path, MetaStat *stat, GError **error);

/*
 * What follows `prefix` in the names of a directory's files, leaving out hidden and temporary files. It is no
 * older than `refresh`.
 */
MetaNames *meta_table_names(MetaTable *table, const char *directory, const char *prefix, GError **error);

/*
 * The storage of a data or index file that is at `path` in the table, or at the URI `external` unless that is
 * NULL. `*inner` gets its path there. A URI outside the table and the `external` prefixes is EACCES.
 */
MetaStorage *meta_table_locate(MetaTable *table, const char *path, const char *external, char **inner,
                               GError **error);
MetaFile *meta_table_open_file(MetaTable *table, const char *path, const char *external, GError **error);
