/* ORC's timestamps, as Java Paimon reads them in the zone in which they were written. */
#pragma once

#include "meta/base/calendar.h"
#include "meta/base/error.h"

/* 2015-01-01 in seconds since 1970: ORC counts from that midnight. */
#define META_ORC_EPOCH G_GINT64_CONSTANT(1420070400)

#define META_ORC_CLOCK_SPANS 1024

typedef struct {
    GTimeZone *zone;        /* borrowed, for the life of the process */
    gint32 standard_offset; /* today's, which java.util.TimeZone applies to all times before 1900 */
    gint64 local_epoch;     /* ORC's epoch in this zone, in seconds since 1970 */
    /* Spans of a few days that are known to have one offset throughout: GLib's lookup is slow. */
    struct {
        gint64 number;
        gint32 offset;
        gboolean known;
    } spans[META_ORC_CLOCK_SPANS];
} MetaOrcClock;

/* `zone` is a Java time zone id; NULL stands for this process's zone, as it does for Java's. */
gboolean meta_orc_clock_init(MetaOrcClock *clock, const char *zone, GError **error);

/* The instant of a value whose seconds count from `epoch`. */
MetaTimestamp meta_orc_instant(gint64 epoch, gint64 stored_seconds, gint64 nanos);

/* What a wall clock in the zone shows at that instant. */
MetaTimestamp meta_orc_wall_time(MetaOrcClock *clock, MetaTimestamp instant);
