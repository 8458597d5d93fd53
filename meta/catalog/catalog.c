#include "meta/catalog/catalog.h"

#include "meta/base/name.h"
#include "meta/base/nearest.h"
#include "meta/catalog/lock.h"
#include "meta/catalog/server.h"

static const MetaCatalogOps *find_kind(MetaProperties *options, GError **error)
{
    static const MetaCatalogOps *const kinds[] = {&meta_filesystem_catalog, &meta_rest_catalog,
                                                  &meta_jdbc_catalog, &meta_hive_catalog};
    const char *metastore = meta_properties_get(options, "metastore", meta_filesystem_catalog.metastore);
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_ascii_strcasecmp(kinds[i]->metastore, metastore) == 0)
            return kinds[i];
    meta_fail(error, EINVAL, "metastore is \"%s\", but must be filesystem, rest, jdbc or hive", metastore);
    return NULL;
}

MetaCatalog *meta_catalog_open(MetaProperties *options, MetaCache *cache, gint64 refresh,
                               MetaRetryListener listener, GError **error)
{
    const MetaCatalogOps *ops = find_kind(options, error);
    if (ops == NULL)
        return NULL;
    g_autoptr(MetaCatalog) catalog = g_malloc0(ops->size);
    *catalog = (MetaCatalog){.ops = ops,
                             .options = g_hash_table_ref(options),
                             .context = meta_storage_context_new(options, error),
                             .cache = cache,
                             .refresh = refresh,
                             .listener = listener,
                             .is_remote = TRUE};
    return catalog->context != NULL && meta_timeout(&catalog->timeout, error) &&
                   meta_lock_check_type(catalog, error) && ops->open(catalog, error)
               ? g_steal_pointer(&catalog)
               : NULL;
}

void meta_catalog_free(MetaCatalog *catalog)
{
    catalog->ops->clear(catalog);
    g_clear_pointer(&catalog->context, meta_storage_context_unref);
    g_hash_table_unref(catalog->options);
    g_free(catalog->warehouse);
    g_free(catalog);
}

typedef struct {
    MetaCatalog *catalog;
    const char *database;
    const char *table;
} Question;

static gpointer load_listing(gpointer user, gsize *cost, GError **error)
{
    const Question *question = user;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    if (!question->catalog->ops->list(question->catalog, question->database, names, links, error))
        return NULL;
    MetaCatalogListing *listing = g_atomic_rc_box_new(MetaCatalogListing);
    listing->names = meta_names_new(g_steal_pointer(&names), cost);
    listing->links = meta_names_new(g_steal_pointer(&links), cost);
    return listing;
}

static gpointer get_cached(const MetaCacheKind *kind, Question question, GError **error)
{
    const char *database = question.database != NULL ? question.database : "";
    g_autofree char *key =
        g_strdup_printf("%zu %s%s", strlen(database), database, question.table != NULL ? question.table : "");
    return meta_cache_get(question.catalog->cache, kind, key, question.catalog->refresh, &question, error);
}

MetaCatalogListing *meta_catalog_list(MetaCatalog *catalog, const char *database, GError **error)
{
    static const MetaCacheKind kind = {load_listing, (GDestroyNotify)meta_catalog_listing_unref};
    return get_cached(&kind, (Question){catalog, database, NULL}, error);
}

static void listing_clear(gpointer data)
{
    MetaCatalogListing *listing = data;
    meta_names_unref(listing->names);
    meta_names_unref(listing->links);
}

void meta_catalog_listing_unref(MetaCatalogListing *listing)
{
    g_atomic_rc_box_release_full(listing, listing_clear);
}

