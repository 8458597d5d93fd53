/*
 * A lost manifest added the files that later ones delete and no other adds, and perhaps some that no entry
 * names. It can have deleted, or moved up, files that seem to be live. Its row in the list gives the counts
 * of its entries and the range of their partitions, buckets and levels, and the snapshot's total gives their
 * rows. The result is taken only if no other would give the same figures.
 */
#include "meta/repair/deduce.h"

#include "meta/audit/blob-refs.h"
#include "meta/base/name.h"
#include "meta/manifest/summary.h"
#include "meta/repair/ledger.h"
#include "meta/repair/vectors.h"
#include "meta/rows/rules.h"

typedef struct {
    MetaMender *mender;
    MetaBranch *branch;
    MetaSchema *schema;
    MetaManifestRef ref;   /* the whole row, with the levels that the kind of commit implies */
    const MetaRoot *owner; /* the snapshot that has it in its delta list, or NULL */
    gboolean has_keys;
    MetaLedger *before; /* the manifests that come before it */
    GPtrArray *entries; /* the result */
    GPtrArray *described;
    GArray *suspects;
} Deduction;

static gboolean owner_is(const Deduction *deduction, const char *kind)
{
    return deduction->owner != NULL && g_str_equal(deduction->owner->commit_kind, kind);
}

static gboolean share_bucket(const MetaEntry *a, const MetaEntry *b)
{
    return meta_bucket_equal(meta_bucket_of(a), meta_bucket_of(b));
}

static gboolean is_in_range(gconstpointer user, const MetaEntry *entry)
{
    const Deduction *deduction = user;
    MetaManifestRef any_level = deduction->ref;
    any_level.min_level = META_ABSENT;
    return meta_ref_admits(&any_level, deduction->schema, entry);
}

/* The sequence numbers of the files that the entry's bucket had before. FALSE if it had none. */
static gboolean find_sequences(const Deduction *deduction, const MetaEntry *entry, gint64 *max,
                               gint64 *total_buckets)
{
    gboolean found = FALSE;
    for (guint i = 0; i < meta_ledger_size(deduction->before); i++) {
        const MetaLedgerLine *line = meta_ledger_line(deduction->before, i);
        if (line->count <= 0 || !share_bucket(line->entry, entry))
            continue;
        *max = found ? MAX(*max, line->entry->max_sequence) : line->entry->max_sequence;
        *total_buckets = line->entry->total_buckets;
        found = TRUE;
    }
    return found;
}

/* A write numbers its records after those that are there, and a compaction keeps their numbers. */
static gboolean continues_bucket(const Deduction *deduction, MetaEntry *entry)
{
    gint64 max = -1;
    entry->total_buckets = g_ascii_strtoll(meta_schema_option(deduction->schema, "bucket", "-1"), NULL, 10);
    gint64 total_before = entry->total_buckets;
    gboolean had_files = find_sequences(deduction, entry, &max, &total_before);
    if (deduction->ref.total_buckets != META_ABSENT || !owner_is(deduction, "OVERWRITE"))
        entry->total_buckets =
            deduction->ref.total_buckets != META_ABSENT ? deduction->ref.total_buckets : total_before;
    entry->file_source = owner_is(deduction, "COMPACT") ? META_SOURCE_COMPACT : META_SOURCE_APPEND;
    if (!deduction->has_keys) {
        entry->min_sequence = owner_is(deduction, "COMPACT") ? MAX(max + 1 - entry->row_count, 0) : max + 1;
        entry->max_sequence = entry->min_sequence + entry->row_count - 1;
        return had_files || !owner_is(deduction, "COMPACT");
    }
    return owner_is(deduction, "APPEND") ? entry->min_sequence > max
                                         : !owner_is(deduction, "COMPACT") || entry->max_sequence <= max;
}

