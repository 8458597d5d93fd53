/* A database behind a JDBC URI, reached through its own C library. */
#pragma once

#include "meta/base/properties.h"
#include "meta/net/pool.h"

typedef struct MetaSqlDriver MetaSqlDriver;

typedef struct {
    const MetaSqlDriver *driver;
    gboolean has_java_lock;
    GPtrArray *hosts;
    GArray *ports;            /* of int, one for each host */
    char *database;           /* for SQLite, its file */
    MetaProperties *settings; /* the options "jdbc.*" without that, under the URI's parameters */
    char *name;               /* for messages: the URI itself may hold a password */
    GTimeSpan timeout;
} MetaSqlTarget;

MetaSqlTarget *meta_sql_target_new(MetaProperties *options, GTimeSpan timeout, GError **error);
void meta_sql_target_free(MetaSqlTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaSqlTarget, meta_sql_target_free)

typedef struct {
    const char *sql;
    const char *const *parameters; /* one for each "?" */
    GPtrArray *cells;              /* optional: gets new strings, row by row, and "" for a null */
    gint64 changed_rows;
} MetaSqlStatement;

/* Stands in `lock_is_older` for a number of seconds. */
#define META_SQL_SECONDS "{seconds}"

struct MetaSqlDriver {
    int usual_port;
    MetaPoolKind connections; /* whose `user` is the target */
    /* Runs a MetaSqlStatement. EEXIST: a key is taken; ENXIO: a table is missing; EBUSY: try again. */
    MetaPoolWork run;
    const char *lock_is_older; /* a condition: the row of a lock is surely older than META_SQL_SECONDS */
    gboolean locks_by_transaction;
};

extern const MetaSqlDriver meta_postgresql_driver;
extern const MetaSqlDriver meta_mysql_driver;
extern const MetaSqlDriver meta_sqlite_driver;
