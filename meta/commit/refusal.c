#include "meta/commit/refusal.h"

#include "meta/catalog/lock.h"
#include "meta/commit/commit.h"
#include "meta/commit/hint.h"
#include "meta/commit/loss.h"
#include "meta/commit/tip.h"

#define refuse(error, ...) meta_fail(error, ENOTSUP, "cannot commit: " __VA_ARGS__)
#define ICEBERG_HARM                                                                                      \
    ", and after a snapshot without Iceberg metadata Paimon starts that metadata afresh, as a new table " \
    "with no history"

static gboolean check_schema(const MetaSchema *schema, GError **error)
{
    const char *format = meta_schema_option(schema, "manifest.format", "avro");
    const char *iceberg = meta_schema_option(schema, "metadata.iceberg.storage", "disabled");
    if (g_ascii_strcasecmp(format, "avro") != 0)
        return refuse(error, "the table's manifest.format is %s, and only avro can be written", format);
    if (schema->version < 2)
        return refuse(error,
                      "the table is from Paimon 0.7 or older, which fails on keys that it does not know");
    if (g_ascii_strcasecmp(iceberg, "disabled") != 0)
        return refuse(error, "the table has metadata.iceberg.storage=%s" ICEBERG_HARM, iceberg);
    /* The same, as Paimon 0.9 spells it. */
    if (meta_schema_flag(schema, "metadata.iceberg-compatible", FALSE))
        return refuse(error, "the table has metadata.iceberg-compatible" ICEBERG_HARM
                             "; if no writer is on Paimon 0.9 any more, remove the option");
    return TRUE;
}

static gboolean check_snapshot(const MetaSnapshot *latest, GError **error)
{
    g_autofree char *path = meta_branch_id_path(latest->branch, META_SNAPSHOTS, latest->id);
    gint64 version = 0;
    if (!g_str_equal(path, latest->path) || latest->id == G_MAXINT64)
        return meta_damaged(error, "nothing can follow it, since its id is %" G_GINT64_FORMAT, latest->id);
    return meta_json_get_int(latest->json, "version", META_OPTIONAL, &version, error) &&
           (version <= META_SNAPSHOT_VERSION ||
            refuse(error, "snapshot version %" G_GINT64_FORMAT " is newer than this program", version));
}

gboolean meta_commit_check_metadata(const MetaSchema *schema, const MetaSnapshot *latest, GError **error)
{
    if (latest == NULL)
        return meta_fail(error, ENODATA, "cannot commit: the table has no snapshot yet");
    if (!check_schema(schema, error))
        return FALSE;
    return check_snapshot(latest, error) || meta_blame(error, latest->path);
}

/* Under the catalog's lock, writing a name that was seen to be free is as good as an exclusive create. */
static gboolean check_storage(const MetaSnapshot *latest, gboolean *has_exclusive_create, GError **error)
{
    const MetaTable *table = latest->branch->table;
    g_autofree char *scratch = meta_temporary_path(latest->path);
    g_autoptr(GError) failure = NULL;
    *has_exclusive_create =
        meta_storage_prove_create(table->storage, scratch, &latest->stored->stat, &failure);
    if (!*has_exclusive_create &&
        !(meta_table_takes_lock(table) && g_error_matches(failure, META_ERROR, ENOTSUP)))
        return meta_pass_on(&failure, error);
    return table->storage->remote || meta_hint_check_access(latest, error);
}

/* This also releases what an earlier run of ours, which was killed, has left. */
static gboolean check_lock(const MetaTable *table, GError **error)
{
    return !meta_table_takes_lock(table) ||
           table->registration->catalog->ops->lock->sweep(table->registration, &(MetaLockSweep){0}, error);
}

gboolean meta_commit_rule_out_refusal(MetaBranch *branch, gboolean *has_exclusive_create, GError **error)
{
    if (!meta_commit_check_authority(branch->table, error) || !check_lock(branch->table, error))
        return FALSE;
    g_autoptr(MetaSchema) schema = meta_schema_load_latest(branch, error);
    g_autoptr(MetaSnapshot) latest = NULL;
    if (schema == NULL || !meta_loss_check(branch, error) || !meta_tip_load(branch, &latest, error) ||
        !meta_commit_check_metadata(schema, latest, error))
        return FALSE;
    if (meta_table_is_served(branch->table) || check_storage(latest, has_exclusive_create, error))
        return TRUE;
    g_prefix_error(error, "cannot commit: ");
    return FALSE;
}

gboolean meta_commit_check(MetaBranch *branch, GError **error)
{
    g_autoptr(MetaLiveView) view = meta_live_view_new(branch);
    return meta_commit_rule_out_refusal(view->branch, &(gboolean){FALSE}, error);
}