static gboolean suspect_unheld(Deduction *deduction, GError **error)
{
    const GPtrArray *unheld = meta_mender_unheld(deduction->mender, error);
    g_autoptr(GHashTable) known = g_hash_table_new(meta_slice_key_hash, meta_slice_key_equal);
    for (guint i = 0; i < deduction->entries->len; i++)
        g_hash_table_add(known, &((MetaEntry *)deduction->entries->pdata[i])->file_name);
    for (guint i = 0; i < meta_ledger_size(deduction->before); i++)
        g_hash_table_add(known, &meta_ledger_line(deduction->before, i)->entry->file_name);
    for (guint i = 0; unheld != NULL && i < unheld->len; i++) {
        const MetaDirEntry *file = unheld->pdata[i];
        MetaSlice name = meta_slice_of_string(meta_path_name(file->name));
        if (g_str_has_suffix(file->name, META_BLOB_REFS_SUFFIX))
            return meta_unproved(error, "its files may have had extra files that name blobs");
        if (!meta_path_is_data_file(deduction->schema, file->name) || g_hash_table_contains(known, &name))
            continue;
        MetaEntry *entry = meta_describe_data_file(deduction->branch, deduction->ref.schema_id, file, NULL);
        if (entry == NULL)
            continue;
        g_ptr_array_add(deduction->described, entry);
        if (is_in_range(deduction, entry) && continues_bucket(deduction, entry))
            g_array_append_vals(deduction->suspects, &(MetaSuspect){entry, file->name, META_FATE_ADDED, 0},
                                1);
    }
    return unheld != NULL;
}

/* Sorts the other manifests' files into those that it must have added, and those that it can have deleted. */
static void suspect_known(Deduction *deduction, const MetaLedger *all, MetaQuota *quota)
{
    g_autoptr(GHashTable) added = g_hash_table_new(meta_slice_key_hash, meta_slice_key_equal);
    for (guint i = 0; i < meta_ledger_size(all); i++) {
        const MetaLedgerLine *line = meta_ledger_line(all, i);
        if (line->count >= 0)
            continue;
        MetaEntry *entry = meta_entry_copy(line->entry);
        entry->kind = META_ADD;
        g_ptr_array_add(deduction->entries, entry);
        g_hash_table_add(added, &entry->file_name);
        quota->added--;
        quota->rows = meta_subtract(quota->rows, entry->row_count);
    }
    for (guint i = 0; quota->deleted > 0 && i < meta_ledger_size(deduction->before); i++) {
        const MetaLedgerLine *line = meta_ledger_line(deduction->before, i);
        const MetaLedgerLine *now = meta_packed_map_find(&all->lines, line->identity);
        if (line->count <= 0 || now->count <= 0 ||
            !meta_ref_admits(&deduction->ref, deduction->schema, line->entry))
            continue;
        MetaFate possible = META_FATE_DELETED;
        if (!g_hash_table_contains(added, &line->entry->file_name))
            possible |= META_FATE_UNTOUCHED |
                        (owner_is(deduction, "COMPACT") && line->entry->level < deduction->ref.max_level
                             ? META_FATE_MOVED
                             : 0);
        g_array_append_vals(deduction->suspects, &(MetaSuspect){line->entry, NULL, possible, 0}, 1);
    }
}

/*
 * Data files that no entry names are taken to be the lost manifest's, unless the counts rule that out, or
 * other metadata is lost too and may have named them.
 */
static gboolean solve(Deduction *deduction, MetaQuota quota, GError **error)
{
    MetaSolutions solutions = deduction->mender->walk->faults->len == 1
                                  ? meta_solve_fates(deduction->suspects, quota)
                                  : META_NO_SOLUTION;
    if (solutions == META_NO_SOLUTION) {
        for (guint i = 0; i < deduction->suspects->len; i++)
            if (g_array_index(deduction->suspects, MetaSuspect, i).path != NULL)
                g_array_index(deduction->suspects, MetaSuspect, i).possible |= META_FATE_UNTOUCHED;
        solutions = meta_solve_fates(deduction->suspects, quota);
    }
    return solutions == META_ONE_SOLUTION ||
           meta_unproved(error, "%s choice of data files gives its counts",
                         solutions == META_NO_SOLUTION ? "no" : "more than one");
}

