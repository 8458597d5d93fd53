#include "sketch/store/entry.h"

#define KEY "%016" G_GINT64_MODIFIER "x"
#define ID "%" G_GINT64_FORMAT
#define PREFIX "analysis-"
#define SUFFIX ".json"
#define NAME_WORDS 7

static guint64 snapshot_key(const MetaSnapshot *snapshot)
{
    g_autofree char *lists =
        g_strconcat(snapshot->lists[META_BASE_LIST].name, "/", snapshot->lists[META_DELTA_LIST].name, NULL);
    return meta_hash(meta_slice_of_string(lists)).low;
}

char *sketch_entry_name(const SketchEntry *entry)
{
    return g_strdup_printf(PREFIX KEY "-" ID "-" ID "-" KEY "-" ID "-" KEY "-%s" SUFFIX, entry->branch_key,
                           entry->serial, entry->snapshot_id, entry->snapshot_key, entry->schema_id,
                           entry->schema_key, entry->uuid);
}

char *sketch_entry_sidecar_name(const SketchEntry *entry)
{
    return meta_sidecar_name(entry->uuid, 0);
}

/* `rest` follows the prefix. A name is ours if we would write it so. */
static gboolean parse_name(const char *rest, SketchEntry *entry)
{
    g_auto(GStrv) words = g_strsplit(rest, "-", NAME_WORDS);
    if (g_strv_length(words) != NAME_WORDS)
        return FALSE;
    *entry = (SketchEntry){.branch_key = g_ascii_strtoull(words[0], NULL, 16),
                           .serial = g_ascii_strtoll(words[1], NULL, 10),
                           .snapshot_id = g_ascii_strtoll(words[2], NULL, 10),
                           .snapshot_key = g_ascii_strtoull(words[3], NULL, 16),
                           .schema_id = g_ascii_strtoll(words[4], NULL, 10),
                           .schema_key = g_ascii_strtoull(words[5], NULL, 16)};
    g_strlcpy(entry->uuid, words[6], sizeof entry->uuid);
    g_autofree char *name = sketch_entry_name(entry);
    return g_uuid_string_is_valid(entry->uuid) && g_str_equal(name + strlen(PREFIX), rest);
}

static int last_written_first(gconstpointer left, gconstpointer right)
{
    const SketchEntry *a = left;
    const SketchEntry *b = right;
    int order = META_ORDER(b->serial, a->serial);
    order = order != 0 ? order : META_ORDER(b->snapshot_id, a->snapshot_id);
    return order != 0 ? order : strcmp(b->uuid, a->uuid);
}

GArray *sketch_entries_list(const SketchStore *store, GError **error)
{
    g_autoptr(MetaNames) names = sketch_store_names(store, PREFIX, error);
    if (names == NULL)
        return NULL;
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(SketchEntry));
    for (guint i = 0; i < names->names->len; i++) {
        SketchEntry entry;
        if (parse_name(names->names->pdata[i], &entry))
            g_array_append_val(entries, entry);
    }
    g_array_sort(entries, last_written_first);
    return entries;
}

