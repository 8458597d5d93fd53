/* Paimon's REST catalog. */
#include "meta/base/limits.h"
#include "meta/base/out.h"
#include "meta/catalog/rest/client.h"
#include "meta/catalog/server.h"

/* A listing that goes on beyond this has no end. */
#define MAX_NAMES 10000000

static MetaRestCatalog *rest_of(const MetaRegistration *registration)
{
    return (MetaRestCatalog *)registration->catalog;
}

static gboolean merge_config(MetaCatalog *catalog, const MetaJson *config, GError **error)
{
    if (meta_json_get(config, "defaults") == NULL && meta_json_get(config, "overrides") == NULL)
        return meta_fail(
            error, EIO,
            "the server's configuration has neither defaults nor overrides; is it a Paimon catalog?");
    MetaProperties *merged = meta_properties_new();
    meta_properties_copy_json(merged, meta_json_get(config, "defaults"));
    meta_properties_copy_from(merged, catalog->options, "");
    meta_properties_copy_json(merged, meta_json_get(config, "overrides"));
    g_hash_table_unref(catalog->options);
    meta_storage_context_unref(catalog->context);
    catalog->options = merged;
    catalog->context = meta_storage_context_new(merged, error);
    return catalog->context != NULL;
}

static gboolean open_rest(MetaCatalog *catalog, GError **error)
{
    MetaRestCatalog *rest = (MetaRestCatalog *)catalog;
    g_autoptr(MetaJson) config =
        meta_rest_connect(rest, error)
            ? meta_rest_get(rest, "GetConfig", rest->service.probe_url, NULL, NULL, error)
            : NULL;
    if (config == NULL || !merge_config(catalog, config, error))
        return meta_deny_absence(error);
    g_autofree char *prefix = meta_form_encode(meta_properties_get(catalog->options, "prefix", ""));
    rest->databases = g_build_path("/", "/v1", prefix, "databases", NULL);
    return meta_properties_flag(catalog->options, "data-token.enabled", &rest->vends_tokens, error);
}

static void clear(MetaCatalog *catalog)
{
    MetaRestCatalog *rest = (MetaRestCatalog *)catalog;
    g_clear_pointer(&rest->auth, meta_rest_auth_free);
    g_free(rest->service.probe_url);
    g_free(rest->base);
    g_free(rest->host);
    g_free(rest->databases);
}

/* A client resolves "." and ".." in a URL, but not these. */
static char *encode_name(const char *name)
{
    return g_str_equal(name, ".")    ? g_strdup("%2E")
           : g_str_equal(name, "..") ? g_strdup("%2E%2E")
                                     : meta_form_encode(name);
}

static char *tables_url(const MetaRestCatalog *rest, const char *database)
{
    g_autofree char *encoded = encode_name(database);
    return g_strconcat(rest->databases, "/", encoded, "/tables", NULL);
}

static char *table_url(const MetaRegistration *registration, const char *branch, const char *below)
{
    g_autofree char *tables = tables_url(rest_of(registration), registration->database);
    g_autofree char *object = meta_registration_branch_name(registration, branch);
    g_autofree char *encoded = encode_name(object);
    return g_strconcat(tables, "/", encoded, below, NULL);
}

static gboolean add_page(const MetaJson *page, const char *key, GPtrArray *names, GError **error)
{
    const MetaJson *items = meta_json_get(page, key);
    gboolean is_listing = items != NULL ? meta_json_is(items, META_JSON_ARRAY)
                                        : page->child == NULL || meta_json_member(page, key) != NULL ||
                                              meta_json_member(page, "nextPageToken") != NULL;
    META_JSON_FOREACH (item, items) {
        is_listing &= meta_json_is(item, META_JSON_STRING);
        if (is_listing)
            g_ptr_array_add(names, g_strdup(item->text));
    }
    return is_listing || meta_fail(error, EIO, "the catalog's answer is not a list of %s", key);
}

