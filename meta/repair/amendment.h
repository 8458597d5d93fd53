/* A commit of kind OVERWRITE that takes files out of a branch's latest snapshot, and puts others in. */
#pragma once

#include "meta/manifest/encode.h"
#include "meta/manifest/scan.h"
#include "meta/repair/plan.h"

typedef struct {
    MetaSnapshot *previous;  /* it is refused on top of any other */
    MetaManifests manifests; /* those of `previous` that can be read */
    GPtrArray *removed;      /* MetaEntry, as meta_entry_copy() gives them */
    GPtrArray *added;
    /*
     * The base list is written anew from the live files. That happens too if anything is added, since an
     * earlier DELETE would cancel it.
     */
    gboolean rewrites_base;
    gboolean has_holes;  /* a list or a manifest of `previous` is lost */
    MetaHashSet omitted; /* identities that a new base leaves out, since expiry would act on a DELETE */
    gint64 base_record_count;
    MetaAvroWriter *index; /* the new index manifest; NULL to keep the old one */
    gboolean drops_statistics;
    gint64 snapshot_id; /* once it is committed */
} MetaAmendment;

/* Leaves out the lists and manifests that `walk` has found fault with. */
MetaAmendment *meta_amendment_new(MetaSnapshot *previous, const MetaWalk *walk, GError **error);
void meta_amendment_free(MetaAmendment *amendment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaAmendment, meta_amendment_free)

/* Each live file of `manifests` once, on this thread. */
gboolean meta_visit_live(MetaTable *table, const GPtrArray *manifests, MetaEntryFunc visit, gpointer user,
                         GError **error);

/* Whether this program can commit it, given the authority. */
gboolean meta_amendment_check(const MetaAmendment *amendment, const MetaSchema *schema, GError **error);
gboolean meta_amendment_commit(MetaAmendment *amendment, MetaPlan *plan, GError **error);

/* For a catalog's server: how each partition's files and rows change. See MetaServedCommit. */
char *meta_amendment_partition_changes(const MetaAmendment *amendment, const MetaSchema *schema,
                                       GError **error);
