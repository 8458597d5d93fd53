/*
 * Rebuilding a manifest list under its own name and size, so that no snapshot has to change. The manifests
 * come from the neighbouring snapshots' lists, or are those that no list names; the record counts prove them.
 */
#include "meta/base/name.h"
#include "meta/manifest/summary.h"
#include "meta/repair/ledger.h"
#include "meta/repair/unlisted.h"

typedef struct {
    MetaMender *mender;
    const MetaFinding *finding;
    const MetaSnapshot *snapshot;
    MetaTable *table;
    MetaSchema *schema;
    MetaListKind kind;
    GPtrArray *other; /* the manifests of the snapshot's other list: its base or its delta */
} Rebuild;

static gboolean write_row(const Rebuild *rebuild, const MetaManifestRef *ref, MetaAvroWriter *list,
                          GError **error)
{
    if (ref->added != META_ABSENT) {
        meta_write_ref(list, ref, NULL);
        return TRUE;
    }
    g_autoptr(MetaManifestSummary) summary = meta_manifest_summary_new(rebuild->schema);
    if (!meta_manifest_scan(rebuild->table, ref, &(MetaVisitor){.visit = meta_manifest_summary_add}, summary,
                            error))
        return FALSE;
    meta_manifest_summary_write(summary, ref->name, ref->file_size, list);
    return TRUE;
}

static gboolean put_list(const Rebuild *rebuild, const MetaAvroWriter *list, const char *origin,
                         GError **error)
{
    g_autoptr(GBytes) bytes =
        meta_avro_writer_finish(list, rebuild->snapshot->lists[rebuild->kind].size, error);
    if (bytes == NULL)
        return FALSE;
    meta_overlay_put(rebuild->mender->plan->overlay, rebuild->finding->path, bytes);
    meta_plan_step(rebuild->mender->plan, "rebuild-list", rebuild->finding->path,
                   "%s; it is the %s list of %s, and %s", rebuild->finding->message,
                   meta_list_kind_name(rebuild->kind), rebuild->snapshot->path, origin);
    return TRUE;
}

static gboolean put_refs(const Rebuild *rebuild, const GPtrArray *refs, const char *origin, GError **error)
{
    g_autoptr(MetaAvroWriter) list = meta_avro_writer_new(meta_list_schema);
    for (guint i = 0; i < refs->len; i++)
        if (!write_row(rebuild, refs->pdata[i], list, error))
            return FALSE;
    if (!put_list(rebuild, list, origin, error))
        return FALSE;
    for (guint i = 0; i < refs->len; i++) {
        g_autofree char *path = meta_manifest_path(((const MetaManifestRef *)refs->pdata[i])->name);
        meta_mender_adopt(rebuild->mender, path);
    }
    return TRUE;
}

/* Lists one new manifest of the live files, where `refs` are in no known order or take too much room. */
static gboolean put_merged(const Rebuild *rebuild, const GPtrArray *refs, const char *origin, GError **error)
{
    g_autoptr(MetaLedger) ledger = meta_ledger_new(TRUE);
    g_autoptr(MetaAvroWriter) manifest = meta_avro_writer_new(meta_entry_schema);
    g_autoptr(MetaAvroWriter) list = meta_avro_writer_new(meta_list_schema);
    g_autoptr(MetaManifestSummary) summary = meta_manifest_summary_new(rebuild->schema);
    if (!meta_ledger_enter(ledger, rebuild->table, refs, 1, error))
        return FALSE;
    for (guint i = 0; i < meta_ledger_size(ledger); i++) {
        const MetaLedgerLine *line = meta_ledger_line(ledger, i);
        line->entry->kind = META_ADD;
        if (line->count > 0)
            meta_write_entry(manifest, line->entry);
        if (line->count > 0 && !meta_manifest_summary_add(summary, line->entry, error))
            return FALSE;
    }
    const char *list_name = meta_path_name(rebuild->finding->path);
    g_autofree char *name = g_strconcat(
        "manifest-",
        list_name + (g_str_has_prefix(list_name, "manifest-list-") ? strlen("manifest-list-") : 0), "-0",
        NULL);
    g_autofree char *path = meta_manifest_path(name);
    g_autoptr(GBytes) bytes = meta_avro_writer_finish(manifest, META_ABSENT, error);
    if (bytes == NULL)
        return FALSE;
    meta_manifest_summary_write(summary, name, (gint64)g_bytes_get_size(bytes), list);
    meta_overlay_put(rebuild->mender->plan->overlay, path, bytes);
    if (put_list(rebuild, list, origin, error))
        return TRUE;
    meta_overlay_withdraw(rebuild->mender->plan->overlay, path);
    return FALSE;
}

static gboolean gives_total(const Rebuild *rebuild, const GPtrArray *base)
{
    g_autoptr(MetaLedger) ledger = meta_ledger_new(FALSE);
    return meta_ledger_enter(ledger, rebuild->table, base, 1, NULL) && meta_ledger_has_only(ledger, 1) &&
           meta_ledger_enter(ledger, rebuild->table, rebuild->other, 1, NULL) &&
           meta_ledger_has_only(ledger, 1) && ledger->rows == rebuild->snapshot->total_record_count;
}