gboolean meta_catalog_check_listed(MetaCatalog *catalog, const char *database, const char *table,
                                   GError **error)
{
    const char *name = table != NULL ? table : database;
    g_autoptr(MetaCatalogListing) listing =
        meta_catalog_list(catalog, table != NULL ? database : NULL, error);
    if (listing == NULL)
        return FALSE;
    if (!meta_names_contain(listing->names, name)) {
        g_auto(MetaNearest) nearest = {.typed = name};
        meta_nearest_offer_all(&nearest, listing->names->names);
        return meta_fail(error, ENOENT, "the catalog has no %s \"%s%s%s\"%s",
                         table != NULL ? "table" : "database", table != NULL ? database : "",
                         table != NULL ? "." : "", name, meta_nearest_hint(&nearest, "\"", "\""));
    }
    if (!meta_names_contain(listing->links, name))
        return TRUE;
    g_autofree char *path =
        g_strconcat(database, META_DATABASE_SUFFIX, table != NULL ? "/" : NULL, table, NULL);
    meta_fail(error, ELOOP,
              "it is a symbolic link, which a warehouse does not follow; mount a table behind it by itself");
    return meta_blame(error, path);
}

void meta_catalog_ping(MetaCatalog *catalog)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaCatalogListing) listing =
        load_listing(&(Question){.catalog = catalog}, &(gsize){0}, &failure);
}

static gpointer load_registration(gpointer user, gsize *cost, GError **error)
{
    const gsize usual_size = 512;
    const Question *question = user;
    g_autoptr(MetaRegistration) registration = g_atomic_rc_box_new(MetaRegistration);
    *registration = (MetaRegistration){.catalog = question->catalog,
                                       .database = g_strdup(question->database),
                                       .table = g_strdup(question->table)};
    *cost = usual_size;
    return question->catalog->ops->describe(registration, error) ? g_steal_pointer(&registration) : NULL;
}

MetaRegistration *meta_catalog_describe(MetaCatalog *catalog, const char *database, const char *table,
                                        GError **error)
{
    static const MetaCacheKind kind = {load_registration, (GDestroyNotify)meta_registration_unref};
    return get_cached(&kind, (Question){catalog, database, table}, error);
}

static void registration_clear(gpointer data)
{
    MetaRegistration *registration = data;
    g_free(registration->database);
    g_free(registration->table);
    g_free(registration->location);
    g_free(registration->id);
}

void meta_registration_unref(MetaRegistration *registration)
{
    g_atomic_rc_box_release_full(registration, registration_clear);
}

char *meta_registration_key(const MetaRegistration *registration)
{
    return g_strdup_printf("%s\n%s.%s\n%s\n%d%d", registration->location, registration->database,
                           registration->table, registration->id != NULL ? registration->id : "",
                           registration->is_served, registration->hides_values);
}

MetaStorage *meta_registration_open_storage(const MetaRegistration *registration, GError **error)
{
    MetaCatalog *catalog = registration->catalog;
    g_autoptr(MetaStorageContext) context = registration->is_served
                                                ? catalog->ops->server->storage_context(registration)
                                                : meta_storage_context_ref(catalog->context);
    return meta_storage_new(context, registration->location, error);
}

char *meta_registration_branch_name(const MetaRegistration *registration, const char *branch)
{
    return g_strconcat(registration->table, branch != NULL ? META_BRANCH_MARK : NULL, branch, NULL);
}

gboolean meta_catalog_no_such_table(const MetaRegistration *registration, GError **error)
{
    return meta_fail(
        error, ENOENT, "the catalog has no table \"%s.%s\"%s", registration->database, registration->table,
        strstr(registration->table, META_BRANCH_MARK) != NULL ? "; for a branch, use --branch or branches/"
                                                              : "");
}

gboolean meta_catalog_find_warehouse(MetaCatalog *catalog, GError **error)
{
    const char *given = meta_properties_get(catalog->options, "warehouse", NULL);
    if (given == NULL)
        return meta_fail(error, EINVAL, "a %s catalog needs the key warehouse", catalog->ops->metastore);
    catalog->warehouse = meta_location_resolve(catalog->context, given, error);
    return catalog->warehouse != NULL;
}

gboolean meta_registration_place_in_warehouse(MetaRegistration *registration, GError **error)
{
    g_autofree char *directory = g_strconcat(registration->database, META_DATABASE_SUFFIX, NULL);
    if (!meta_name_check("the database", meta_slice_of_string(directory), error) ||
        !meta_name_check("the table", meta_slice_of_string(registration->table), error))
        return FALSE;
    registration->location =
        g_build_path("/", registration->catalog->warehouse, directory, registration->table, NULL);
    return TRUE;
}
