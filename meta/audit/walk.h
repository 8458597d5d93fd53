/*
 * The reachability walk: which roots hold each file of a table.
 *
 * The lists give each manifest the set of roots that use it. Each manifest is then read once, in any order,
 * and a file is live in the roots that have an ADD for it, less those that have a DELETE. Data files are
 * known by fingerprint alone; whoever needs their names reads the manifests again, or lists the storage.
 *
 * Damage does not stop the walk. It is recorded as a fault, with the roots that it concerns. An outage of the
 * storage does stop it.
 */
#pragma once

#include "meta/audit/outage.h"
#include "meta/audit/root-set.h"
#include "meta/audit/roots.h"
#include "meta/audit/snapshot-files.h"
#include "meta/base/packed-map.h"
#include "meta/base/progress.h"
#include "meta/base/reservation.h"
#include "meta/manifest/index.h"

typedef struct MetaWalk MetaWalk;

/* Any file, by meta_walk_path_key(). */
typedef struct {
    MetaHash key;
    MetaRootSet holders;
    gint64 size : 56;        /* as recorded, or 0 */
    guint named : 1;         /* by some metadata, though perhaps held by no root */
    guint size_in_doubt : 1; /* recorded as empty, or with different sizes */
    guint outside : 1;       /* of the table's directory */
    guint listed_first : 1;  /* see `list_first` */
    guint listed : 1;        /* meta_walk_survey() saw it */
    guint sound : 1;         /* with its recorded size */
} MetaHeld;

/* A file that no manifest entry names. There are few enough of these to keep their names. */
typedef struct {
    MetaHash key;
    MetaNamedFile file;
    MetaRootSet holders;
    MetaRootSet dependents; /* the holders that are broken without it */
    MetaRootSet scanners; /* of a list or a manifest: the dependents that find their live files through it */
    gint64 schema_id;     /* of a schema */
} MetaWalkFile;

typedef struct {
    MetaHash key;
    MetaManifestRef ref; /* its name, size, counts and schema */
    MetaGather data;     /* the roots that have it in their base or delta list */
    MetaGather delta;    /* those of them that have it in their delta list */
    MetaGather log;      /* the roots for which all that it adds is a changelog */
    MetaRootSet twice;   /* the roots that list it more than once */
    GStrv extra_files;
    gint64 net_rows; /* added less deleted */
} MetaWalkManifest;

/* What a DELETE must share with an ADD to cancel it. */
typedef struct {
    MetaHash key;
    MetaRootSet added;
    MetaRootSet deleted;
    guint32 held;     /* its index among the MetaHeld */
    gint32 schema_id; /* negative for an extra file, which has a record of its own */
} MetaIdentity;

/* The same entry a second time in some roots. */
typedef struct {
    MetaHash identity;
    MetaEntryKind kind;
    MetaRootSet roots;
} MetaRepeat;

typedef struct {
    MetaFileKind kind;
    const char *path;
    GError *error;
    MetaRootSet roots;
    gboolean hides; /* other files, which may therefore seem to be held by nothing */
} MetaFault;

/* A file in a bucket's directory that has the name of a held file, but not its path. */
typedef struct {
    MetaHash key;
    const char *directory;
} MetaStray;

typedef struct {
    MetaBranch *branch;
    MetaRootSet roots;
    MetaRootSet snapshots;
} MetaWalkBranch;

/* An entry as the walk reads it. All of it lasts for the call. */
typedef struct {
    MetaWalk *walk;
    const MetaWalkManifest *manifest;
    const MetaEntry *entry;
    MetaHash identity;
    MetaResolver *resolver;
    const char *path;
} MetaWalkEntry;

/* Called on several threads at once. A failure becomes a fault of the manifest. */
typedef gboolean (*MetaWalkEntryFunc)(gpointer user, const MetaWalkEntry *at, GError **error);

/* Every member is optional. */
typedef struct {
    const MetaSnapshot *only_root;
    const char *only_name; /* record nothing about files of other names */
    gboolean list_first;   /* note what exists before the roots are read, which orphans must */
    gboolean has_waited;   /* makes meta_walk_patience() 0 */
    MetaProgress *progress;

    /* One call at a time, and all before the first entry. */
    void (*visit_index)(gpointer user, MetaWalk *walk, const MetaIndexEntry *entry, const MetaNamedFile *file,
                        MetaRootSet roots);
    MetaWalkEntryFunc visit_entry;
    gpointer user;
} MetaWalkOptions;