static gboolean list(MetaCatalog *catalog, const char *database, GPtrArray *names,
                     GPtrArray *links G_GNUC_UNUSED, GError **error)
{
    MetaRestCatalog *rest = (MetaRestCatalog *)catalog;
    g_autofree char *url = database != NULL ? tables_url(rest, database) : g_strdup(rest->databases);
    g_autoptr(GHashTable) tokens = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char *token = NULL;;) {
        guint before = names->len;
        g_autoptr(MetaJson) page = meta_rest_get(rest, database != NULL ? "ListTables" : "ListDatabases", url,
                                                 "pageToken", token, error);
        if (page == NULL || !add_page(page, database != NULL ? "tables" : "databases", names, error))
            return meta_deny_absence(error);
        const char *next = meta_json_text(page, "nextPageToken");
        if (next == NULL || *next == '\0' || names->len == before)
            return TRUE;
        if (g_hash_table_contains(tokens, next) || names->len > MAX_NAMES)
            return meta_fail(error, EIO, "the catalog's listing has no end");
        g_hash_table_add(tokens, token = g_strdup(next));
    }
}

static gboolean read_description(MetaRegistration *registration, const MetaJson *json, GError **error)
{
    g_autoptr(MetaProperties) options = meta_properties_new();
    meta_properties_copy_json(options, meta_json_get(meta_json_get(json, "schema"), "options"));
    const char *type = meta_properties_get(options, "type", "table");
    const char *path = meta_json_text(json, "path");
    if (g_ascii_strcasecmp(type, "table") != 0 && g_ascii_strcasecmp(type, "materialized-table") != 0)
        return meta_fail(error, EMEDIUMTYPE, "%s.%s is not a Paimon table: its type is %s",
                         registration->database, registration->table, type);
    if (path == NULL || (*path != '/' && g_uri_peek_scheme(path) == NULL))
        return meta_fail(error, EIO, "the catalog gives %s.%s no absolute path", registration->database,
                         registration->table);
    registration->location = g_strdup(path);
    registration->id = g_strdup(meta_json_text(json, "id"));
    registration->is_served = !meta_json_is(meta_json_get(json, "isExternal"), META_JSON_TRUE);
    return meta_properties_flag(options, "query-auth.enabled", &registration->hides_values, error);
}

static gboolean describe(MetaRegistration *registration, GError **error)
{
    g_autofree char *url = table_url(registration, NULL, "");
    g_autoptr(GError) failure = NULL;
    /* To the server, what follows a "$" is a branch or a system table. */
    if (strchr(registration->table, '$') != NULL)
        return meta_catalog_no_such_table(registration, error);
    g_autoptr(MetaJson) json = meta_rest_get(rest_of(registration), "GetTable", url, NULL, NULL, &failure);
    if (json != NULL)
        return read_description(registration, json, error);
    return meta_forgive_missing(failure, error) && meta_catalog_no_such_table(registration, error);
}

static MetaProperties *vend_token(gpointer user, gint64 *expires_at, GError **error)
{
    const MetaRegistration *registration = user;
    g_autofree char *url = table_url(registration, NULL, "/token");
    g_autoptr(MetaJson) json = meta_rest_get(rest_of(registration), "GetTableToken", url, NULL, NULL, error);
    if (json == NULL) {
        meta_deny_absence(error);
        return NULL;
    }
    gint64 millis = 0;
    if (meta_json_as_int(meta_json_get(json, "expiresAtMillis"), &millis))
        *expires_at = CLAMP(millis, 0, G_MAXINT64 / G_TIME_SPAN_MILLISECOND) * G_TIME_SPAN_MILLISECOND;
    MetaProperties *token = meta_properties_new();
    meta_properties_copy_json(token, meta_json_get(json, "token"));
    const char *endpoint = meta_properties_get(registration->catalog->options, "dlf.oss-endpoint", NULL);
    if (endpoint != NULL)
        meta_properties_set(token, "fs.oss.endpoint", endpoint);
    return token;
}

static MetaStorageContext *storage_context(const MetaRegistration *registration)
{
    MetaStorageContext *base = registration->catalog->context;
    if (!rest_of(registration)->vends_tokens)
        return meta_storage_context_ref(base);
    return meta_storage_context_new_vended(base, (MetaVendor){vend_token,
                                                              g_atomic_rc_box_acquire((gpointer)registration),
                                                              (GDestroyNotify)meta_registration_unref});
}

