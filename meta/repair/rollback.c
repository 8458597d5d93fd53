/* A rollback as one more commit: the difference between the latest snapshot's files and the target's. */
#include "meta/audit/survey.h"
#include "meta/base/name.h"
#include "meta/repair/amendment.h"
#include "meta/repair/mender.h"
#include "meta/repair/repair.h"

static MetaSnapshot *load_target(MetaBranch *branch, const char *target, GError **error)
{
    g_autoptr(GError) failure = NULL;
    gint64 id = 0;
    MetaSnapshot *snapshot =
        meta_name_parse_id(target, "", &id) ? meta_snapshot_load(branch, id, &failure) : NULL;
    if (snapshot != NULL || !meta_forgive_missing(failure, error) || !meta_path_check_plain(target, error))
        return snapshot;
    g_clear_error(&failure);
    snapshot = meta_snapshot_load_named(branch, META_TAGS, target, &failure);
    if (snapshot == NULL && meta_forgive_missing(failure, error))
        meta_fail_unknown_tag(branch, "snapshot or tag", target, error);
    return snapshot;
}

static gboolean require_file(gpointer user, const MetaNamedFile *file, GError **error)
{
    MetaWalk *walk = user;
    const MetaHeld *held = meta_walk_find(walk, file);
    gboolean is_needed =
        file->kind == META_FILE_DATA || file->kind == META_FILE_EXTRA || file->kind == META_FILE_INDEX;
    if (!is_needed || (held != NULL && held->sound))
        return TRUE;
    g_autofree char *inner = NULL;
    g_autoptr(MetaStorage) storage = meta_walk_locate(walk, file, &inner, error);
    MetaStat stat;
    if (storage == NULL || !meta_storage_stat(storage, inner, &stat, error))
        return FALSE;
    if (file->size == META_ABSENT || stat.size == file->size)
        return TRUE;
    meta_damaged(error, "it has " ID " bytes, but " ID " are recorded", stat.size, file->size);
    return meta_blame(error, file->path);
}

typedef struct {
    MetaHash identity;
    gint64 first_row_id;
    gboolean is_wanted;
} LiveFile;

typedef struct {
    MetaAmendment *amendment;
    MetaPackedMap live; /* of the latest snapshot */
} Difference;

static gboolean note_live(gpointer user, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    Difference *difference = user;
    LiveFile *file = meta_packed_map_get(&difference->live, meta_entry_identity(entry), NULL);
    file->first_row_id = entry->first_row_id;
    difference->amendment->base_record_count += entry->row_count;
    return TRUE;
}

static gboolean add_if_absent(gpointer user, const MetaEntry *entry, GError **error)
{
    Difference *difference = user;
    LiveFile *file = meta_packed_map_find(&difference->live, meta_entry_identity(entry));
    if (file == NULL)
        g_ptr_array_add(difference->amendment->added, meta_entry_copy(entry));
    else
        file->is_wanted = TRUE;
    return file == NULL || file->first_row_id == entry->first_row_id ||
           meta_fail(error, ENOTSUP, "row ids have been reassigned since");
}

static gboolean remove_if_unwanted(gpointer user, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    Difference *difference = user;
    MetaAmendment *amendment = difference->amendment;
    const LiveFile *file = meta_packed_map_find(&difference->live, meta_entry_identity(entry));
    if (file->is_wanted)
        return TRUE;
    /* Where a manifest is lost, the entry can be that of a wanted file at a level that it has left. */
    if (amendment->has_holes) {
        meta_hash_set_add(&amendment->omitted, file->identity);
        amendment->base_record_count -= entry->row_count;
    } else {
        g_ptr_array_add(amendment->removed, meta_entry_copy(entry));
    }
    return TRUE;
}

static gboolean find_difference(MetaAmendment *amendment, const MetaSnapshot *target, GError **error)
{
    MetaTable *table = target->branch->table;
    g_auto(MetaManifests) wanted = {0};
    Difference difference = {.amendment = amendment};
    meta_packed_map_init(&difference.live, sizeof(LiveFile));
    gboolean ok = meta_manifests_load(&wanted, target, error) &&
                  meta_visit_live(table, amendment->manifests.refs, note_live, &difference, error) &&
                  meta_visit_live(table, wanted.refs, add_if_absent, &difference, error) &&
                  meta_visit_live(table, amendment->manifests.refs, remove_if_unwanted, &difference, error);
    meta_packed_map_clear(&difference.live);
    return ok;
}

