/*
 * A catalog: which tables there are, where each lies, and who decides between two commits to it. It must
 * outlive its registrations, and the storages that they open. Thread-safe.
 */
#pragma once

#include "meta/base/cache.h"
#include "meta/base/names.h"
#include "meta/storage/storage.h"

/* What a database's directory has after its name. */
#define META_DATABASE_SUFFIX ".db"

/* Between a table's name and a branch's, in the name by which a catalog knows the branch. */
#define META_BRANCH_MARK "$branch_"

typedef struct MetaCatalog MetaCatalog;

/* What a catalog says of one table. An immutable g_atomic_rc_box. */
typedef struct {
    MetaCatalog *catalog;
    char *database; /* these two as the catalog spells them */
    char *table;
    char *location;
    char *id;              /* tells it from an earlier table of its name; NULL where the catalog has none */
    gboolean is_served;    /* the catalog's server knows the latest snapshot, and makes each commit */
    gboolean hides_values; /* that server may filter its rows and mask its columns */
} MetaRegistration;

/* The databases, or one's tables. */
typedef struct {
    MetaNames *names;
    MetaNames *links; /* those that are symbolic links, which a warehouse does not follow */
} MetaCatalogListing;

typedef struct {
    const char *metastore; /* as the option names it */
    gsize size;            /* of the implementation's struct, which starts with the MetaCatalog */
    /* It may replace `options`. */
    gboolean (*open)(MetaCatalog *catalog, GError **error);
    void (*clear)(MetaCatalog *catalog); /* also after `open` has failed */
    /* Adds new strings. `database` is NULL for the databases themselves. */
    gboolean (*list)(MetaCatalog *catalog, const char *database, GPtrArray *names, GPtrArray *links,
                     GError **error);
    /* Completes one that has its catalog and names. */
    gboolean (*describe)(MetaRegistration *registration, GError **error);

    const struct MetaServerOps *server; /* server.h; NULL unless it serves tables */
    const struct MetaLockOps *lock;     /* lock.h; NULL unless it has a lock */
} MetaCatalogOps;

struct MetaCatalog {
    const MetaCatalogOps *ops;
    MetaProperties *options;
    MetaStorageContext *context;
    MetaCache *cache;
    gint64 refresh;
    GTimeSpan timeout;
    MetaRetryListener listener;

    char *warehouse;         /* resolved, where the tables' locations follow from it; else NULL */
    gint64 mtime;            /* of a warehouse that is the catalog, when it was opened; else 0 */
    gboolean is_remote;      /* it is more than a local directory */
    gboolean is_declared;    /* by a file. A bare warehouse cannot show that no other catalog governs it */
    gboolean takes_lock;     /* Java's writers commit under the lock, given the same options */
    GTimeSpan lock_patience; /* lock-acquire-timeout */
};

extern const MetaCatalogOps meta_filesystem_catalog;
extern const MetaCatalogOps meta_rest_catalog;
extern const MetaCatalogOps meta_jdbc_catalog;
extern const MetaCatalogOps meta_hive_catalog;

/* Answers are kept in `cache` for `refresh` µs. It starts no thread. */
MetaCatalog *meta_catalog_open(MetaProperties *options, MetaCache *cache, gint64 refresh,
                               MetaRetryListener listener, GError **error);
void meta_catalog_free(MetaCatalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaCatalog, meta_catalog_free)

/* Of the databases if `database` is NULL. A catalog that fails never gives a shorter listing. */
MetaCatalogListing *meta_catalog_list(MetaCatalog *catalog, const char *database, GError **error);
void meta_catalog_listing_unref(MetaCatalogListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaCatalogListing, meta_catalog_listing_unref)

/* ENOENT unless the catalog lists the database, or with `table` that; ELOOP for a link. */
gboolean meta_catalog_check_listed(MetaCatalog *catalog, const char *database, const char *table,
                                   GError **error);

/* Returns when the catalog has given any answer, or has been given up. */
void meta_catalog_ping(MetaCatalog *catalog);

/* ENOENT if there is no such table; EMEDIUMTYPE if it is not Paimon's. */
MetaRegistration *meta_catalog_describe(MetaCatalog *catalog, const char *database, const char *table,
                                        GError **error);
void meta_registration_unref(MetaRegistration *registration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaRegistration, meta_registration_unref)

/* A text that differs wherever two registrations do. */
char *meta_registration_key(const MetaRegistration *registration);

/* With the keys that the catalog vends for the table, if it does. */
MetaStorage *meta_registration_open_storage(const MetaRegistration *registration, GError **error);

/* For implementations. */

/* "TABLE$branch_BRANCH", or the table's own name if `branch` is NULL. */
char *meta_registration_branch_name(const MetaRegistration *registration, const char *branch);
/* Fails with ENOENT. */
gboolean meta_catalog_no_such_table(const MetaRegistration *registration, GError **error);
/* Sets `warehouse` from the option, which must be there. */
gboolean meta_catalog_find_warehouse(MetaCatalog *catalog, GError **error);
/* Sets the location to WAREHOUSE/DATABASE.db/TABLE. */
gboolean meta_registration_place_in_warehouse(MetaRegistration *registration, GError **error);
