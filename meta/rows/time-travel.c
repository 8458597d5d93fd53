#include "meta/rows/time-travel.h"

#include "meta/base/calendar.h"

#define WATERMARK_PREFIX "watermark-"

static gint64 offset_at(GTimeZone *zone, gint64 millis)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, meta_floor_div(millis, 1000));
    return (gint64)g_time_zone_get_offset(zone, interval) * 1000;
}

gint64 meta_wall_clock_to_instant(GTimeZone *zone, gint64 wall_clock)
{
    gint64 before = offset_at(zone, meta_add(wall_clock, -META_MILLIS_PER_DAY));
    gint64 after = offset_at(zone, meta_add(wall_clock, META_MILLIS_PER_DAY));
    gboolean is_after = offset_at(zone, meta_add(wall_clock, -before)) != before &&
                        offset_at(zone, meta_add(wall_clock, -after)) == after;
    return meta_add(wall_clock, is_after ? -after : -before);
}

/* Java takes a date, with or without a time of day, in its own zone. */
static gboolean parse_time(const char *text, gint64 *millis)
{
    g_autoptr(GRegex) form = g_regex_new(
        "^(\\d{4})-(\\d\\d?)-(\\d\\d?)(?:[ T](\\d\\d?):(\\d\\d?)(?::(\\d\\d?)(?:\\.(\\d{0,3})\\d{0,6})?)?)?$",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return FALSE;
    enum { YEAR = 1, MONTH, DAY, HOUR, MINUTE, SECOND, MILLIS, PARTS };
    int parts[PARTS] = {0};
    for (int i = YEAR; i < g_match_info_get_match_count(match); i++) {
        g_autofree char *digits = g_match_info_fetch(match, i);
        parts[i] = (int)g_ascii_strtoll(digits, NULL, 10);
        for (gsize length = strlen(digits); i == MILLIS && length < 3; length++)
            parts[i] *= 10;
    }
    g_autoptr(GDateTime) time =
        g_date_time_new_utc(parts[YEAR], parts[MONTH], parts[DAY], parts[HOUR], parts[MINUTE], parts[SECOND]);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    if (time != NULL)
        *millis = meta_wall_clock_to_instant(zone, g_date_time_to_unix(time) * 1000 + parts[MILLIS]);
    return time != NULL;
}

static gboolean parse_number(const char *text, gint64 *number)
{
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    return g_ascii_string_to_signed(stripped, 10, G_MININT64, G_MAXINT64, number, NULL);
}

gboolean meta_travel_number(const MetaSchema *schema, const char *key, gint64 *number, GError **error)
{
    const char *text = meta_schema_option(schema, key, "");
    return parse_number(text, number) ||
           meta_fail(error, ENOTSUP, "the table option %s is \"%s\", which is no number", key, text);
}

gboolean meta_travel_to_time(MetaBranch *branch, gint64 millis, MetaSnapshot **found, GError **error)
{
    g_autoptr(MetaIds) ids = meta_branch_ids(branch, META_SNAPSHOTS, error);
    if (ids == NULL)
        return FALSE;
    g_autoptr(MetaSnapshot) best = NULL;
    for (gssize low = 0, high = (gssize)ids->count - 1; low <= high;) {
        gssize middle = low + (high - low) / 2;
        g_autoptr(MetaSnapshot) snapshot = meta_snapshot_load(branch, ids->ids[middle], error);
        if (snapshot == NULL)
            return FALSE;
        if (snapshot->time_millis > millis) {
            high = middle - 1;
            continue;
        }
        low = snapshot->time_millis == millis ? high + 1 : middle + 1;
        g_clear_pointer(&best, meta_snapshot_unref);
        best = g_steal_pointer(&snapshot);
    }
    *found = g_steal_pointer(&best);
    return TRUE;
}

gboolean meta_travel_past_time(MetaBranch *branch, gint64 millis, MetaSnapshot **found, GError **error)
{
    g_autoptr(MetaIds) ids = meta_branch_ids(branch, META_SNAPSHOTS, error);
    g_autoptr(MetaIds) changelogs = ids != NULL ? meta_branch_ids(branch, META_CHANGELOGS, error) : NULL;
    if (changelogs == NULL)
        return FALSE;
    /* Decoupled changelogs go on where the snapshots have expired. */
    gsize earlier = 0;
    for (gsize end = changelogs->count + ids->count; earlier < end;) {
        gsize middle = earlier + (end - earlier) / 2;
        gboolean is_changelog = middle < changelogs->count;
        g_autofree char *name =
            g_strdup_printf("%" G_GINT64_FORMAT,
                            is_changelog ? changelogs->ids[middle] : ids->ids[middle - changelogs->count]);
        g_autoptr(MetaSnapshot) snapshot =
            meta_snapshot_load_named(branch, is_changelog ? META_CHANGELOGS : META_SNAPSHOTS, name, error);
        if (snapshot == NULL)
            return FALSE;
        if (snapshot->time_millis < millis)
            earlier = middle + 1;
        else
            end = middle;
    }
    *found = NULL;
    if (earlier == 0 || earlier == changelogs->count + ids->count)
        return TRUE;
    if (earlier < changelogs->count)
        return meta_fail(error, ENOTSUP,
                         "the table option scan.creation-time-millis leads to an expired snapshot");
    *found = meta_snapshot_load(branch, ids->ids[earlier - changelogs->count], error);
    return *found != NULL;
}

static gint64 member_of(const MetaSnapshot *snapshot, const char *key)
{
    gint64 value = META_ABSENT;
    return meta_json_get_int(snapshot->json, key, META_OPTIONAL, &value, NULL) ? value : META_ABSENT;
}

/* Moves `*at` towards `last` up to the first snapshot that has a watermark, or to `last`, and loads that. */
static MetaSnapshot *seek_watermark(MetaBranch *branch, const MetaIds *ids, gssize *at, gssize last,
                                    GError **error)
{
    for (; meta_keep_going(error); *at += *at < last ? 1 : -1) {
        g_autoptr(MetaSnapshot) snapshot = meta_snapshot_load(branch, ids->ids[*at], error);
        if (snapshot == NULL || *at == last || member_of(snapshot, "watermark") != META_ABSENT)
            return g_steal_pointer(&snapshot);
    }
    return NULL;
}

/* A snapshot whose watermark is `wanted`, or else the first with a later one. */
static gboolean travel_to_watermark(MetaBranch *branch, gint64 wanted, MetaSnapshot **found, GError **error)
{
    g_autoptr(MetaIds) ids = meta_branch_ids(branch, META_SNAPSHOTS, error);
    if (ids == NULL || ids->count == 0)
        return ids != NULL;
    gssize low = 0;
    gssize high = (gssize)ids->count - 1;
    g_autoptr(MetaSnapshot) best = seek_watermark(branch, ids, &low, high, error);
    if (best == NULL)
        return FALSE;
    if (member_of(best, "watermark") == META_ABSENT)
        return TRUE;
    gboolean is_settled = member_of(best, "watermark") >= wanted;
    if (!is_settled)
        g_clear_pointer(&best, meta_snapshot_unref);
    while (!is_settled && low <= high) {
        gssize middle = low + (high - low) / 2;
        gssize at = middle;
        g_autoptr(MetaSnapshot) snapshot = seek_watermark(branch, ids, &at, low, error);
        if (snapshot == NULL)
            return FALSE;
        gint64 watermark = member_of(snapshot, "watermark");
        if (watermark < wanted) {
            low = middle + 1;
            continue;
        }
        high = at - 1;
        is_settled = watermark == wanted;
        g_clear_pointer(&best, meta_snapshot_unref);
        best = g_steal_pointer(&snapshot);
    }
    *found = g_steal_pointer(&best);
    return TRUE;
}

gboolean meta_travel_to_compaction(const MetaSnapshot *tip, const MetaSchema *schema, MetaSnapshot **found,
                                   GError **error)
{
    static const char key[] = "full-compaction.delta-commits";
    gint64 period = 1;
    if (meta_schema_option(schema, key, NULL) != NULL && !meta_travel_number(schema, key, &period, error))
        return FALSE;
    g_autoptr(MetaIds) ids = meta_branch_ids(tip->branch, META_SNAPSHOTS, error);
    *found = NULL;
    for (gsize i = ids != NULL ? ids->count : 0; i > 0 && *found == NULL; i--) {
        if (ids->ids[i - 1] > tip->id)
            continue;
        g_autoptr(GError) failure = NULL;
        g_autoptr(MetaSnapshot) snapshot =
            meta_keep_going(&failure) ? meta_snapshot_load(tip->branch, ids->ids[i - 1], &failure) : NULL;
        if (snapshot == NULL)
            return meta_forgive_missing(failure, error);
        gint64 identifier = member_of(snapshot, "commitIdentifier");
        if (g_strcmp0(snapshot->commit_kind, "COMPACT") == 0 &&
            (identifier == G_MAXINT64 || identifier % MAX(period, 1) == 0))
            *found = g_steal_pointer(&snapshot);
    }
    return ids != NULL;
}

const char *meta_travel_option(const MetaSchema *schema)
{
    static const char *const keys[] = {"scan.version",   "scan.snapshot-id",      "scan.tag-name",
                                       "scan.watermark", "scan.timestamp-millis", "log.scan.timestamp-millis",
                                       "scan.timestamp"};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (meta_schema_option(schema, keys[i], NULL) != NULL)
            return keys[i];
    return NULL;
}

static gboolean load_if_there(MetaBranch *branch, MetaSeries series, const char *name, MetaSnapshot **found,
                              GError **error)
{
    g_autoptr(GError) failure = NULL;
    *found = meta_snapshot_load_named(branch, series, name, &failure);
    return meta_forgive_missing(failure, error);
}

/* A name from the table is a path only once a listing has shown it. */
static gboolean travel_to_tag(MetaBranch *branch, const char *name, MetaSnapshot **found, GError **error)
{
    g_autoptr(MetaNames) tags = meta_branch_names(branch, META_TAGS, error);
    return tags != NULL &&
           (!meta_names_contain(tags, name) || load_if_there(branch, META_TAGS, name, found, error));
}

static gboolean travel_to_id(MetaBranch *branch, gint64 id, MetaSnapshot **found, GError **error)
{
    g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, id);
    return load_if_there(branch, META_SNAPSHOTS, name, found, error);
}