static gboolean take_index(MetaAmendment *amendment, const MetaSnapshot *target, GError **error)
{
    MetaTable *table = target->branch->table;
    if (g_strcmp0(target->index_manifest, amendment->previous->index_manifest) == 0)
        return TRUE;
    amendment->index = meta_avro_writer_new(meta_index_schema);
    if (target->index_manifest == NULL)
        return TRUE;
    g_autoptr(MetaRecords) index = meta_index_manifest_load(table, target->index_manifest, error);
    for (guint i = 0; index != NULL && i < index->rows->len; i++)
        meta_write_index_entry(amendment->index, &g_array_index(index->rows, MetaIndexEntry, i), NULL);
    return index != NULL &&
           meta_manifest_check_fields(table, target->index_manifest, meta_index_schema, error);
}

static gboolean same_fields(const GPtrArray *a, const GPtrArray *b)
{
    gboolean same = a->len == b->len;
    for (guint i = 0; same && i < a->len; i++)
        same = ((const MetaField *)a->pdata[i])->id == ((const MetaField *)b->pdata[i])->id &&
               g_str_equal(((const MetaField *)a->pdata[i])->type_name,
                           ((const MetaField *)b->pdata[i])->type_name);
    return same;
}

/* The rows are read under the latest schema, so that must read the target's files as they were meant. */
static gboolean check_target(const MetaSnapshot *target, const MetaSchema *schema, GError **error)
{
    g_autoptr(MetaSchema) then = meta_schema_load(target->branch, target->schema_id, error);
    if (then == NULL)
        return FALSE;
    if (!same_fields(then->partition_keys, schema->partition_keys) ||
        !same_fields(then->primary_keys, schema->primary_keys))
        return meta_fail(error, ENOTSUP, "the table's keys have changed since");
    if (meta_schema_flag(then, "deletion-vectors.enabled", FALSE) !=
        meta_schema_flag(schema, "deletion-vectors.enabled", FALSE))
        return meta_fail(error, ENOTSUP, "deletion-vectors.enabled has changed since");
    g_autoptr(MetaWalk) walk =
        meta_walk_run(target->branch->table, &(MetaWalkOptions){.only_root = target}, error);
    return walk != NULL && meta_walk_survey(walk, NULL, NULL, error) &&
           meta_snapshot_visit_files(target, require_file, walk, error);
}

static gboolean plan_rollback(MetaPlan *plan, MetaSnapshot *latest, const MetaSnapshot *target,
                              GError **error)
{
    g_autoptr(MetaSchema) schema = meta_schema_load_latest(latest->branch, error);
    g_autoptr(MetaWalk) walk =
        schema != NULL && check_target(target, schema, error)
            ? meta_walk_run(plan->table, &(MetaWalkOptions){.only_root = latest}, error)
            : NULL;
    MetaAmendment *amendment = walk != NULL ? meta_amendment_new(latest, walk, error) : NULL;
    if (amendment == NULL)
        return FALSE;
    g_ptr_array_add(plan->commits, amendment);
    amendment->drops_statistics = amendment->rewrites_base = TRUE;
    if (!meta_amendment_check(amendment, schema, error) || !find_difference(amendment, target, error) ||
        !take_index(amendment, target, error))
        return FALSE;
    /* Unless a tag has it, expiry deletes what a commit in between has deleted, even if it is live again. */
    g_autofree char *tag = g_strdup_printf("rollback-to-as-latest-" ID "-%s", target->id, plan->uuid);
    if (target->series != META_TAGS &&
        (amendment->added->len > 0 || amendment->index != NULL || amendment->has_holes) &&
        !meta_plan_add_tag(plan, target, tag, "that come back from being deleted by expiry", error))
        return FALSE;
    g_ptr_array_add(plan->pinned, g_atomic_rc_box_acquire((gpointer)target));
    meta_plan_step(plan, "rollback", target->path,
                   "a new snapshot has its files, which brings back %u and removes %u", amendment->added->len,
                   amendment->removed->len + (guint)amendment->omitted.count);
    return TRUE;
}

MetaPlan *meta_plan_rollback(MetaBranch *branch, const char *name, GError **error)
{
    g_autoptr(MetaPlan) plan = meta_plan_new(branch->table);
    g_autoptr(MetaSnapshot) target = load_target(branch, name, error);
    g_autoptr(MetaSnapshot) latest = NULL;
    if (target == NULL || !meta_snapshot_load_latest(branch, &latest, error))
        return NULL;
    if (latest == NULL) {
        meta_fail(error, ENODATA, "there is no snapshot to commit after; `repair` may put one back");
        return NULL;
    }
    if (!g_str_equal(latest->lists[META_DELTA_LIST].name, target->lists[META_DELTA_LIST].name) &&
        !plan_rollback(plan, latest, target, error)) {
        g_prefix_error(error, "cannot roll back to %s: ", target->path);
        return NULL;
    }
    return meta_plan_seal(plan, error) ? g_steal_pointer(&plan) : NULL;
}
