/*
 * Writing to HDFS. A file shows, empty, as soon as its upload begins, so it is completed under a temporary
 * name and then renamed, as Java does it. A rename onto a name that is taken fails.
 */
#include "meta/base/limits.h"
#include "meta/storage/hdfs/operations.h"

#include <sys/stat.h>

static gboolean is_true(const MetaJson *answer)
{
    return meta_json_is(meta_json_get(answer, "boolean"), META_JSON_TRUE);
}

static gboolean set_owners(MetaHdfsStorage *hdfs, const char *path, GQuark owner, GQuark group,
                           GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    if (owner != 0)
        g_string_append_uri_escaped(g_string_append(names, "&owner="), g_quark_to_string(owner), NULL, FALSE);
    if (group != 0)
        g_string_append_uri_escaped(g_string_append(names, "&group="), g_quark_to_string(group), NULL, FALSE);
    g_autoptr(MetaJson) answer =
        meta_hdfs_ask(hdfs, "PUT", path, meta_hdfs_url(hdfs, path, error, "SETOWNER%s", names->str), error);
    return answer != NULL;
}

/* Only the superuser may give a file away, but a member of a group may still hand it to that group. */
static gboolean take_owners(MetaHdfsStorage *hdfs, const char *path, const MetaStat *like, guint32 needed,
                            GError **error)
{
    MetaStat own;
    if (like->uid == 0)
        return TRUE;
    if (!meta_hdfs_stat(&hdfs->storage, path, &own, error))
        return FALSE;
    g_autoptr(GError) failure = NULL;
    if (own.uid != like->uid && set_owners(hdfs, path, like->uid, like->gid, &failure))
        return TRUE;
    if (failure != NULL && !g_error_matches(failure, META_ERROR, EACCES))
        return meta_pass_on(&failure, error);
    if (own.gid != like->gid && set_owners(hdfs, path, 0, like->gid, NULL))
        own.gid = like->gid;
    return meta_stat_keeps_access(own.uid, own.gid, like, needed) ||
           meta_fail(
               error, EPERM,
               "it would belong to %s:%s instead of %s:%s, and with mode %04o the table's writers would lose "
               "access; run as the table's owner or as the superuser",
               g_quark_to_string(own.uid), g_quark_to_string(own.gid), g_quark_to_string(like->uid),
               g_quark_to_string(like->gid), like->mode);
}

/* Java replaces a hint here by a rename too, so its writers need only read any file. */
static gboolean stage(MetaHdfsStorage *hdfs, const char *temporary, const MetaNewFile *file, GError **error)
{
    g_autofree char *url =
        meta_hdfs_url(hdfs, temporary, error, "CREATE&overwrite=true&createparent=false&permission=%o",
                      file->like->mode & DEFFILEMODE);
    const MetaRequest request = {.method = "PUT",
                                 .path = file->path,
                                 .url = url,
                                 .body = file->bytes.data != NULL ? file->bytes : meta_slice_of_string(""),
                                 .limit = META_MIB};
    g_auto(MetaResponse) response = {0};
    return url != NULL && meta_service_send(&hdfs->service, &request, &response, error) &&
           take_owners(hdfs, temporary, file->like, S_IROTH, error);
}

static char *rename_url(const MetaHdfsStorage *hdfs, const char *from, const char *to, const char *options,
                        GError **error)
{
    g_autofree char *absolute = g_build_path("/", "/", hdfs->root, to, NULL);
    g_autofree char *destination = g_uri_escape_string(absolute, NULL, FALSE);
    return meta_hdfs_url(hdfs, from, error, "RENAME&destination=%s%s", destination, options);
}

/* `*was_there` is FALSE if there was no such file. */
static gboolean delete_file(MetaHdfsStorage *hdfs, const char *path, gboolean *was_there, GError **error)
{
    g_autoptr(MetaShield) shield = meta_shield_raise();
    g_autoptr(MetaJson) answer = meta_hdfs_ask(
        hdfs, "DELETE", path, meta_hdfs_url(hdfs, path, error, "DELETE&recursive=false"), error);
    *was_there = is_true(answer);
    return answer != NULL;
}

gboolean meta_hdfs_remove(MetaStorage *storage, const char *path, GError **error)
{
    return delete_file((MetaHdfsStorage *)storage, path, &(gboolean){FALSE}, error);
}