static gboolean travel_to_version(MetaBranch *branch, const char *version, MetaSnapshot **found,
                                  GError **error)
{
    if (!travel_to_tag(branch, version, found, error))
        return FALSE;
    gboolean is_watermark = g_str_has_prefix(version, WATERMARK_PREFIX);
    gint64 number = 0;
    if (*found != NULL || !parse_number(version + (is_watermark ? strlen(WATERMARK_PREFIX) : 0), &number))
        return TRUE;
    return (is_watermark ? travel_to_watermark : travel_to_id)(branch, number, found, error);
}

static gboolean travel_by(MetaBranch *branch, const MetaSchema *schema, const char *key, MetaSnapshot **found,
                          GError **error)
{
    const char *value = meta_schema_option(schema, key, "");
    gint64 number = 0;
    if (g_str_equal(key, "scan.version"))
        return travel_to_version(branch, value, found, error);
    if (g_str_equal(key, "scan.tag-name"))
        return travel_to_tag(branch, value, found, error);
    if (g_str_equal(key, "scan.timestamp"))
        return parse_time(value, &number)
                   ? meta_travel_to_time(branch, number, found, error)
                   : meta_fail(error, ENOTSUP, "the table option %s is \"%s\", which is no time", key, value);
    if (!meta_travel_number(schema, key, &number, error))
        return FALSE;
    if (g_str_equal(key, "scan.snapshot-id"))
        return travel_to_id(branch, number, found, error);
    return (g_str_equal(key, "scan.watermark") ? travel_to_watermark : meta_travel_to_time)(branch, number,
                                                                                            found, error);
}

MetaSnapshot *meta_travel(MetaBranch *branch, const MetaSchema *schema, GError **error)
{
    const char *key = meta_travel_option(schema);
    MetaSnapshot *found = NULL;
    if (travel_by(branch, schema, key, &found, error) && found == NULL)
        meta_error_set(error, ENOTSUP, "the table option %s=%s leads to no snapshot of the branch %s", key,
                       meta_schema_option(schema, key, ""), branch->name);
    return found;
}