struct MetaWalk {
    MetaWalkOptions options;
    MetaConfig config; /* with a small cache of its own, so that it neither trusts nor floods the mount's */
    MetaTable *table;  /* its storage is watched for `outage` */
    MetaOutage outage;
    MetaProgress own_progress;

    /* MetaRoot: by branch, its changelogs and then the rest, by id, a snapshot before its tags. */
    GPtrArray *roots;
    GArray *branches; /* MetaWalkBranch, for each that has a root */
    MetaSetPool *pool;
    MetaRootSet changelogs;
    MetaRootSet unread; /* their own JSON could not be read */

    GMutex lock;                 /* guards the rest while threads run */
    MetaReservation reservation; /* on the mount's cache */
    MetaPackedMap held;
    MetaPackedMap files;
    MetaPackedMap manifests;
    MetaPackedMap identities;
    MetaPackedMap strays; /* see meta_walk_find_stray() */
    GArray *repeats;
    GPtrArray *faults;
    MetaRootSet incomplete;   /* some of their entries could not be read */
    MetaRootSet lost_deletes; /* those of them in which a file may seem live though it was deleted */
    MetaRootSet gone;         /* expired, deleted or rewritten since: see meta_walk_excuse_expired() */
    GHashTable *faults_by_path;
    GStringChunk *strings;
};

/* Fails only if it is cancelled, the storage is down, or the table cannot be listed. */
MetaWalk *meta_walk_run(MetaTable *table, const MetaWalkOptions *options, GError **error);
void meta_walk_free(MetaWalk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaWalk, meta_walk_free)

/* Fails once the work is cancelled or the storage is down. Ask before believing a failure to read. */
gboolean meta_walk_keep_going(const MetaWalk *walk, GError **error);

/* meta_table_locate(), with an external storage watched like the table's own. */
MetaStorage *meta_walk_locate(MetaWalk *walk, const MetaNamedFile *file, char **inner, GError **error);

#define meta_walk_root(walk, index) ((MetaRoot *)(walk)->roots->pdata[index])
#define meta_walk_branch(walk, index) (&g_array_index((walk)->branches, MetaWalkBranch, index))
/* Adds the roots `more` to the MetaRootSet `set`, in place. */
#define meta_walk_add(walk, set, more) ((set) = meta_set_or((walk)->pool, set, more))

static inline MetaBranch *meta_walk_last_branch(const MetaWalk *walk, MetaRootSet roots)
{
    return meta_walk_root(walk, meta_set_last(roots))->branch;
}

/* The snapshot one commit before the snapshot `root`; META_NO_ROOT if that was not listed. */
guint32 meta_walk_previous(const MetaWalk *walk, guint32 root);

/* NULL if the branch has no root. */
const MetaWalkBranch *meta_walk_find_branch(const MetaWalk *walk, const char *name);

/* Writes the array [{branch, snapshots, tags, changelogs}], in the manner of out.h. */
void meta_out_roots(GString *out, const char *key, const MetaWalk *walk, MetaRootSet roots);

/* The key of a path. Its high half is a hash of the file's name alone. */
MetaHash meta_walk_path_key(const char *path);

/* NULL if nothing is known of it. */
MetaHeld *meta_walk_find(const MetaWalk *walk, const MetaNamedFile *file);

/* The roots in which an entry's file is certainly live. Changelogs are never among them. */
MetaRootSet meta_walk_live(const MetaWalk *walk, MetaHash identity);
/* The roots that need an entry's files on account of this very entry. */
MetaRootSet meta_walk_dependents(const MetaWalkEntry *at);

/* The entry's data or changelog file, then its extra files. */
gboolean meta_walk_entry_files(const MetaWalkEntry *at, MetaNamedFileFunc visit, gpointer user,
                               GError **error);

/* Reads the manifests of some roots again. */
gboolean meta_walk_revisit(MetaWalk *walk, MetaRootSet roots, MetaWalkEntryFunc visit, gpointer user,
                           GError **error);
/* The same for one manifest, on this thread. FALSE if it could not be read to its end. */
gboolean meta_walk_revisit_one(MetaWalk *walk, const MetaWalkManifest *manifest, MetaWalkEntryFunc visit,
                               gpointer user);

/* Fails with the first fault of a root that is not gone; only with one that hides files, if `only_hiding`. */
gboolean meta_walk_require_no_fault(const MetaWalk *walk, gboolean only_hiding, GError **error);
