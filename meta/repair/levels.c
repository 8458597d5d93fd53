/* Separating files whose keys overlap in one level. */
#include "meta/check/key-ranges.h"
#include "meta/repair/latest.h"
#include "meta/repair/ledger.h"
#include "meta/repair/stored-rows.h"

static int compare_files(gconstpointer left, gconstpointer right, gpointer schema)
{
    const MetaEntry *a = *(const MetaEntry *const *)left;
    const MetaEntry *b = *(const MetaEntry *const *)right;
    return a->level != b->level ? META_ORDER(a->level, b->level)
                                : meta_key_rows_compare(schema, a->min_key, b->min_key);
}

/* The levels below go to level 0 too, so that no newer record is left above an older one. */
static gboolean separate(MetaLatest *latest, MetaLatestBucket *bucket, GError **error)
{
    g_autoptr(GPtrArray) files = meta_refs_slice(bucket->live, 0, bucket->live->len);
    const MetaEntry *clash = NULL;
    g_ptr_array_sort_with_data(files, compare_files, latest->schema);
    for (guint i = 1; i < files->len; i++) {
        const MetaEntry *before = files->pdata[i - 1];
        const MetaEntry *entry = files->pdata[i];
        if (entry->level > 0 && entry->level == before->level &&
            meta_key_rows_compare(latest->schema, before->max_key, entry->min_key) >= 0)
            clash = entry;
    }
    g_autofree char *path =
        clash != NULL ? meta_entry_path(latest->branch, latest->schema, clash, error) : NULL;
    if (path == NULL)
        return clash == NULL;
    gint64 level = clash->level;
    gboolean is_exact = meta_latest_ignores_levels(latest) && !latest->rules.has_field_rules;
    MetaStep *step = meta_plan_step(latest->plan, "commit-consistent", path,
                                    "its keys overlap another file's at level " ID
                                    "; the bucket's files up to that level go to level 0%s",
                                    level,
                                    is_exact ? ", where they are merged"
                                    : latest->rules.skips_level_0
                                        ? ", where batch reads miss them until the next compaction"
                                        : ", and a record that is in both files is aggregated twice");
    if (!is_exact)
        meta_loss_add_partition(meta_step_lose(step, META_ABSENT), latest->schema, bucket->id.partition);
    for (guint i = 0; i < files->len; i++)
        if (((const MetaEntry *)files->pdata[i])->level <= level)
            meta_latest_move(latest, bucket, files->pdata[i], 0);
    return TRUE;
}

gboolean meta_latest_separate_levels(MetaLatest *latest, GError **error)
{
    gboolean is_sorted =
        latest->schema->primary_keys->len > 0 && !meta_schema_overrides_key_order(latest->schema);
    for (guint i = 0; is_sorted && i < latest->buckets->len; i++)
        if (!separate(latest, latest->buckets->pdata[i], error))
            return FALSE;
    return TRUE;
}
