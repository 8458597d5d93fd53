/* What the remedies share while a repair is planned. For this folder only. */
#pragma once

#include "meta/manifest/encode.h"
#include "meta/repair/plan.h"

#define ID "%" G_GINT64_FORMAT
/* Why a remedy does not apply. That ends no repair: the next remedy is tried. */
#define meta_unproved(error, ...) meta_fail(error, ENODATA, __VA_ARGS__)

typedef struct {
    MetaPlan *plan;
    GPtrArray *sources;    /* MetaTable: the copies that were offered */
    GHashTable *obstacles; /* by path: why the file could not be restored or rebuilt */
    GHashTable *settled;   /* the MetaFinding that the plan ends */
    GHashTable *bypassed;  /* those that it leaves to older snapshots */
    GHashTable *accepted;  /* each lost file's path, with a copy that has been put into the draft for it */

    /* Of the last check of the draft. */
    MetaWalk *walk;
    GPtrArray *findings;
    GHashTable *named; /* by path, the MetaWalkFile of each lost file that has one */
    GPtrArray *unheld; /* see meta_mender_unheld() */
} MetaMender;

/* Whether a file is missing or has the wrong bytes, as against one that may not be read or is disputed. */
gboolean meta_finding_is_loss(const MetaFinding *finding);
/* Whether a data file is at odds with its entry or its schema. Those may be what is wrong, so it is kept. */
gboolean meta_finding_is_dispute(const MetaFinding *finding);
static inline gboolean meta_finding_is(const MetaFinding *finding, const char *kind)
{
    return g_str_equal(finding->kind, kind);
}

/* `error` is the obstacle. */
typedef gboolean (*MetaRemedy)(MetaMender *mender, const MetaFinding *finding, const MetaNamedFile *file,
                               GError **error);
/* Tries `remedy` on each lost file of that kind. Fails only if the storage does. */
gboolean meta_mender_try_each(MetaMender *mender, MetaFileKind kind, MetaRemedy remedy, GError **error);
gboolean meta_mender_note_obstacle(MetaMender *mender, const char *path, const GError *obstacle,
                                   GError **error);
/* The finding's message, with any obstacle. */
char *meta_mender_explain(const MetaMender *mender, const MetaFinding *finding);

/* The files with Paimon's names that no readable root holds: MetaDirEntry, named by path and sorted. */
GPtrArray *meta_mender_unheld(MetaMender *mender, GError **error);
/* Takes a file out of those, since a rebuilt one names it. */
void meta_mender_adopt(MetaMender *mender, const char *path);
/* Whether the path is a data file's, and not that of a changelog, an index or an extra file. */
gboolean meta_path_is_data_file(const MetaSchema *schema, const char *path);
/* Whether it is an index file's, and not that of an index manifest. */
gboolean meta_path_is_index_file(const char *path);
/* Whether a data file is among the files of meta_mender_unheld(). */
gboolean meta_unheld_has_data_file(const GPtrArray *unheld, const MetaSchema *schema);
/* Names each such data file in `loss`. */
gboolean meta_mender_name_unreferenced(MetaMender *mender, const MetaSchema *schema, MetaLoss *loss,
                                       GError **error);

/* NULL if it cannot be read. */
MetaSnapshot *meta_mender_load(const MetaMender *mender, guint32 index);
/* The snapshot with that id, or else a tag of it; META_NO_ROOT if neither can be read. */
guint32 meta_mender_find(const MetaMender *mender, const MetaBranch *branch, gint64 id);
MetaSnapshot *meta_mender_load_id(const MetaMender *mender, const MetaBranch *branch, gint64 id);

/* The schema to rebuild a snapshot's metadata under. ENOTSUP unless its readers take Avro as we write it. */
MetaSchema *meta_schema_for_rebuilding(MetaBranch *branch, gint64 id, GError **error);

/* Whether a copy has metadata in common with the table. */
gboolean meta_mender_is_copy(const MetaMender *mender, MetaTable *source);

/* Takes out of the plan the copies that the last check has found damaged. TRUE if there were any. */
gboolean meta_mender_reject_copies(MetaMender *mender);

/* The remedies that put a file back, in the order in which they are tried. */
gboolean meta_mend_from_copies(MetaMender *mender, GError **error);
gboolean meta_mend_snapshots(MetaMender *mender, GError **error);
gboolean meta_mend_lists(MetaMender *mender, GError **error);
gboolean meta_mend_manifests(MetaMender *mender, GError **error);
gboolean meta_mend_indexes(MetaMender *mender, GError **error);
gboolean meta_mend_statistics(MetaMender *mender, GError **error);
/* Gives up the newest snapshots, where none of those remedies has put them back. */
gboolean meta_mend_lost_ends(MetaMender *mender, GError **error);

/* These make the table do without what is still lost after that. */
gboolean meta_mend_latest(MetaMender *mender, const MetaWalkBranch *walked, GError **error);
gboolean meta_mend_history(MetaMender *mender, MetaBranch *branch, GError **error);

/* Fails with ENOENT, saying that the branch has no `what` of that name, and suggests the nearest tag. */
gboolean meta_fail_unknown_tag(MetaBranch *branch, const char *what, const char *name, GError **error);
/* ENOTEMPTY if expiry would delete files of the latest snapshot once this tag is gone. */
gboolean meta_tag_check_dispensable(MetaBranch *branch, const char *name, GError **error);
/* `purpose` ends the sentence "it keeps the files of snapshot N". */
gboolean meta_plan_add_tag(MetaPlan *plan, const MetaSnapshot *snapshot, const char *name,
                           const char *purpose, GError **error);
