/*
 * The metastore's exclusive lock on a table. It outlives its holder, its connection and even the server, and
 * by default never expires. So each of ours says which process holds it, and whoever asks next releases those
 * whose process is gone.
 */
#include "meta/catalog/hive/hive.h"

#include "meta/net/credentials.h"

#include <signal.h>
#include <unistd.h>

#define AGENT "paimonfs "
#define SWEEP_INTERVAL G_TIME_SPAN_SECOND

enum { EXCLUSIVE = 3, TABLE_LEVEL = 2, ACQUIRED = 1, WAITING = 2 };
enum {
    SHOWN_ID = 1,
    SHOWN_TABLE = 3,
    SHOWN_HEARTBEAT = 8,
    SHOWN_USER = 10,
    SHOWN_HOST = 11,
    SHOWN_AGENT = 13
};

typedef struct {
    MetaTableLock lock;
    gboolean was_requested;
    gint64 id; /* 0 until the server has answered */
    gint64 swept_at;
} Lock;

static const MetaHiveCatalog *hive_of(const Lock *lock)
{
    return (const MetaHiveCatalog *)lock->lock.registration->catalog;
}

/* A process id means something only within one boot of one machine and one namespace, so it names those. */
static char *agent_prefix(void)
{
    g_autofree char *boot = meta_secret_file_read("/proc/sys/kernel/random/boot_id", NULL);
    g_autofree char *namespace = g_file_read_link("/proc/self/ns/pid", NULL);
    return g_strdup_printf(AGENT "%s %s ", boot != NULL ? boot : g_get_host_name(),
                           namespace != NULL ? namespace : "");
}

/* Calls a method whose request has only the lock's id. */
static gboolean call_with_id(const Lock *lock, const char *method, gint64 id, int missing_id, gint64 *state,
                             GError **error)
{
    g_auto(MetaHiveCall) call = {.method = method, .arguments = g_string_new(NULL)};
    meta_thrift_field(call.arguments, 1, META_THRIFT_STRUCT);
    meta_thrift_i64_field(call.arguments, 1, id);
    meta_thrift_end(call.arguments);
    MetaThrift response = {0};
    gboolean ok = meta_hive_call(hive_of(lock), &call, missing_id, &response, error);
    *state = meta_thrift_int(meta_thrift_get(response, 2));
    return ok;
}

static gboolean unlock(const Lock *lock, gint64 id, GError **error)
{
    g_autoptr(GError) failure = NULL;
    return call_with_id(lock, "unlock", id, 1, &(gint64){0}, &failure) ||
           meta_forgive_missing(failure, error);
}

/* This counts as a heartbeat too. */
static gboolean check_lock(const Lock *lock, gint64 *state, GError **error)
{
    return call_with_id(lock, "check_lock", lock->id, 0, state, error);
}

static void put_component(GString *out, const char *database, const char *table)
{
    meta_thrift_i32_field(out, 1, EXCLUSIVE);
    meta_thrift_i32_field(out, 2, TABLE_LEVEL);
    meta_thrift_string_field(out, 3, database);
    meta_thrift_string_field(out, 4, table);
    meta_thrift_end(out);
}

