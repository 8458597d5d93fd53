/* A directory is what ListObjectsV2 gives for a prefix. A page must be whole, and say what follows. */
#include "meta/base/limits.h"
#include "meta/base/name.h"
#include "meta/base/xml.h"
#include "meta/storage/s3/operations.h"

#define MAX_PAGE_SIZE (64 * META_MIB)
#define ROOT "ListBucketResult/"

typedef struct {
    GPtrArray *found; /* MetaDirEntry, named by the whole key as the page spells it */
    gboolean url_encoded;
    enum { UNSAID, LAST, TRUNCATED } ending;
    char *token;
    gboolean malformed;

    /* Of the object in hand. */
    char *key;
    gint64 size;
    gint64 mtime;
} Page;

static void page_clear(Page *page)
{
    g_ptr_array_unref(page->found);
    g_free(page->token);
    g_free(page->key);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

static void set_text(char **field, const char *text)
{
    g_free(*field);
    *field = *text != '\0' ? g_strdup(text) : NULL;
}

static void add_found(Page *page, const char *key, MetaStat stat)
{
    g_ptr_array_add(page->found, meta_dir_entry_new(key, &stat));
}

static void end_object(Page *page)
{
    if (page->key == NULL || page->size == META_ABSENT || page->mtime == META_ABSENT)
        page->malformed = TRUE;
    else
        add_found(page, page->key, meta_s3_make_stat(FALSE, page->size, page->mtime));
    g_clear_pointer(&page->key, g_free);
    page->size = page->mtime = META_ABSENT;
}

static void note_element(const char *path, const char *text, gpointer user)
{
    Page *page = user;
    if (g_str_equal(path, ROOT "Contents/Key")) {
        set_text(&page->key, text);
    } else if (g_str_equal(path, ROOT "Contents/Size")) {
        page->malformed |= !g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &page->size, NULL);
    } else if (g_str_equal(path, ROOT "Contents/LastModified")) {
        /* In whole seconds, which is all that the header of a GET has. */
        g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
        page->mtime = time != NULL ? g_date_time_to_unix(time) * G_USEC_PER_SEC : META_ABSENT;
    } else if (g_str_equal(path, ROOT "Contents")) {
        end_object(page);
    } else if (g_str_equal(path, ROOT "CommonPrefixes/Prefix")) {
        add_found(page, text, meta_s3_make_stat(TRUE, 0, 0));
    } else if (g_str_equal(path, ROOT "IsTruncated")) {
        page->ending = g_str_equal(text, "false") ? LAST : g_str_equal(text, "true") ? TRUNCATED : UNSAID;
    } else if (g_str_equal(path, ROOT "NextContinuationToken")) {
        set_text(&page->token, text);
    } else if (g_str_equal(path, ROOT "EncodingType")) {
        page->url_encoded = g_str_equal(text, "url");
    }
}

typedef struct {
    MetaS3Storage *s3;
    const char *path;
    const char *prefix; /* "", or it ends in "/" */
    MetaDirSink *sink;
    GHashTable *directories; /* a store may repeat one on the next page */
    GHashTable *tokens;
    const char *token; /* of the next page; one of `tokens` */
} Listing;

static gboolean add_entry(Listing *listing, MetaDirEntry *found, gboolean url_encoded, GError **error)
{
    g_autofree char *key = url_encoded ? g_uri_unescape_string(g_strdelimit(found->name, "+", ' '), NULL)
                                       : g_strdup(found->name);
    if (key == NULL || !g_str_has_prefix(key, listing->prefix))
        return meta_fail(error, EIO, "the store's listing has a key that was not asked for");
    char *rest = key + strlen(listing->prefix);
    const char *name = strsep(&rest, "/");
    if (rest != NULL && *rest != '\0')
        return meta_fail(error, EIO, "the store's listing ignores the delimiter");
    MetaStat stat = rest != NULL ? meta_s3_make_stat(TRUE, 0, 0) : found->stat;
    /* The empty name is the marker that Hadoop leaves for the directory itself. */
    if (meta_name_is_plain(meta_slice_of_string(name)) &&
        (!stat.is_directory || g_hash_table_add(listing->directories, g_strdup(name))))
        listing->sink->add(listing->sink, name, &stat);
    return TRUE;
}

static char *page_url(const Listing *listing)
{
    g_autofree char *bucket = meta_s3_url(listing->s3->account->settings, listing->s3->bucket, "");
    GString *url = g_string_append_c(g_string_new(bucket), '?');
    if (listing->token != NULL) {
        g_string_append_uri_escaped(g_string_append(url, "continuation-token="), listing->token, NULL, FALSE);
        g_string_append_c(url, '&');
    }
    g_string_append(url, "delimiter=%2F&encoding-type=url&list-type=2");
    if (*listing->prefix != '\0')
        g_string_append_uri_escaped(g_string_append(url, "&prefix="), listing->prefix, NULL, FALSE);
    return g_string_free(url, FALSE);
}

static gboolean list_page(Listing *listing, GError **error)
{
    g_autofree char *url = page_url(listing);
    g_auto(MetaResponse) response = {0};
    const MetaRequest request = {.method = "GET", .path = listing->path, .url = url, .limit = MAX_PAGE_SIZE};
    if (!meta_service_send(&listing->s3->service, &request, &response, error)) {
        /* Callers take ENOENT for an absence, but an absent directory is an empty page. */
        if (error != NULL && meta_error_is_missing(*error)) {
            g_clear_error(error);
            meta_fail(error, EIO,
                      "the store took a listing for an object; check the endpoint and addressing_style");
        }
        return FALSE;
    }
    g_auto(Page) page = {
        .found = g_ptr_array_new_with_free_func(g_free), .size = META_ABSENT, .mtime = META_ABSENT};
    if (response.oversized || !meta_xml_read(meta_slice_of_text(response.body), note_element, &page) ||
        page.malformed || page.ending == UNSAID)
        return meta_fail(error, EIO, "the store's answer is not a complete S3 listing");
    if (page.ending == TRUNCATED &&
        (page.token == NULL || g_hash_table_contains(listing->tokens, page.token)))
        return meta_fail(error, EIO, "the store's listing stops short, with no way to go on");
    listing->token = page.ending == TRUNCATED ? page.token : NULL;
    if (listing->token != NULL)
        g_hash_table_add(listing->tokens, g_steal_pointer(&page.token));
    for (guint i = 0; i < page.found->len; i++)
        if (!add_entry(listing, page.found->pdata[i], page.url_encoded, error))
            return FALSE;
    return TRUE;
}

gboolean meta_s3_list(MetaStorage *storage, const char *path, MetaListDetail detail G_GNUC_UNUSED,
                      MetaDirSink *sink, GError **error)
{
    MetaS3Storage *s3 = (MetaS3Storage *)storage;
    g_autofree char *key = meta_s3_key(s3, path, error);
    if (key == NULL)
        return FALSE;
    g_autofree char *prefix = g_strconcat(key, *key != '\0' ? "/" : "", NULL);
    g_autoptr(GHashTable) directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) tokens = g_hash_table_new_similar(directories);
    Listing listing = {s3, path, prefix, sink, directories, tokens, NULL};
    do {
        if (!list_page(&listing, error))
            return FALSE;
    } while (listing.token != NULL);
    return TRUE;
}
