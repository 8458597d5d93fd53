/* What `repair`, `rollback`, `tag` or `untag` would do to a table: edits of files, and then commits. */
#pragma once

#include "meta/base/mishap.h"
#include "meta/check/check.h"
#include "meta/repair/overlay.h"

/* The commitUser of a plan's commits, before its id. */
#define META_PLAN_USER "paimonfs-repair-"
#define META_PLAN_ID_LENGTH 16

/* The rows that a step gives up, or may bring back. Texts are JSON, and NULL where nothing is known. */
typedef struct {
    GPtrArray *partitions; /* empty where any may be concerned */
    char *min_key;
    char *max_key;
    gint64 records;   /* or META_ABSENT */
    GPtrArray *files; /* the paths of data files that are left unreferenced */
} MetaLoss;

typedef struct {
    const char *action; /* static text */
    char *path;
    char *reason;
    MetaLoss *loses; /* NULL for nothing */
} MetaStep;

typedef struct {
    MetaTable *table;
    char *id;               /* once it is sealed. Equal plans for one state of a table have equal ids */
    char *uuid;             /* in the name of each file that it adds under a new one */
    guint name_count;       /* of such files */
    GPtrArray *steps;       /* MetaStep: the edits and commits, as people are told of them */
    MetaOverlay *overlay;   /* the edits */
    MetaTable *draft;       /* the table, seen through `overlay` */
    GPtrArray *commits;     /* MetaAmendment, one for a branch at most */
    GPtrArray *pinned;      /* the MetaSnapshot that it relies on, which must not expire during the edits */
    GString *branches;      /* once it is sealed: for the journal, where each stands after the edits */
    GHashTable *seen;       /* by path, the digest that a snapshot or a tag had when it was planned; or "" */
    MetaMishapWatch *watch; /* until it is sealed */

    MetaReport report;   /* of a repair: the last check of `draft` */
    GPtrArray *unmended; /* the MetaFinding in it that stop a branch's latest snapshot, and have no remedy */
    GPtrArray *history;  /* those that will concern only older snapshots, or tags */
} MetaPlan;

/* `table` has refresh 0. */
MetaPlan *meta_plan_new(MetaTable *table);
void meta_plan_free(MetaPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaPlan, meta_plan_free)

MetaStep *meta_plan_step(MetaPlan *plan, const char *action, const char *path, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Marks the step as one that loses rows. */
MetaLoss *meta_step_lose(MetaStep *step, gint64 records);
/* Names a partition in the loss. `schema` gives its types. */
void meta_loss_add_partition(MetaLoss *loss, const MetaSchema *schema, MetaSlice partition);
void meta_loss_set_keys(MetaLoss *loss, const MetaSchema *schema, const MetaEntry *entry);

/* <prefix><uuid>-<number><suffix>, as Paimon names files. */
char *meta_plan_new_name(MetaPlan *plan, const char *prefix, const char *suffix);
void meta_plan_put_text(MetaPlan *plan, const char *path, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Before an edit of a small file: makes the plan void unless the file stays as `branch` has seen it. */
void meta_plan_expect(MetaPlan *plan, const MetaBranch *branch, const char *path);

/* For the hint at `path`, which the branch has been seen to have. */
void meta_plan_put_hint(MetaPlan *plan, const MetaBranch *branch, const char *path, gint64 id);

/* Ends the planning, and sets `id`. Fails if the plan may rest on a mishap. */
gboolean meta_plan_seal(MetaPlan *plan, GError **error);
/* The first step that loses rows, or NULL. */
const MetaStep *meta_plan_first_loss(const MetaPlan *plan);
/* Writes the members `id` and `steps`, in the manner of out.h. */
void meta_out_plan(GString *out, const MetaPlan *plan);

/* The branch that has, or had, a snapshot at `path`; NULL if that is no snapshot's path. */
MetaBranch *meta_snapshot_path_parse(MetaTable *table, const char *path, gint64 *id);
