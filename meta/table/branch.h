/* A branch has its own schemas, snapshots, tags, changelogs and consumers; it shares manifests and data. */
#pragma once

#include "meta/table/table.h"

#define META_MAIN_BRANCH "main"
#define META_BRANCH_DIRECTORY "branch"
#define META_BRANCH_PREFIX "branch-"

typedef struct {
    MetaTable *table;
    char *name;
    char *directory; /* "" for main */
    gboolean named;  /* it was opened by its name, which overrides the table option `branch` */
} MetaBranch;

/* Does not look whether the branch exists. */
MetaBranch *meta_branch_new(MetaTable *table, const char *name);
/*
 * ENOENT if there is no such branch. NULL means the default branch, which Java reads unless told otherwise:
 * the one that the option `branch` of main's latest schema names, if it exists; else main.
 */
MetaBranch *meta_branch_open(MetaTable *table, const char *name, GError **error);
void meta_branch_unref(MetaBranch *branch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaBranch, meta_branch_unref)

static inline gboolean meta_branch_is_main(const MetaBranch *branch)
{
    return *branch->directory == '\0';
}

/* Its name as a catalog takes it: NULL for main. */
static inline const char *meta_branch_catalog_name(const MetaBranch *branch)
{
    return meta_branch_is_main(branch) ? NULL : branch->name;
}

/* Each is a directory of files `<series>/<series>-<name>`. A snapshot hands its files on to the next two. */
typedef enum { META_SNAPSHOTS, META_TAGS, META_CHANGELOGS, META_SCHEMAS, META_CONSUMERS } MetaSeries;
#define META_SERIES_COUNT (META_CONSUMERS + 1)

/* "snapshot", "tag" and so on. */
const char *meta_series_name(MetaSeries series);

char *meta_branch_directory(const MetaBranch *branch, MetaSeries series);
char *meta_branch_path(const MetaBranch *branch, MetaSeries series, const char *name);
char *meta_branch_id_path(const MetaBranch *branch, MetaSeries series, gint64 id);

/* The file `name` of a series, no older than `refresh`. */
MetaStored *meta_branch_read(MetaBranch *branch, MetaSeries series, const char *name, GError **error);

/* The MetaDirEntry of its directory, straight from the storage and the catalog. */
GPtrArray *meta_branch_list_series(MetaBranch *branch, MetaSeries series, GError **error);

/*
 * For tags and consumers, where a name with a slash makes a subdirectory: every name that `entries`, the
 * listing of the series, leads to. Temporary files are among them.
 */
GPtrArray *meta_branch_find_names(MetaBranch *branch, MetaSeries series, const GPtrArray *entries,
                                  GError **error);
/* The same without temporary files, and no older than `refresh`. */
MetaNames *meta_branch_names(MetaBranch *branch, MetaSeries series, GError **error);

typedef struct {
    gsize count;
    gint64 ids[]; /* ascending */
} MetaIds;

/* For snapshots, changelogs and schemas: from a listing no older than `refresh`, never from the hints. */
MetaIds *meta_branch_ids(MetaBranch *branch, MetaSeries series, GError **error);
#define meta_ids_unref g_atomic_rc_box_release
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaIds, meta_ids_unref)

/* Asks the storage for its file, never a cache. */
gboolean meta_branch_has_snapshot(MetaBranch *branch, gint64 id, gboolean *exists, GError **error);

/* The highest id, or META_ABSENT. On a remote storage, a LATEST hint that is right saves the listing. */
gboolean meta_branch_latest_id(MetaBranch *branch, MetaSeries series, gint64 *id, GError **error);

/* The id in the hint "EARLIEST" or "LATEST"; META_ABSENT if it has none. `mtime` may be NULL. */
gboolean meta_branch_hint(MetaBranch *branch, MetaSeries series, const char *hint, gint64 *id, gint64 *mtime,
                          GError **error);

/* The snapshot that a consumer reads next. */
gboolean meta_consumer_load(MetaBranch *branch, const char *name, gint64 *next_snapshot, gint64 *mtime,
                            GError **error);
