/*
 * Whether another user could read a local directory without our help. A survey keeps each distinct owner,
 * group, mode and ACL that it meets, so it is small and serves every user. Where it cannot tell, it refuses.
 */
#pragma once

#include "meta/storage/storage.h"

#include <sys/types.h>

typedef enum {
    META_ACCESS_ENTER, /* the directory, through all its parents */
    META_ACCESS_LIST,  /* and list it */
    META_ACCESS_ALL,   /* and read everything below it */
} MetaAccessScope;

/* An immutable g_atomic_rc_box. */
typedef struct {
    GHashTable *rules;
    gsize file_count;
    gint64 duration; /* µs that the survey took */
    /* FALSE where a server has rules of its own, which modes and POSIX ACLs do not show. */
    gboolean is_complete;
} MetaAccess;

MetaAccess *meta_access_survey(const char *directory, MetaAccessScope scope, gsize *cost, GError **error);
void meta_access_unref(MetaAccess *access);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaAccess, meta_access_unref)

typedef struct {
    uid_t uid;
    gid_t gid;
    const gid_t *groups;
    int group_count; /* negative if they are unknown */
} MetaUser;

/* EACCES, blaming a file or directory that is closed to the user. */
gboolean meta_access_check(const MetaAccess *access, const MetaUser *user, GError **error);

/* The latest ctime, in µs, of all that has been opened or listed in a local storage. */
gint64 meta_local_newest_change(MetaStorage *storage);