/* A branch's writers lock its own name, unless the table option `branch` sends them there. */
static gboolean request(Lock *lock, gint64 *state, GError **error)
{
    const MetaRegistration *registration = lock->lock.registration;
    g_autofree char *prefix = agent_prefix();
    g_autofree char *agent = g_strdup_printf("%s%d", prefix, getpid());
    g_auto(MetaHiveCall) call = {.method = "lock", .arguments = g_string_new(NULL)};
    meta_thrift_field(call.arguments, 1, META_THRIFT_STRUCT);
    meta_thrift_list_field(call.arguments, 1, META_THRIFT_STRUCT, lock->lock.branch != NULL ? 2 : 1);
    put_component(call.arguments, registration->database, registration->table);
    if (lock->lock.branch != NULL) {
        g_autofree char *object = meta_registration_branch_name(registration, lock->lock.branch);
        put_component(call.arguments, registration->database, object);
    }
    meta_thrift_string_field(call.arguments, 3, g_get_user_name());
    meta_thrift_string_field(call.arguments, 4, g_get_host_name());
    meta_thrift_string_field(call.arguments, 5, agent);
    meta_thrift_end(call.arguments);

    /* To leave before the answer would leave a lock whose id we do not know. */
    g_autoptr(MetaShield) shield = meta_shield_raise();
    MetaThrift response;
    lock->was_requested = TRUE;
    if (!meta_hive_call(hive_of(lock), &call, 0, &response, error))
        return FALSE;
    lock->id = MAX(meta_thrift_int(meta_thrift_get(response, 1)), 0);
    *state = meta_thrift_int(meta_thrift_get(response, 2));
    return lock->id > 0 || meta_fail(error, EIO, "the metastore gave no lock");
}

static gboolean is_on_table(MetaThrift shown, const char *table)
{
    g_autofree char *name = meta_thrift_text(meta_thrift_get(shown, SHOWN_TABLE));
    return name != NULL && g_ascii_strncasecmp(name, table, strlen(table)) == 0 &&
           (name[strlen(table)] == '\0' || g_str_has_prefix(name + strlen(table), META_BRANCH_MARK));
}

/* `now` is the server's time in ms, or META_ABSENT. One of this very process is left from a lost answer. */
static gboolean is_dead(const Lock *lock, MetaThrift shown, gint64 now, gboolean takes_others)
{
    g_autofree char *agent = meta_thrift_text(meta_thrift_get(shown, SHOWN_AGENT));
    g_autofree char *prefix = agent_prefix();
    gint64 process = 0;
    if (agent != NULL && g_str_has_prefix(agent, prefix) &&
        g_ascii_string_to_signed(agent + strlen(prefix), 10, 1, G_MAXINT, &process, NULL) &&
        (process == getpid() || (kill((pid_t)process, 0) != 0 && errno == ESRCH)))
        return TRUE;
    gboolean is_ours = agent != NULL && g_str_has_prefix(agent, AGENT);
    GTimeSpan life = is_ours ? META_LOCK_LIFE : hive_of(lock)->catalog.lock_patience;
    /* A lock within a transaction has no heartbeat of its own. */
    gint64 heartbeat = meta_thrift_int(meta_thrift_get(shown, SHOWN_HEARTBEAT));
    return (is_ours || takes_others) && now > 0 && heartbeat > 0 &&
           now - heartbeat > life / G_TIME_SPAN_MILLISECOND;
}

static gboolean release_if_dead(Lock *lock, MetaThrift shown, gint64 now, const MetaLockSweep *sweep,
                                GError **error)
{
    gint64 id = meta_thrift_int(meta_thrift_get(shown, SHOWN_ID));
    gboolean dead = is_dead(lock, shown, now, sweep->takes_others);
    if (dead && !unlock(lock, id, error))
        return FALSE;
    g_autofree char *user = meta_thrift_text(meta_thrift_get(shown, SHOWN_USER));
    g_autofree char *host = meta_thrift_text(meta_thrift_get(shown, SHOWN_HOST));
    g_autofree char *holder =
        g_strdup_printf("%s on %s", user != NULL ? user : "someone", host != NULL ? host : "some host");
    g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, id);
    if (sweep->note != NULL)
        sweep->note(sweep->user, &(MetaLockSighting){name, holder, dead});
    if (!dead && lock->lock.holder == NULL)
        lock->lock.holder = g_steal_pointer(&holder);
    return TRUE;
}