/* A compaction writes to the highest level that it touches, but that can differ from bucket to bucket. */
static gboolean choose_level(const Deduction *deduction, gint64 *level, GError **error)
{
    const MetaManifestRef *ref = &deduction->ref;
    const MetaEntry *sample = deduction->entries->len > 0 ? deduction->entries->pdata[0] : NULL;
    gboolean has_one_bucket = TRUE;
    gboolean spares_none = TRUE;
    gboolean needs_level = FALSE;
    for (guint i = 0; i < deduction->suspects->len; i++) {
        const MetaSuspect *suspect = &g_array_index(deduction->suspects, MetaSuspect, i);
        spares_none &= suspect->path != NULL || suspect->fate != META_FATE_UNTOUCHED;
        needs_level |= (suspect->fate & (META_FATE_ADDED | META_FATE_MOVED)) != 0;
        if (suspect->fate == META_FATE_UNTOUCHED)
            continue;
        sample = sample != NULL ? sample : suspect->entry;
        has_one_bucket &= share_bucket(sample, suspect->entry);
    }
    MetaReadRules rules;
    meta_read_rules_init(&rules, deduction->schema);
    gboolean ignores_levels = rules.engine == META_DEDUPLICATE && !rules.skips_level_0 && !rules.looks_up;
    meta_read_rules_clear(&rules);
    *level = ref->max_level;
    if (!needs_level || (ref->max_level != META_ABSENT &&
                         (ref->min_level == ref->max_level ||
                          (owner_is(deduction, "COMPACT") && (has_one_bucket || spares_none)))))
        return TRUE;
    *level = 0;
    return (ref->min_level == 0 && deduction->owner == NULL && ref->deleted == 0 &&
            (ignores_levels || !deduction->has_keys)) ||
           (ref->min_level <= 0 && (owner_is(deduction, "OVERWRITE") || owner_is(deduction, "APPEND"))) ||
           meta_unproved(error, "nothing shows the levels of its files");
}

/* Fills in a described file's row ids. Fails where only the lost entry knew something that reads need. */
static gboolean complete_new_file(const Deduction *deduction, MetaEntry *entry, GError **error)
{
    const MetaManifestRef *ref = &deduction->ref;
    const MetaSchema *schema = deduction->schema;
    if (meta_schema_overrides_key_order(schema) ||
        meta_schema_flag(schema, "sequence.snapshot-ordering", FALSE))
        return meta_unproved(error, "the files do not show their order");
    /* A merged manifest has files of several schemas, which can have the same names for other columns. */
    for (gint64 id = 0; deduction->owner == NULL && id < ref->schema_id; id++) {
        g_autoptr(MetaSchema) older = meta_schema_load(deduction->branch, id, error);
        if (older == NULL)
            return FALSE;
        gboolean same_names = older->fields->len == schema->fields->len;
        gboolean same_fields = TRUE;
        for (guint i = 0; same_names && i < schema->fields->len; i++) {
            const MetaField *a = older->fields->pdata[i];
            const MetaField *b = schema->fields->pdata[i];
            same_names = g_str_equal(a->name, b->name);
            same_fields &=
                a->id == b->id && meta_type_is_scalar(&a->type) && g_str_equal(a->type_name, b->type_name);
        }
        if (same_names && !same_fields)
            return meta_unproved(error, "nothing shows whether its files are of schema " ID " or " ID, id,
                                 ref->schema_id);
    }
    if (meta_schema_flag(schema, "data-evolution.nested-field.enabled", FALSE))
        return meta_unproved(error, "nothing shows which members of a column its files have");
    if (!meta_schema_flag(schema, "row-tracking.enabled", FALSE))
        return TRUE;
    entry->first_row_id = ref->min_row_id;
    entry->min_sequence = entry->max_sequence = deduction->owner != NULL ? deduction->owner->id : 0;
    return (owner_is(deduction, "APPEND") && ref->added == 1 && ref->deleted == 0 &&
            ref->min_row_id != META_ABSENT &&
            meta_add(ref->min_row_id, entry->row_count - 1) == ref->max_row_id) ||
           meta_unproved(error, "nothing shows the row ids of its files");
}

static void add_result(Deduction *deduction, const MetaEntry *entry, MetaEntryKind kind, gint64 level)
{
    MetaEntry *copy = meta_entry_copy(entry);
    copy->kind = kind;
    copy->level = level;
    g_ptr_array_add(deduction->entries, copy);
}

