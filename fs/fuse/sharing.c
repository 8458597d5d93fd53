#include "fs/fuse/sharing.h"

#include "fs/base/error-log.h"
#include "fs/fuse/interrupt.h"
#include "meta/storage/local-access.h"

#include <unistd.h>

/* The survey of a larger table lasts this many times as long as it took, or it would never end. */
#define SMALL_TABLE_FILES 10000
#define SURVEY_LIFE_FACTOR 5
/* A ctime is taken from a clock that can be a tick behind. */
#define CLOCK_TICK (20 * G_TIME_SPAN_MILLISECOND)
#define MAX_GROUPS 1024

static gboolean parse_number(const char *option, guint base, guint64 most, gint64 *number, GError **error)
{
    g_autofree char *value = g_strstrip(g_strdup(strchr(option, '=') + 1));
    if (g_ascii_string_to_signed(value, base, 0, (gint64)most, number, NULL))
        return TRUE;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "-o %s: expected %s", option,
                base == 8 ? "an octal mask such as 027" : "a number, as `id` prints it");
    return FALSE;
}

gboolean fs_sharing_parse(FsSharing *sharing, const GPtrArray *options, GString *for_fuse, GError **error)
{
    *sharing = (FsSharing){.uid = -1, .gid = -1, .umask = -1};
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < options->len; i++) {
        const char *option = options->pdata[i];
        sharing->is_shared |= g_str_equal(option, "allow_other") || g_str_equal(option, "allow_root");
        if (g_str_has_prefix(option, "uid="))
            ok = parse_number(option, 10, G_MAXUINT32 - 1, &sharing->uid, error);
        else if (g_str_has_prefix(option, "gid="))
            ok = parse_number(option, 10, G_MAXUINT32 - 1, &sharing->gid, error);
        else if (g_str_has_prefix(option, "umask="))
            ok = parse_number(option, 8, ACCESSPERMS, &sharing->umask, error);
        else
            g_string_append_printf(for_fuse, ",%s", option);
    }
    if (sharing->umask < 0 && (sharing->uid >= 0 || sharing->gid >= 0))
        sharing->umask = S_IRWXO | (sharing->gid >= 0 ? 0 : S_IRWXG);
    return ok;
}

static gboolean has_stated_users(const FsSharing *sharing)
{
    return sharing->umask >= 0;
}

/* Copying tools carry this over, so that the copy of a private table is private too. */
static void take_from_table(const FsDaemon *daemon, const char *path, struct stat *status)
{
    MetaStat directory = {.uid = getuid(), .gid = getgid()};
    MetaTable *table = fs_mount_table_of(daemon->mount, path)->meta;
    meta_table_stat(table, "", &directory, NULL);
    /* A remote store's owners are not users of this machine. */
    if (table->storage->remote)
        directory = (MetaStat){.mode = directory.mode, .uid = getuid(), .gid = getgid()};
    status->st_uid = daemon->sharing.is_shared ? directory.uid : getuid();
    status->st_gid = directory.gid;
    status->st_mode &= S_IFMT | S_IRWXU | directory.mode;
}

void fs_sharing_describe(const FsDaemon *daemon, const FsInode *inode, struct stat *status)
{
    const FsSharing *sharing = &daemon->sharing;
    const mode_t not_owner = S_IRWXG | S_IRWXO;
    gboolean is_remote = daemon->mount->is_remote;
    FsFlags flags = inode->spec->flags;
    if (flags & FS_BACKUP)
        take_from_table(daemon, inode->path, status);
    if (sharing->is_shared &&
        (is_remote ? (flags & FS_GUARDED) && !has_stated_users(sharing) : (flags & FS_OWNER_ONLY) != 0))
        status->st_mode &= ~not_owner;
    if ((flags & FS_GUARDED) && has_stated_users(sharing)) {
        status->st_uid = sharing->uid >= 0 ? (uid_t)sharing->uid : status->st_uid;
        status->st_gid = sharing->gid >= 0 ? (gid_t)sharing->gid : status->st_gid;
        status->st_mode &= ~(mode_t)sharing->umask;
    }
}

typedef struct {
    const FsDaemon *daemon;
    MetaUser user;
    gint64 newest_change; /* of all that the daemon or its children can have read in the table */
    const char *directory;
    MetaAccessScope scope;
} Question;

static gpointer load_survey(gpointer user, gsize *cost, GError **error)
{
    const Question *question = user;
    return meta_access_survey(question->directory, question->scope, cost, error);
}

