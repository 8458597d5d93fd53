/* From a name that a user or an option gives, or from none, to a branch that exists. */
#include "meta/base/name.h"
#include "meta/base/nearest.h"
#include "meta/table/branch-search.h"
#include "meta/table/schema.h"

/* Without the doubled and trailing slashes that a path ignores. NULL if it would lead anywhere else. */
static char *normalize(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    g_autoptr(GString) normal = g_string_new(parts[0]);
    g_autofree char *directory = g_strconcat(META_BRANCH_PREFIX, normal->str, NULL);
    if (parts[0] == NULL || !meta_name_is_plain(meta_slice_of_string(directory)))
        return NULL;
    for (char **part = parts + 1; *part != NULL; part++) {
        if (meta_name_is_plain(meta_slice_of_string(*part)))
            g_string_append_printf(normal, "/%s", *part);
        else if (**part != '\0')
            return NULL;
    }
    return g_strdup(normal->str);
}

static gboolean find(MetaBranch *branch, gboolean *exists, GError **error)
{
    /* A schema settles it, and is wanted next; the search lists every branch. */
    g_autoptr(MetaIds) schemas = meta_branch_ids(branch, META_SCHEMAS, NULL);
    *exists = schemas != NULL && schemas->count > 0;
    if (*exists)
        return TRUE;
    g_autoptr(MetaNames) names = meta_branches_names(branch->table, error);
    *exists = names != NULL && meta_names_contain(names, branch->name);
    return names != NULL;
}

static MetaBranch *open_named(MetaTable *table, const char *name, GError **error)
{
    g_autofree char *normal = normalize(name);
    g_autoptr(MetaBranch) branch = normal != NULL ? meta_branch_new(table, normal) : NULL;
    gboolean exists = branch != NULL;
    if (exists && !meta_branch_is_main(branch) && !find(branch, &exists, error))
        return NULL;
    if (exists)
        return g_steal_pointer(&branch);
    g_autoptr(MetaNames) names = meta_branches_names(table, NULL);
    g_auto(MetaNearest) nearest = {.typed = name};
    meta_nearest_offer(&nearest, META_MAIN_BRANCH);
    if (names != NULL)
        meta_nearest_offer_all(&nearest, names->names);
    meta_fail(error, ENOENT, "the table has no branch \"%s\"%s", name,
              strstr(name, "%2F") != NULL ? "; write a slash as it is, not as %2F"
                                          : meta_nearest_hint(&nearest, "\"", "\""));
    return NULL;
}

static MetaBranch *open_default(MetaTable *table, GError **error)
{
    g_autoptr(MetaBranch) trunk = meta_branch_new(table, META_MAIN_BRANCH);
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSchema) schema = meta_schema_load_latest(trunk, &failure);
    const char *name = schema != NULL ? meta_schema_branch_option(schema, "branch") : NULL;
    MetaBranch *other = name != NULL ? open_named(table, name, &failure) : NULL;
    if (other != NULL)
        return other;
    /* A table that Java cannot open is there to be looked into. Only a failure that may pass is no answer. */
    if (g_error_matches(failure, META_ERROR, EACCES) || meta_forgive_loss(failure, error))
        return g_steal_pointer(&trunk);
    return NULL;
}

MetaBranch *meta_branch_open(MetaTable *table, const char *name, GError **error)
{
    MetaBranch *branch = name != NULL ? open_named(table, name, error) : open_default(table, error);
    if (branch != NULL)
        branch->named = name != NULL;
    return branch;
}
