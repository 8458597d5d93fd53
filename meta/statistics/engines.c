#include "meta/statistics/engines.h"

#include "meta/manifest/list.h"

#include <math.h>

/* The first that Paimon 0.9 writes. */
#define LENIENT_SCHEMA_VERSION 3

static gboolean is_not_finite(const MetaType *type, const MetaValue *bound)
{
    return meta_type_is_real(type) && !bound->is_null && !isfinite(bound->real);
}

static gboolean drop_if_unreadable(const MetaType *type, MetaValue *bound)
{
    g_autofree char *text = meta_bound_text(type, bound);
    gboolean unreadable = text != NULL && !meta_bound_is_readable(type, text);
    bound->is_null |= unreadable;
    return unreadable;
}

const char *meta_engines_withhold(MetaColumnStats *column)
{
    const MetaType *type = &column->field->type;
    if (type->kind == META_TIMESTAMP) {
        column->field = NULL;
        return "all figures: Spark's optimizer fails on those of a TIMESTAMP without time zone";
    }
    const char *reason = NULL;
    if (is_not_finite(type, &column->min) || is_not_finite(type, &column->max))
        reason = "min and max: Spark's optimizer fails on NaN and Infinity";
    else if (column->zone_guessed && !column->min.is_null)
        reason = "min and max: ORC files do not record the time zone of these values";
    if (reason != NULL) {
        column->min.is_null = column->max.is_null = TRUE;
        return reason;
    }
    gboolean dropped = drop_if_unreadable(type, &column->min);
    dropped |= drop_if_unreadable(type, &column->max);
    return dropped ? "a bound that Java Paimon could not read back" : NULL;
}

/* The last manifest in one of a snapshot's lists; `*name` stays NULL if that is empty. */
static gboolean find_last_manifest(const MetaSnapshot *snapshot, MetaListKind kind, char **name,
                                   GError **error)
{
    g_autoptr(MetaRecords) list = meta_snapshot_list(snapshot, kind, error);
    if (list != NULL && list->rows->len > 0)
        *name = g_strdup(g_array_index(list->rows, MetaManifestRef, list->rows->len - 1).name);
    return list != NULL;
}

/* A manifest of the last commit that added or deleted files; if that has expired, the newest that is left. */
static gboolean find_data_manifest(MetaSnapshot *latest, char **name, GError **error)
{
    g_autoptr(GError) failure = NULL;
    for (gint64 id = latest->id; *name == NULL && failure == NULL; id--) {
        g_autoptr(MetaSnapshot) snapshot =
            meta_keep_going(&failure) ? meta_snapshot_load(latest->branch, id, &failure) : NULL;
        if (snapshot != NULL)
            find_last_manifest(snapshot, META_DELTA_LIST, name, &failure);
    }
    return meta_forgive_missing(failure, error) &&
           (*name != NULL || find_last_manifest(latest, META_BASE_LIST, name, error));
}

/* 0.8.0 cannot be told from 0.8.1. A job of either can also write to a table that a later release made. */
gboolean meta_engines_audience(MetaSnapshot *latest, const MetaSchema *schema, MetaAudience *audience,
                               GError **error)
{
    gboolean is_strict = schema->version < LENIENT_SCHEMA_VERSION;
    g_autofree char *name = NULL;
    if (!is_strict && !find_data_manifest(latest, &name, error))
        return FALSE;
    if (name != NULL) {
        g_autoptr(MetaAvroFile) manifest = meta_manifest_open(latest->branch->table, name, error);
        if (manifest == NULL)
            return FALSE;
        is_strict = strstr(manifest->schema, "\"_FILE_SOURCE\"") == NULL;
    }
    *audience = is_strict ? META_FOR_STRICT_ENGINES : META_FOR_ENGINES;
    return TRUE;
}