/* A survey that is older than a file which has been read says nothing of that file. */
static MetaAccess *get_survey(Question *question, GError **error)
{
    static const MetaCacheKind kind = {load_survey, (GDestroyNotify)meta_access_unref};
    const MetaConfig *config = &question->daemon->mount->config;
    g_autofree char *key = g_strdup_printf("%u %s", question->scope, question->directory);
    g_autoptr(MetaAccess) last = meta_cache_get(config->cache, &kind, key, META_FOREVER, question, error);
    if (last == NULL)
        return NULL;
    gint64 life = last->file_count > SMALL_TABLE_FILES ? SURVEY_LIFE_FACTOR * last->duration : 0;
    gint64 unchanged_for = MAX(g_get_real_time() - question->newest_change - CLOCK_TICK, 0);
    return meta_cache_get(config->cache, &kind, key, MIN(MAX(config->refresh, life), unchanged_for), question,
                          error);
}

static gboolean check_is_stated(const Question *question, GError **error)
{
    return has_stated_users(&question->daemon->sharing) ||
           meta_fail(error, EACCES, "%s does not show who may read it; say so with -o uid=, gid= or umask=",
                     question->directory);
}

static gboolean check_directory(Question *question, const char *directory, MetaAccessScope scope,
                                GError **error)
{
    question->directory = directory;
    question->scope = scope;
    if (*directory != '/')
        return check_is_stated(question, error);
    g_autoptr(MetaAccess) access = get_survey(question, error);
    return access != NULL && meta_access_check(access, &question->user, error) &&
           (access->is_complete || check_is_stated(question, error));
}

static gboolean check_path(Question *question, const char *path, gboolean lists, GError **error)
{
    FsMount *mount = question->daemon->mount;
    const FsTable *table = fs_mount_table_of(mount, path);
    if (table->meta == NULL) {
        int database = (int)strcspn(path, "/");
        g_autofree char *stored = g_strdup_printf("%.*s%s%s", database, path,
                                                  database > 0 ? META_DATABASE_SUFFIX : "", path + database);
        g_autofree char *directory = g_build_filename(mount->catalog->warehouse, stored, NULL);
        return check_directory(question, directory, lists ? META_ACCESS_LIST : META_ACCESS_ENTER, error);
    }
    MetaStorage *storage = table->meta->storage;
    /* The table's directory comes first: that check is quick, and so never older than `refresh`. */
    question->newest_change = MAX(meta_local_newest_change(storage), table->rows_read_at);
    if (!check_directory(question, storage->location, META_ACCESS_LIST, error) ||
        !check_directory(question, storage->location, META_ACCESS_ALL, error))
        return FALSE;
    for (char **prefix = mount->config.external; *prefix != NULL; prefix++)
        if (!check_directory(question, *prefix, META_ACCESS_ALL, error))
            return FALSE;
    return TRUE;
}

static gboolean check_caller(fuse_req_t request, const char *path, gboolean lists, GError **error)
{
    g_autoptr(FsInterruptible) work = fs_interruptible_begin(request);
    const struct fuse_ctx *caller = fuse_req_ctx(request);
    gid_t groups[MAX_GROUPS];
    Question question = {fs_daemon_of(request), .user = {caller->uid, caller->gid, groups, -1}};
    /* First without the caller's other groups, which must be read from /proc and seldom matter. */
    if (check_path(&question, path, lists, NULL))
        return TRUE;
    int count = fuse_req_getgroups(request, MAX_GROUPS, groups);
    question.user.group_count = count <= MAX_GROUPS ? count : -1;
    return check_path(&question, path, lists, error);
}

gboolean fs_sharing_admit(fuse_req_t request, const char *path, gboolean lists)
{
    const FsDaemon *daemon = fs_daemon_of(request);
    uid_t caller = fuse_req_ctx(request)->uid;
    g_autoptr(GError) error = NULL;
    if (!daemon->sharing.is_shared || caller == 0 || caller == getuid() || daemon->mount->is_remote ||
        check_caller(request, path, lists, &error))
        return TRUE;
    gboolean is_cancelled = g_error_matches(error, META_ERROR, ECANCELED);
    g_prefix_error(&error, "closed to user %u, because of ", caller);
    if (!is_cancelled)
        fs_error_log_add(fs_mount_table_of(daemon->mount, path)->errors, path, error);
    fuse_reply_err(request, is_cancelled ? EINTR : EACCES);
    return FALSE;
}