static gboolean put_base(const Rebuild *rebuild, const GPtrArray *base, const char *origin)
{
    return put_refs(rebuild, base, origin, NULL) || put_merged(rebuild, base, origin, NULL);
}

/* The next snapshot of the branch, or for a tag the next that has not expired. */
static MetaSnapshot *load_later(const Rebuild *rebuild, guint32 root)
{
    const MetaWalk *walk = rebuild->mender->walk;
    for (guint32 at = root;
         at < walk->roots->len && meta_walk_root(walk, at)->branch == meta_walk_root(walk, root)->branch;
         at++)
        if (meta_walk_root(walk, at)->id > rebuild->snapshot->id && !meta_set_has(walk->changelogs, at))
            return meta_mender_load(rebuild->mender, at);
    return NULL;
}

static gboolean rebuild_from_previous(const Rebuild *rebuild)
{
    const char *origin = "follows from the lists of the snapshot before";
    const MetaSnapshot *snapshot = rebuild->snapshot;
    g_autoptr(MetaSnapshot) previous =
        meta_mender_load_id(rebuild->mender, snapshot->branch, snapshot->id - 1);
    g_auto(MetaManifests) before = {0};
    if (previous == NULL || !meta_manifests_load(&before, previous, NULL))
        return FALSE;
    /* The same manifests need no proof, and one of them may be lost too. */
    if (!meta_snapshot_may_replace_base(snapshot))
        return meta_add(previous->total_record_count, snapshot->delta_record_count) ==
                   snapshot->total_record_count &&
               put_base(rebuild, before.refs, origin);
    /*
     * A commit that did replace its base has left files out, which the total shows, or has given out new row
     * ids. Only live files are listed, since an old DELETE would cancel a file that the delta brings back.
     */
    return meta_snapshot_number(previous, "nextRowId", 0) == meta_snapshot_number(snapshot, "nextRowId", 0) &&
           gives_total(rebuild, before.refs) && put_merged(rebuild, before.refs, origin, NULL);
}

static gboolean rebuild_base(const Rebuild *rebuild, const MetaSnapshot *later, const GPtrArray *later_base,
                             GError **error)
{
    const MetaSnapshot *snapshot = rebuild->snapshot;
    int end = later_base == NULL ? -1
              : rebuild->other->len > 0
                  ? meta_refs_find(later_base, ((const MetaManifestRef *)rebuild->other->pdata[0])->name)
              : later->id == snapshot->id + 1 ? (int)later_base->len
                                              : -1;
    g_autoptr(GPtrArray) start = end >= 0 ? meta_refs_slice(later_base, 0, end) : NULL;
    if (start != NULL && gives_total(rebuild, start) &&
        put_base(rebuild, start, "a later base list begins with it"))
        return TRUE;
    if (rebuild_from_previous(rebuild))
        return TRUE;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    if (snapshot->id == 1 && snapshot->total_record_count == snapshot->delta_record_count)
        return put_refs(rebuild, none, "is empty for a first commit", error);

    g_autoptr(GPtrArray) unlisted = meta_unlisted_manifests(rebuild->mender, rebuild->schema, FALSE, error);
    if (unlisted == NULL)
        return FALSE;
    if (unlisted->len == 0 || !gives_total(rebuild, unlisted))
        return meta_unproved(error,
                             "neither its neighbours nor the unlisted manifests give the snapshot's total");
    return put_merged(rebuild, unlisted, "the manifests that no list names give the snapshot's total", error);
}

static gboolean is_wanted_run(const Rebuild *rebuild, const GPtrArray *run, const GPtrArray *next_base)
{
    gint64 rows = 0;
    gint64 count = rebuild->snapshot->delta_record_count;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    if (rebuild->kind == META_CHANGELOG_LIST &&
        !meta_json_as_int(meta_json_get(rebuild->snapshot->json, "changelogRecordCount"), &count))
        return FALSE;
    /* The count comes first, as it needs no reading of the base. */
    meta_refs_fit_onto(rebuild->table, run, none, &rows);
    if (rows != count || !meta_refs_fit_onto(rebuild->table, run, rebuild->other, &rows))
        return FALSE;
    g_autoptr(GPtrArray) files = meta_refs_slice(rebuild->other, 0, rebuild->other->len);
    g_ptr_array_extend(files, (GPtrArray *)run, NULL, NULL);
    return next_base == NULL || meta_refs_have_same_files(rebuild->table, files, next_base);
}

