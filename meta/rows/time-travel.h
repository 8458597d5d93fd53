/* Finding the snapshot that scan.* options name. Of equal times or watermarks, the one that Java finds. */
#pragma once

#include "meta/table/snapshot.h"

/* The first of the options that name a snapshot or a tag which `schema` has; or NULL. */
const char *meta_travel_option(const MetaSchema *schema);

/* What that option names in `branch`. ENOTSUP if there is no such snapshot, where Java fails too. */
MetaSnapshot *meta_travel(MetaBranch *branch, const MetaSchema *schema, GError **error);

/* These set `*found` to NULL if there is none. */
gboolean meta_travel_to_time(MetaBranch *branch, gint64 millis, MetaSnapshot **found, GError **error);
/* The first that was committed at `millis` or later, if the one before it is retained. */
gboolean meta_travel_past_time(MetaBranch *branch, gint64 millis, MetaSnapshot **found, GError **error);
/* The last compaction up to `tip`; a full one, if the options of `schema` tell those apart. */
gboolean meta_travel_to_compaction(const MetaSnapshot *tip, const MetaSchema *schema, MetaSnapshot **found,
                                   GError **error);

/* An option that is set and must be a number. */
gboolean meta_travel_number(const MetaSchema *schema, const char *key, gint64 *number, GError **error);

/* In milliseconds. A time that occurs twice is the first; one that the clocks skip moves on with them. */
gint64 meta_wall_clock_to_instant(GTimeZone *zone, gint64 wall_clock);