/* Releases the table's dead locks. The heartbeat of `lock`, which is spared, tells the server's time. */
static gboolean sweep_others(Lock *lock, const MetaLockSweep *sweep, GError **error)
{
    g_auto(MetaHiveCall) call = {.method = "show_locks", .arguments = g_string_new(NULL)};
    meta_thrift_field(call.arguments, 1, META_THRIFT_STRUCT);
    meta_thrift_string_field(call.arguments, 1, lock->lock.registration->database);
    meta_thrift_end(call.arguments);
    MetaThrift response;
    if (!meta_hive_call(hive_of(lock), &call, 0, &response, error))
        return FALSE;
    lock->swept_at = g_get_monotonic_time();
    g_clear_pointer(&lock->lock.holder, g_free);
    gint64 now = META_ABSENT;
    MetaThrift shown;
    for (MetaThriftItems items = {meta_thrift_get(response, 1), 0}; meta_thrift_next(&items, &shown);)
        if (meta_thrift_int(meta_thrift_get(shown, SHOWN_ID)) == lock->id)
            now = meta_thrift_int(meta_thrift_get(shown, SHOWN_HEARTBEAT));
    /* A lock is shown once for each of its components. */
    gint64 last_id = META_ABSENT;
    for (MetaThriftItems items = {meta_thrift_get(response, 1), 0}; meta_thrift_next(&items, &shown);) {
        gint64 id = meta_thrift_int(meta_thrift_get(shown, SHOWN_ID));
        if (id == lock->id || id == last_id || !is_on_table(shown, lock->lock.registration->table))
            continue;
        last_id = id;
        if (!release_if_dead(lock, shown, now, sweep, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean try_acquire(MetaTableLock *base, GError **error)
{
    Lock *lock = (Lock *)base;
    gint64 state = META_ABSENT;
    if (!(lock->was_requested ? check_lock(lock, &state, error) : request(lock, &state, error)))
        return FALSE;
    if (state != WAITING)
        return state == ACQUIRED || meta_fail(error, ENOLCK, "the metastore refused it");
    return (g_get_monotonic_time() - lock->swept_at < SWEEP_INTERVAL ||
            sweep_others(lock, &(MetaLockSweep){0}, error)) &&
           meta_fail(error, EBUSY, "it is held");
}

static gboolean verify(MetaTableLock *base, GError **error)
{
    gint64 state = META_ABSENT;
    return check_lock((Lock *)base, &state, error) &&
           (state == ACQUIRED || meta_fail(error, ENOLCK, "the metastore has taken it back"));
}

static gboolean release_once(Lock *lock, GError **error)
{
    return lock->id > 0 ? unlock(lock, lock->id, error)
                        : !lock->was_requested || sweep_others(lock, &(MetaLockSweep){0}, error);
}

/* A lock that stays would stop every writer, so a metastore that is restarting is waited for. */
static gboolean release(MetaTableLock *base, GError **error)
{
    const GTimeSpan pause = 500 * G_TIME_SPAN_MILLISECOND;
    Lock *lock = (Lock *)base;
    for (gint64 end = g_get_monotonic_time() + hive_of(lock)->catalog.timeout;; g_usleep(pause)) {
        g_autoptr(GError) failure = NULL;
        if (release_once(lock, &failure))
            return TRUE;
        if (!meta_error_breaks_connection(failure) || g_get_monotonic_time() >= end)
            return meta_pass_on(&failure, error);
    }
}

/* The lock that tells the time is on a name that no table can have, and so holds up no writer. */
static gboolean sweep(const MetaRegistration *registration, const MetaLockSweep *wanted, GError **error)
{
    g_autofree char *unused = meta_registration_branch_name(registration, ".");
    MetaRegistration beside = *registration;
    beside.table = unused;
    Lock lock = {.lock = {.registration = &beside}};
    gboolean ok = request(&lock, &(gint64){0}, error);
    lock.lock.registration = registration;
    ok = ok && sweep_others(&lock, wanted, error);
    g_autoptr(MetaShield) shield = meta_shield_raise();
    release_once(&lock, NULL);
    g_free(lock.lock.holder);
    return ok;
}

const MetaLockOps meta_hive_lock = {sizeof(Lock), try_acquire, verify, release, sweep};