/* An append table's files store no sequence numbers, which only keep the files of a bucket in order. */
static void number_after_last(const Deduction *deduction, MetaEntry *entry)
{
    const GPtrArray *entries = deduction->entries;
    const MetaEntry *last = entries->len > 0 ? entries->pdata[entries->len - 1] : NULL;
    if (last == NULL || last->kind != META_ADD || !share_bucket(last, entry))
        return;
    entry->min_sequence = meta_add(last->max_sequence, 1);
    entry->max_sequence = meta_add(last->max_sequence, entry->row_count);
}

static gboolean conclude(Deduction *deduction, GError **error)
{
    gint64 level = 0;
    if (!choose_level(deduction, &level, error))
        return FALSE;
    for (guint i = 0; i < deduction->suspects->len; i++) {
        const MetaSuspect *suspect = &g_array_index(deduction->suspects, MetaSuspect, i);
        if (suspect->fate == META_FATE_ADDED && !deduction->has_keys)
            number_after_last(deduction, suspect->entry);
        if (suspect->fate == META_FATE_ADDED && !complete_new_file(deduction, suspect->entry, error))
            return FALSE;
        if (suspect->fate & (META_FATE_DELETED | META_FATE_MOVED))
            add_result(deduction, suspect->entry, META_DELETE, suspect->entry->level);
        if (suspect->fate & (META_FATE_ADDED | META_FATE_MOVED))
            add_result(deduction, suspect->entry, META_ADD, level);
    }
    for (guint i = 0; i < deduction->suspects->len; i++) {
        const MetaSuspect *suspect = &g_array_index(deduction->suspects, MetaSuspect, i);
        if (suspect->fate == META_FATE_ADDED)
            meta_mender_adopt(deduction->mender, suspect->path);
    }
    return TRUE;
}

GPtrArray *meta_deduce_entries(MetaMender *mender, const MetaWalkManifest *manifest, MetaRootSet holders,
                               GError **error)
{
    const MetaWalk *walk = mender->walk;
    guint32 owner = meta_set_next(meta_set_and(walk->pool, manifest->delta.set, holders), 0);
    MetaBranch *branch = meta_walk_root(walk, meta_set_next(holders, 0))->branch;
    MetaRootSet own = meta_set_and(walk->pool, holders, meta_walk_find_branch(walk, branch->name)->roots);
    g_autoptr(MetaSnapshot) last = meta_mender_load(mender, meta_set_last(own));
    g_auto(MetaManifests) files = {0};
    int place = last != NULL && meta_manifests_load(&files, last, error)
                    ? meta_refs_find(files.refs, manifest->ref.name)
                    : -1;
    g_autoptr(MetaSchema) schema =
        place >= 0 ? meta_schema_load(branch, manifest->ref.schema_id, error) : NULL;
    if (schema == NULL)
        return NULL;
    g_autoptr(MetaLedger) before = meta_ledger_new(TRUE);
    g_autoptr(MetaLedger) all = meta_ledger_new(TRUE);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) described = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(MetaSuspect));
    Deduction deduction = {mender,
                           branch,
                           schema,
                           *(MetaManifestRef *)g_ptr_array_remove_index(files.refs, place),
                           owner != META_NO_ROOT ? meta_walk_root(walk, owner) : NULL,
                           schema->primary_keys->len > 0,
                           before,
                           entries,
                           described,
                           suspects};
    if (deduction.ref.max_level == META_ABSENT && !deduction.has_keys)
        deduction.ref.min_level = deduction.ref.max_level = 0;
    before->admits = all->admits = is_in_range;
    before->user = all->user = &deduction;
    g_autoptr(GPtrArray) earlier = meta_refs_slice(files.refs, 0, place);
    if (!meta_ledger_enter(before, walk->table, earlier, 1, error) ||
        !meta_ledger_enter(all, walk->table, files.refs, 1, error))
        return NULL;
    MetaQuota quota = {deduction.ref.added, deduction.ref.deleted,
                       meta_subtract(last->total_record_count, all->rows)};
    suspect_known(&deduction, all, &quota);
    return (quota.added == 0 || suspect_unheld(&deduction, error)) && solve(&deduction, quota, error) &&
                   conclude(&deduction, error)
               ? g_steal_pointer(&entries)
               : NULL;
}
