/* A snapshot file, or a tag or a changelog, which hold the same JSON. Immutable once loaded. */
#pragma once

#include "meta/table/schema.h"

typedef enum { META_BASE_LIST, META_DELTA_LIST, META_CHANGELOG_LIST, META_LIST_KINDS } MetaListKind;

/* "base", "delta" or "changelog". */
const char *meta_list_kind_name(MetaListKind kind);

/* Strings are borrowed from `json`. What is not stored is NULL or META_ABSENT. File names are checked. */
typedef struct {
    MetaBranch *branch;
    MetaSeries series;
    char *path;
    MetaStored *stored;
    MetaJson *json;

    gint64 id;
    gint64 schema_id;
    gint64 time_millis;
    const char *commit_kind;
    const char *commit_user;
    gint64 total_record_count;
    gint64 delta_record_count;
    struct {
        const char *name;
        gint64 size;
    } lists[META_LIST_KINDS];
    const char *index_manifest;
    const char *statistics;
} MetaSnapshot;

/* `name` is an id, or a tag's name. Expiry can remove the file at any time: expect ENOENT. */
MetaSnapshot *meta_snapshot_load_named(MetaBranch *branch, MetaSeries series, const char *name,
                                       GError **error);
MetaSnapshot *meta_snapshot_load(MetaBranch *branch, gint64 id, GError **error);
/* Sets `*snapshot` to NULL if the branch has none yet. */
gboolean meta_snapshot_load_latest(MetaBranch *branch, MetaSnapshot **snapshot, GError **error);
/* The snapshot in bytes that were read from `path` already. */
MetaSnapshot *meta_snapshot_from_stored(MetaBranch *branch, MetaSeries series, const char *path,
                                        MetaStored *stored, GError **error);
void meta_snapshot_unref(MetaSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaSnapshot, meta_snapshot_unref)

/* meta_table_cached() for what follows from this version of the snapshot alone, which `load` is given. */
gpointer meta_snapshot_cached(MetaSnapshot *snapshot, const MetaCacheKind *kind, GError **error);
