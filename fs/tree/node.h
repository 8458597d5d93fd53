/*
 * The tree that both programs show. It knows nothing of FUSE.
 *
 * A directory is an array of FsSpec. A row is one fixed name, or a family of names that comes from the table.
 * A path is resolved from the root each time, every step adding to the context that it inherits, so nothing
 * here outlives the table's own cached state.
 */
#pragma once

#include "fs/tree/mount.h"
#include "fs/tree/output.h"
#include "meta/base/name.h"
#include "meta/table/snapshot.h"

typedef enum { FS_FILE, FS_DIRECTORY, FS_LINK } FsKind;

typedef enum {
    /* The content follows from the node's path and `version`, so it is cached across lookups. */
    FS_FIXED = 1 << 0,
    FS_INDENT = 1 << 1,         /* `render` writes one compact JSON document, which is then indented */
    FS_NEEDS_SNAPSHOT = 1 << 2, /* `render`, `open` and the children need the node's `snapshot` */
    FS_NEEDS_SCHEMA = 1 << 3,   /* and its `schema` */
    FS_COPYABLE = 1 << 4,       /* shown as 0644 or 0755, so that a copy is writable */
    FS_TAKES_COMMANDS = 1 << 5, /* the one file that can be written */
    FS_READS_ROWS = 1 << 6,     /* `render` opens data files, so the daemon leaves it to a child */
    FS_BACKUP = 1 << 7,         /* the top of a backup, of which a copy must see one `version` */
    FS_SHOWS_VALUES = 1 << 8,   /* of the table's rows, and so is refused where the catalog guards those */
    FS_OWN = 1 << 9, /* in a table's root: it is the mount's own, and works while the catalog is down */
    /* These keep a walk of the tree from growing with the square of the table's history. */
    FS_UNLISTED = 1 << 10,           /* a fixed name that is found, but not listed */
    FS_UNLISTED_IN_BRANCH = 1 << 11, /* the same under branches/, for what the whole table shares */
    /* With allow_other: */
    FS_GUARDED = 1 << 12,    /* a root, database or table: uid=, gid= and umask= apply to it */
    FS_OWNER_ONLY = 1 << 13, /* it tells of tables that may be closed to other users */
} FsFlags;

typedef struct FsNode FsNode;
typedef struct FsSpec FsSpec;

struct FsSpec {
    const char *name;      /* a fixed name */
    const char *suffix;    /* or what ends each name of a family; may be "" */
    const FsSpec *include; /* or rows that two directories share, which stand in for this one */
    FsKind kind;
    FsFlags flags;

    /* A family's names without the suffix. NULL if they resolve but are not listed. */
    gboolean (*list)(const FsNode *parent, MetaNameSink *stems, GError **error);
    /*
     * Completes a node that has its parent's context. ENOENT means that this row has no such name: a fixed
     * one is then not listed, and the next row is tried. Optional for a fixed name. Must not render.
     */
    gboolean (*bind)(FsNode *node, const char *stem, GError **error);

    const FsSpec *children; /* ends with an empty row */
    /* A file's content, or a link's target. */
    gboolean (*render)(const FsNode *node, FsOutput *out, GError **error);
    const char *text; /* in place of `render`, for a README */
    /* In place of `render`, for stored bytes that pass through. If `bind` sets `size`, stat opens nothing. */
    MetaFile *(*open)(const FsNode *node, GError **error);
};

/* The two roots, which fs/views defines. */
extern const FsSpec fs_catalog_root;
extern const FsSpec fs_table_root;

/* Whose rows a snapshot directory has. */
typedef enum {
    FS_READS_SNAPSHOT,
    FS_READS_TABLE,           /* those of a read that names no snapshot */
    FS_READS_TABLE_IF_LATEST, /* the same while `latest` leads there */
} FsReading;

/* Immutable once bound. The node owns a reference to, or a copy of, all but `spec`, `mount` and `table`. */
struct FsNode {
    const FsSpec *spec;
    char *path;  /* from the root, which is "" */
    gint64 size; /* -1 until rendered; not inherited */

    /* `version` covers a branch's newest commit, so a child may render a later one. Not inherited. */
    gboolean follows_tip;

    FsMount *mount;
    FsTable *table;
    MetaBranch *branch;
    MetaHash version; /* of all that the content depends on: `bind` extends it */
    gint64 mtime;     /* µs; from the table, never from the clock */
    char *item;       /* for `bind` to pass on what the name stands for */

    /* In a snapshot directory. They are loaded in this order, up to the one that `failure` is about. */
    MetaStored *stored;
    MetaSnapshot *snapshot;
    MetaSchema *schema;
    GError *failure;
    FsReading reading;

    gint64 last_schema_id; /* in a backup: it has the schemas up to this one at least */
};

/* `path` has no "." or ".." and follows no link. ENOENT only if the name does not exist. */
FsNode *fs_node_resolve(FsMount *mount, const char *path, GError **error);
/* The same, if `check` passes each directory that the path goes through. */
typedef gboolean (*FsCheckFunc)(const FsNode *directory, gpointer user, GError **error);
FsNode *fs_node_resolve_checked(FsMount *mount, const char *path, FsCheckFunc check, gpointer user,
                                GError **error);
/* The node that `spec` makes of `name` in `parent`, whether or not it is one of the parent's rows. */
FsNode *fs_node_bind_child(const FsNode *parent, const FsSpec *spec, const char *name, const char *stem,
                           GError **error);
/* A fixed name of the root without its `bind`, and so without the storage. NULL for any other path. */
FsNode *fs_node_unbound(FsMount *mount, const char *path);
void fs_node_unref(FsNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FsNode, fs_node_unref)

static inline gboolean fs_spec_is_row(const FsSpec *spec)
{
    return spec->name != NULL || spec->suffix != NULL || spec->include != NULL;
}

/* Fails with the node's `failure` if the node lacks what its row needs. */
gboolean fs_node_check_needs(const FsNode *node, GError **error);
/* The same for a node that must be a directory. */
gboolean fs_node_check_directory(const FsNode *node, GError **error);

/* ESTALE, which makes the kernel look the path up again. */
gboolean fs_fail_as_changed(GError **error);

/* For `bind`. */
gboolean fs_no_such_name(GError **error);
void fs_node_set_item(FsNode *node, const char *item);