/* A commit's manifests have consecutive names. Just one such run may fit. */
static gboolean rebuild_from_unlisted(const Rebuild *rebuild, const GPtrArray *next_base, GError **error)
{
    g_autoptr(GPtrArray) unlisted = meta_unlisted_manifests(rebuild->mender, rebuild->schema,
                                                            rebuild->kind == META_CHANGELOG_LIST, error);
    g_autoptr(GPtrArray) found = NULL;
    for (guint first = 0; unlisted != NULL && first < unlisted->len; first++)
        for (guint last = first; last < unlisted->len; last++) {
            if (last > first && !meta_name_follows(((const MetaManifestRef *)unlisted->pdata[last - 1])->name,
                                                   ((const MetaManifestRef *)unlisted->pdata[last])->name))
                break;
            g_autoptr(GPtrArray) run = meta_refs_slice(unlisted, first, last + 1);
            if (!is_wanted_run(rebuild, run, next_base))
                continue;
            if (found != NULL)
                return meta_unproved(error, "several of the manifests that no list names would fit it");
            found = g_steal_pointer(&run);
        }
    if (found != NULL)
        return put_refs(rebuild, found, "just one choice among the unlisted manifests gives its record count",
                        error);
    return unlisted != NULL && meta_unproved(error, "none of the manifests that no list names fits it");
}

/* The two lists have one writer, and so one header. */
static gboolean was_empty(const Rebuild *rebuild)
{
    const MetaSnapshot *snapshot = rebuild->snapshot;
    g_autoptr(MetaAvroFile) base =
        meta_manifest_open(rebuild->table, snapshot->lists[META_BASE_LIST].name, NULL);
    return snapshot->delta_record_count == 0 &&
           (g_str_equal(snapshot->commit_kind, "ANALYZE") ||
            (base != NULL && base->first_block == snapshot->lists[META_DELTA_LIST].size));
}

static gboolean rebuild_delta(const Rebuild *rebuild, const GPtrArray *next_base, GError **error)
{
    const GPtrArray *base = rebuild->other;
    g_autoptr(GPtrArray) rest = g_ptr_array_new();

    guint shared = 0;
    while (next_base != NULL && shared < MIN(base->len, next_base->len) &&
           g_str_equal(((const MetaManifestRef *)base->pdata[shared])->name,
                       ((const MetaManifestRef *)next_base->pdata[shared])->name))
        shared++;
    for (guint i = shared; next_base != NULL && shared == base->len && i < next_base->len; i++)
        g_ptr_array_add(rest, next_base->pdata[i]);
    if (next_base != NULL && shared == base->len)
        return put_refs(rebuild, rest, "the next base list ends with it", error);
    return was_empty(rebuild) ? put_refs(rebuild, rest, "that commit changed no data file", error)
                              : rebuild_from_unlisted(rebuild, next_base, error);
}

static gboolean rebuild_for(MetaMender *mender, const MetaFinding *finding, guint32 root, GError **error)
{
    g_autoptr(MetaSnapshot) snapshot = meta_mender_load(mender, root);
    g_autoptr(MetaSchema) schema =
        snapshot != NULL ? meta_schema_for_rebuilding(snapshot->branch, snapshot->schema_id, error) : NULL;
    if (schema == NULL)
        return FALSE;
    MetaListKind kind = META_BASE_LIST;
    while (kind < META_CHANGELOG_LIST &&
           !g_str_equal(snapshot->lists[kind].name, meta_path_name(finding->path)))
        kind++;
    g_autoptr(MetaRecords) other_list =
        kind != META_CHANGELOG_LIST ? meta_snapshot_list(snapshot, META_DELTA_LIST - kind, NULL) : NULL;
    g_autoptr(GPtrArray) other = other_list != NULL ? meta_refs_of(other_list) : g_ptr_array_new();
    const Rebuild rebuild = {mender, finding, snapshot, mender->walk->table, schema, kind, other};
    if (kind == META_CHANGELOG_LIST)
        return rebuild_from_unlisted(&rebuild, NULL, error);
    if (other_list == NULL && kind == META_DELTA_LIST)
        return meta_unproved(error, "the base list of %s is lost too", snapshot->path);

    g_autoptr(MetaSnapshot) later = other_list != NULL ? load_later(&rebuild, root) : NULL;
    g_autoptr(MetaRecords) later_list = later != NULL && !meta_snapshot_may_replace_base(later)
                                            ? meta_snapshot_list(later, META_BASE_LIST, NULL)
                                            : NULL;
    g_autoptr(GPtrArray) later_base = later_list != NULL ? meta_refs_of(later_list) : NULL;
    return kind == META_BASE_LIST
               ? rebuild_base(&rebuild, later, later_base, error)
               : rebuild_delta(&rebuild, later != NULL && later->id == snapshot->id + 1 ? later_base : NULL,
                               error);
}

static gboolean rebuild_list(MetaMender *mender, const MetaFinding *finding,
                             const MetaNamedFile *file G_GNUC_UNUSED, GError **error)
{
    META_SET_FOREACH (root, finding->roots) {
        g_clear_error(error);
        if (rebuild_for(mender, finding, root, error))
            return TRUE;
    }
    return FALSE;
}

gboolean meta_mend_lists(MetaMender *mender, GError **error)
{
    return meta_mender_try_each(mender, META_FILE_LIST, rebuild_list, error);
}
