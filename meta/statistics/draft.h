/* New statistics and their blobs, gathered in memory to be stored or committed. */
#pragma once

#include "meta/statistics/statistics.h"
#include "meta/table/snapshot.h"
#include "meta/types/value.h"

/* Whom a statistics file is for. engines.h says why they cannot all be given the same. */
typedef enum {
    META_FOR_PEOPLE,
    META_FOR_ENGINES,
    META_FOR_STRICT_ENGINES, /* the same without blobs */
} MetaAudience;

typedef struct {
    MetaSnapshot *analyzed;
    MetaSchema *schema; /* the one that the rows were read under */
    gint64 merged_record_count;
    gint64 merged_record_size;

    char *uuid; /* in its files' names, so that copies of one sidecar have one name */

    GString *columns;        /* the members of `colStats` */
    GString *engine_columns; /* what engines are given of them */
    GPtrArray *blobs; /* GString: each one's metadata as an open object, still without `fileLocation` */
    GString *payloads;
} MetaDraft;

MetaDraft *meta_draft_new(MetaSnapshot *analyzed, MetaSchema *schema, gint64 merged_record_count,
                          gint64 merged_record_size);
void meta_draft_free(MetaDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaDraft, meta_draft_free)

/* A figure that is META_ABSENT is left out; so is a bound that is null. */
typedef struct {
    const MetaField *field; /* of the draft's schema */
    gint64 distinct_count;
    gint64 null_count;
    gint64 average_length;
    gint64 max_length;
    MetaValue min;
    MetaValue max;
    gboolean zone_guessed; /* the bounds rest on a time zone that the table does not record */
} MetaColumnStats;

/* A bound as Java's serializers print it; NULL if it is null, or of a type that has none. */
char *meta_bound_text(const MetaType *type, const MetaValue *value);

void meta_draft_add_column(MetaDraft *draft, const MetaColumnStats *column);

/*
 * A blob of the analyzed snapshot. `field_id` and `sequence_number` may be META_ABSENT. `properties` is NULL,
 * or keys and values in turn up to a NULL. All is copied.
 */
void meta_draft_add_blob(MetaDraft *draft, const char *type, gint64 field_id, gint64 sequence_number,
                         const char *const *properties, MetaSlice payload);

/* The two files, given the sidecar's name. The sidecar is NULL for a draft without blobs. */
GBytes *meta_draft_encode_sidecar(const MetaDraft *draft, const char *sidecar_name);
GBytes *meta_draft_encode_statistics(const MetaDraft *draft, MetaAudience audience, const char *sidecar_name);

/* Whether `statistics` have the draft's figures, of whichever snapshot, and blobs if and only if it would. */
gboolean meta_draft_agrees(const MetaDraft *draft, MetaAudience audience, const MetaStatistics *statistics);
