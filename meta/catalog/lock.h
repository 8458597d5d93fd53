/* The lock of a JDBC or Hive catalog, under which Java tests that a snapshot is absent and then writes it. */
#pragma once

#include "meta/catalog/catalog.h"

/* A lock of this program's is taken for dead after this long. */
#define META_LOCK_LIFE (60 * G_TIME_SPAN_SECOND)

/* An implementation embeds it first. For one thread. */
typedef struct {
    const MetaRegistration *registration;
    const char *branch; /* NULL for main */
    char *holder;       /* who stands in its way, for messages; NULL if that is not known */
} MetaTableLock;

/* A lock on the table that a sweep has met. */
typedef struct {
    const char *id;
    const char *holder;
    gboolean is_released;
} MetaLockSighting;

typedef struct {
    gboolean takes_others; /* also those of other programs, once they are older than the lock's patience */
    void (*note)(gpointer user, const MetaLockSighting *sighting); /* optional */
    gpointer user;
} MetaLockSweep;

typedef struct MetaLockOps {
    gsize size; /* of the implementation's struct */
    /* EBUSY while another holds it. It is then called again, and may keep a place in a queue meanwhile. */
    gboolean (*try_acquire)(MetaTableLock *lock, GError **error);
    /* Whether it is still held, and will be for a write. */
    gboolean (*verify)(MetaTableLock *lock, GError **error);
    /* Gives up the lock or its place. It is called once, whatever has happened. */
    gboolean (*release)(MetaTableLock *lock, GError **error);
    /* Releases the locks whose holders are dead. */
    gboolean (*sweep)(const MetaRegistration *registration, const MetaLockSweep *sweep, GError **error);
} MetaLockOps;

/* Waits for as long as Java would. `registration` and `branch` must outlive it. */
MetaTableLock *meta_table_lock_acquire(const MetaRegistration *registration, const char *branch,
                                       GError **error);
gboolean meta_table_lock_verify(MetaTableLock *lock, GError **error);
/* Cancellation does not stop it. A failure is logged. */
void meta_table_lock_release(MetaTableLock *lock);

/* For a process that is about to die or stop: waits a few seconds for its threads to release their locks. */
void meta_table_locks_await_release(void);

/* For `open`. Refuses a lock.type that is not the catalog's own. */
gboolean meta_lock_check_type(const MetaCatalog *catalog, GError **error);
/* Sets `takes_lock` and `lock_patience` as Java would with this warehouse. */
gboolean meta_lock_configure(MetaCatalog *catalog, const char *warehouse, GError **error);
