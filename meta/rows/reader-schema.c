#include "meta/rows/reader-schema.h"

#include "meta/table/rejections.h"

/* Java takes a file of the same schema id to be of its own schema, and so finds the columns by its names. */
static gboolean check_schema_of_same_id(MetaBranch *branch, const MetaSchema *of_main, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSchema) own = meta_schema_load(branch, of_main->id, &failure);
    for (guint i = 0; own != NULL && i < of_main->fields->len; i++) {
        const MetaField *field = of_main->fields->pdata[i];
        const MetaField *stored = meta_schema_field_named(own, field->name);
        if (stored == NULL || stored->id != field->id || !g_str_equal(stored->type_name, field->type_name))
            return meta_fail(
                error, ENOTSUP,
                "with the table option branch=%s, Java takes that branch's schema %" G_GINT64_FORMAT
                " for main's, which differs in \"%s\"; go by its own with --branch or under branches/",
                branch->name, of_main->id, field->name);
    }
    return meta_forgive_missing(failure, error);
}

MetaSchema *meta_reader_schema_latest(MetaBranch *branch, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (meta_rejections_check_own_schema(branch, &failure))
        return meta_schema_load_latest(branch, error);
    if (failure->code != ENOTSUP) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    g_autoptr(MetaBranch) trunk = meta_branch_new(branch->table, META_MAIN_BRANCH);
    g_autoptr(MetaSchema) of_main = meta_schema_load_latest(trunk, error);
    return of_main != NULL && check_schema_of_same_id(branch, of_main, error) ? g_steal_pointer(&of_main)
                                                                              : NULL;
}

MetaSchema *meta_reader_schema_at(const MetaSnapshot *snapshot, const MetaSchema *newest, GError **error)
{
    g_autoptr(MetaSchema) own = meta_schema_load(snapshot->branch, snapshot->schema_id, error);
    if (own == NULL || newest == NULL || meta_json_equal(own->options, newest->options))
        return g_steal_pointer(&own);
    /* A copy that nothing shares yet. */
    g_autoptr(MetaSchema) mixed = meta_schema_parse(own->stored, error);
    if (mixed == NULL)
        return NULL;
    meta_json_free(mixed->options);
    mixed->options = meta_json_copy(newest->options);
    g_autoptr(GPtrArray) rejections = meta_rejections_find(snapshot->branch, mixed, error);
    if (rejections == NULL)
        return NULL;
    if (rejections->len == 0)
        return g_steal_pointer(&mixed);
    /* Whatever else fits, a catalog that guards the table guards its past too. */
    if (meta_schema_flag(newest, "query-auth.enabled", FALSE))
        return g_steal_pointer(&mixed);
    return g_steal_pointer(&own);
}