static GString *latest(const MetaRegistration *registration, const char *branch, GError **error)
{
    g_autofree char *url = table_url(registration, branch, "/snapshot");
    g_autoptr(MetaJson) json =
        meta_rest_get(rest_of(registration), "GetTableSnapshot", url, NULL, NULL, error);
    const MetaJson *state = meta_json_get(json, "snapshot");
    if (json == NULL)
        return NULL;
    if (!meta_json_is(meta_json_get(state, "snapshot"), META_JSON_OBJECT)) {
        gboolean is_empty =
            state == NULL && (json->child == NULL || meta_json_member(json, "snapshot") != NULL);
        meta_fail(error, is_empty ? ENODATA : EIO, "the catalog's answer has no snapshot");
        return NULL;
    }
    GString *text = g_string_new(NULL);
    meta_out_json(text, NULL, meta_json_get(state, "snapshot"));
    meta_out_indent(text);
    return text;
}

/* A refusal says nothing of an earlier attempt that is `in_doubt`, and may be on account of it. */
static MetaCreation read_verdict(const MetaResponse *response, gboolean in_doubt, GError **error)
{
    g_autoptr(MetaJson) json = meta_response_json(response);
    const MetaJson *success = meta_json_get(json, "success");
    if (meta_json_is(success, META_JSON_TRUE))
        return META_CREATED;
    meta_fail(error, meta_json_is(success, META_JSON_FALSE) ? EEXIST : EIO, "the catalog %s",
              meta_json_is(success, META_JSON_FALSE) ? "refused the snapshot"
                                                     : "did not say whether it took the snapshot");
    return meta_json_is(success, META_JSON_FALSE) && !in_doubt ? META_NAME_TAKEN : META_MAYBE_CREATED;
}

/* It can be sent again, since the server takes it only on top of the snapshot before. */
static MetaCreation commit(const MetaRegistration *registration, const MetaServedCommit *wanted,
                           GError **error)
{
    g_autoptr(GString) body = g_string_new("{");
    meta_out_string(body, "tableId", registration->id);
    if (wanted->base_uuid != NULL)
        meta_out_string(body, "baseSnapshotUuid", wanted->base_uuid);
    meta_out_raw(body, "snapshot", wanted->snapshot);
    g_string_append(body, ",\"statistics\":");
    meta_out_append(body, wanted->partition_changes.data, wanted->partition_changes.size);
    meta_out_close(body);
    g_autofree char *url = table_url(registration, wanted->branch, "/commit");
    const MetaRequest request = {.method = "POST",
                                 .path = "CommitTable",
                                 .url = url,
                                 .body = meta_slice_of_text(body),
                                 .only_if_absent = TRUE,
                                 .limit = META_MIB};
    MetaAttempts attempts = {.service = &rest_of(registration)->service, .request = &request};
    g_auto(MetaResponse) response = {0};
    g_autoptr(GError) failure = NULL;
    while (wanted->confirm(wanted->user, &failure)) {
        if (meta_attempt(&attempts, &response, &failure))
            return read_verdict(&response, attempts.in_doubt, error);
        if (!meta_back_off(&attempts, &response, &failure))
            break;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return attempts.in_doubt ? META_MAYBE_CREATED : META_NOT_CREATED;
}

/* Sent once: a second request could take a later snapshot of the same id. */
static gboolean roll_back(const MetaRegistration *registration, const char *branch, gint64 id, gint64 from_id,
                          GError **error)
{
    g_autoptr(GString) body = g_string_new("{");
    meta_out_open(body, "instant");
    meta_out_string(body, "type", "snapshot");
    meta_out_int(body, "snapshotId", id);
    meta_out_close(body);
    meta_out_int(body, "fromSnapshot", from_id);
    meta_out_close(body);
    g_autofree char *url = table_url(registration, branch, "/rollback");
    const MetaRequest request = {.method = "POST",
                                 .path = "RollbackToSnapshot",
                                 .url = url,
                                 .body = meta_slice_of_text(body),
                                 .only_if_absent = TRUE,
                                 .limit = META_MIB};
    g_auto(MetaResponse) response = {0};
    return meta_attempt(&(MetaAttempts){.service = &rest_of(registration)->service, .request = &request},
                        &response, error);
}

static const MetaServerOps server_ops = {storage_context, latest, commit, roll_back};

const MetaCatalogOps meta_rest_catalog = {.metastore = "rest",
                                          .size = sizeof(MetaRestCatalog),
                                          .open = open_rest,
                                          .clear = clear,
                                          .list = list,
                                          .describe = describe,
                                          .server = &server_ops};