/* `*was_sent` once the NameNode may have been asked. A refusal leaves no `failure`. */
static gboolean try_rename(MetaHdfsStorage *hdfs, const char *url, const MetaNewFile *file,
                           gboolean *was_sent, GError **failure)
{
    const MetaRequest request = {.method = "PUT", .path = file->path, .url = url, .limit = META_MIB};
    MetaAttempts attempts = {.service = &hdfs->service, .request = &request};
    g_auto(MetaResponse) response = {0};
    while (meta_new_file_confirm(file, failure)) {
        *was_sent = TRUE;
        if (meta_attempt(&attempts, &response, failure)) {
            g_autoptr(MetaJson) answer = meta_response_json(&response);
            /* With options, a rename has no answer but an exception. */
            return response.body->len == 0 ? strstr(url, "&renameoptions=") != NULL : is_true(answer);
        }
        if (!meta_back_off(&attempts, &response, failure))
            break;
    }
    return FALSE;
}

/*
 * After a rename that was not confirmed. To delete the temporary file settles it: if that was still there,
 * the rename has not happened, and now never can.
 */
static MetaCreation settle(MetaHdfsStorage *hdfs, const char *temporary, const MetaNewFile *file,
                           GError **failure)
{
    g_autoptr(MetaShield) shield = meta_shield_raise();
    gboolean was_there = FALSE;
    gboolean is_taken = FALSE;
    if (delete_file(hdfs, temporary, &was_there, NULL) && was_there) {
        if (*failure == NULL && meta_storage_exists(&hdfs->storage, file->path, &is_taken, failure))
            meta_fail(failure, is_taken ? EEXIST : EIO, "%s",
                      is_taken ? g_strerror(EEXIST) : "the NameNode refused the rename");
        return is_taken ? META_NAME_TAKEN : META_NOT_CREATED;
    }
    g_autoptr(GBytes) found = meta_hdfs_read(&hdfs->storage, file->path, file->bytes.size, NULL, NULL);
    if (found != NULL && meta_slice_equal(meta_slice_of_bytes(found), file->bytes)) {
        g_clear_error(failure);
        return META_CREATED;
    }
    if (*failure == NULL)
        meta_fail(failure, EIO, "the NameNode did not confirm the rename");
    return META_MAYBE_CREATED;
}

static MetaCreation write_file(MetaHdfsStorage *hdfs, const MetaNewFile *file, const char *options,
                               GError **error)
{
    g_autofree char *temporary = meta_temporary_path(file->path);
    g_autofree char *url = rename_url(hdfs, temporary, file->path, options, error);
    if (url == NULL)
        return META_NOT_CREATED;
    GError *failure = NULL;
    gboolean was_sent = FALSE;
    if (stage(hdfs, temporary, file, &failure) && try_rename(hdfs, url, file, &was_sent, &failure))
        return META_CREATED;
    if (!was_sent)
        meta_hdfs_remove(&hdfs->storage, temporary, NULL);
    MetaCreation outcome = was_sent ? settle(hdfs, temporary, file, &failure) : META_NOT_CREATED;
    if (failure != NULL)
        g_propagate_error(error, failure);
    return outcome;
}

MetaCreation meta_hdfs_create(MetaStorage *storage, const MetaNewFile *file, GError **error)
{
    return write_file((MetaHdfsStorage *)storage, file, "", error);
}

gboolean meta_hdfs_replace(MetaStorage *storage, const MetaNewFile *file, GError **error)
{
    return write_file((MetaHdfsStorage *)storage, file, "&renameoptions=OVERWRITE", error) == META_CREATED;
}

/* In place, since a rename would move it into a directory that another has made meanwhile. */
gboolean meta_hdfs_make_directory(MetaStorage *storage, const char *path, const MetaStat *like,
                                  GError **error)
{
    MetaHdfsStorage *hdfs = (MetaHdfsStorage *)storage;
    gboolean exists = FALSE;
    if (!meta_storage_exists(storage, path, &exists, error) || exists)
        return exists;
    g_autoptr(MetaShield) shield = meta_shield_raise();
    g_autoptr(MetaJson) answer = meta_hdfs_ask(
        hdfs, "PUT", path, meta_hdfs_url(hdfs, path, error, "MKDIRS&permission=%o", like->mode), error);
    if (answer == NULL)
        return FALSE;
    if (take_owners(hdfs, path, like, S_IRWXO, error))
        return TRUE;
    meta_hdfs_remove(storage, path, NULL);
    return FALSE;
}