gboolean sketch_entry_write(SketchStore *store, const MetaDraft *draft, GError **error)
{
    g_autoptr(GArray) entries = sketch_entries_list(store, error);
    if (entries == NULL)
        return FALSE;
    SketchEntry entry = {
        .branch_key = sketch_store_branch_key(draft->analyzed->branch->name),
        .serial = entries->len > 0 ? meta_add(g_array_index(entries, SketchEntry, 0).serial, 1) : 1,
        .snapshot_id = draft->analyzed->id,
        .snapshot_key = snapshot_key(draft->analyzed),
        .schema_id = draft->schema->id,
        .schema_key = draft->schema->stored->hash.low};
    g_strlcpy(entry.uuid, draft->uuid, sizeof entry.uuid);
    g_autofree char *name = sketch_entry_name(&entry);
    g_autofree char *sidecar_name = sketch_entry_sidecar_name(&entry);
    g_autoptr(GBytes) statistics = meta_draft_encode_statistics(draft, META_FOR_PEOPLE, sidecar_name);
    g_autoptr(GBytes) sidecar = meta_draft_encode_sidecar(draft, sidecar_name);
    if (!sketch_store_write(store, draft->analyzed, sidecar_name, meta_slice_of_bytes(sidecar), error))
        return FALSE;
    if (sketch_store_write(store, draft->analyzed, name, meta_slice_of_bytes(statistics), error))
        return TRUE;
    /* A write that failed may have taken effect. What cannot be deleted now is left for a sweep. */
    g_autofree char *path = sketch_store_path(store, name);
    g_autofree char *sidecar_path = sketch_store_path(store, sidecar_name);
    if (meta_storage_delete(store->files->storage, path, NULL))
        meta_storage_delete(store->files->storage, sidecar_path, NULL);
    return FALSE;
}

typedef enum { SAME, REPLACED, GONE } Fate;

static gboolean find_fate(MetaBranch *branch, gint64 id, guint64 key, Fate *fate, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSnapshot) present = meta_snapshot_load(branch, id, &failure);
    *fate = present == NULL ? GONE : snapshot_key(present) == key ? SAME : REPLACED;
    return meta_forgive_loss(failure, error);
}

/* What has become of the entry's snapshot and schema, in the history of `snapshot`. */
static gboolean judge(const SketchEntry *entry, const MetaSnapshot *snapshot, Fate *fate, GError **error)
{
    MetaBranch *branch = snapshot->branch;
    *fate = REPLACED;
    if (entry->snapshot_id >= snapshot->id) {
        if (entry->snapshot_id == snapshot->id && entry->snapshot_key == snapshot_key(snapshot))
            *fate = SAME;
    } else {
        /* A changelog can outlive the history that it was made in. */
        Fate twin = SAME;
        if ((snapshot->series != META_SNAPSHOTS &&
             !find_fate(branch, snapshot->id, snapshot_key(snapshot), &twin, error)) ||
            (twin != REPLACED && !find_fate(branch, entry->snapshot_id, entry->snapshot_key, fate, error)))
            return FALSE;
    }
    if (*fate == REPLACED)
        return TRUE;
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSchema) schema = meta_schema_load(branch, entry->schema_id, &failure);
    if (schema == NULL || schema->stored->hash.low != entry->schema_key)
        *fate = REPLACED;
    return meta_forgive_loss(failure, error);
}

/* Another branch's entry counts while this one has its snapshot: a branch from a tag, or a fast-forward. */
gboolean sketch_entries_find(const GArray *entries, const MetaSnapshot *snapshot, const SketchEntry **found,
                             gboolean *has_expired, GError **error)
{
    guint64 own_key = sketch_store_branch_key(snapshot->branch->name);
    const SketchEntry *retained = NULL;
    const SketchEntry *expired = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const SketchEntry *entry = &g_array_index(entries, SketchEntry, i);
        gboolean is_own = entry->branch_key == own_key;
        gboolean would_win =
            retained == NULL || entry->snapshot_id > retained->snapshot_id ||
            (entry->snapshot_id == retained->snapshot_id && is_own && retained->branch_key != own_key);
        Fate fate = REPLACED;
        if (would_win && !judge(entry, snapshot, &fate, error))
            return FALSE;
        if (fate == SAME)
            retained = entry;
        else if (fate == GONE && is_own && expired == NULL)
            expired = entry;
    }
    *found = retained != NULL ? retained : expired;
    *has_expired = retained == NULL && expired != NULL;
    return TRUE;
}

MetaStatistics *sketch_entry_load(const SketchStore *store, const SketchEntry *entry, GError **error)
{
    g_autofree char *name = sketch_entry_name(entry);
    g_autofree char *path = sketch_store_path(store, name);
    return meta_statistics_load_at(store->files, path, error);
}
