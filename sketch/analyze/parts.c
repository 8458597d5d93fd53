#include "sketch/analyze/parts.h"

#include "meta/base/name.h"
#include "meta/statistics/blob.h"
#include "sketch/analyze/reuse.h"
#include "sketch/analyze/scan.h"

/* How many missing shards an error lists. */
#define MAX_LISTED 10

typedef struct {
    gint64 snapshot_id;
    SketchShard shard;
} PartName;

static char *name_prefix(const MetaBranch *branch)
{
    return g_strdup_printf(META_PART_PREFIX "%016" G_GINT64_MODIFIER "x-",
                           sketch_store_branch_key(branch->name));
}

static char *part_name(const MetaBranch *branch, gint64 snapshot_id, SketchShard shard)
{
    g_autofree char *prefix = name_prefix(branch);
    return g_strdup_printf("%s%" G_GINT64_FORMAT "-%u-of-%u", prefix, snapshot_id, shard.number, shard.count);
}

/* `rest` follows the prefix. */
static gboolean parse_name(const char *rest, PartName *name)
{
    g_auto(GStrv) words = g_strsplit(rest, "-", -1);
    gint64 number = 0;
    gint64 count = 0;
    if (g_strv_length(words) != 4 || !meta_name_parse_id(words[0], "", &name->snapshot_id) ||
        !meta_name_parse_id(words[1], "", &number) || !g_str_equal(words[2], "of") ||
        !meta_name_parse_id(words[3], "", &count))
        return FALSE;
    name->shard = (SketchShard){(guint)number, (guint)count};
    return number >= 1 && number <= count && count <= SKETCH_MAX_SHARDS;
}

char *sketch_part_write(SketchStore *store, const SketchAnalysis *analysis, SketchShard shard, GError **error)
{
    const MetaSnapshot *snapshot = analysis->snapshot;
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(SketchStoredColumn));
    for (guint i = 0; i < sketch_analysis_fields(analysis)->len; i++) {
        const MetaField *field = sketch_analysis_fields(analysis)->pdata[i];
        SketchStoredColumn column = {.field_id = field->id, .fingerprint = analysis->fingerprints[i]};
        if (analysis->wanted[i])
            g_array_append_val(columns, column);
    }
    g_autoptr(GBytes) state = sketch_state_encode(analysis, columns);
    g_autofree char *name = part_name(snapshot->branch, snapshot->id, shard);
    return sketch_store_write(store, snapshot, name, meta_slice_of_bytes(state), error)
               ? sketch_store_shown_path(store, name)
               : NULL;
}

static int compare_names(gconstpointer left, gconstpointer right)
{
    const PartName *a = left;
    const PartName *b = right;
    int order = META_ORDER(a->snapshot_id, b->snapshot_id);
    order = order != 0 ? order : META_ORDER(a->shard.count, b->shard.count);
    return order != 0 ? order : META_ORDER(a->shard.number, b->shard.number);
}

static void add_names(GArray *found, const MetaNames *names, const MetaNames *except, gint64 snapshot_id)
{
    for (guint i = 0; i < names->names->len; i++) {
        const char *rest = names->names->pdata[i];
        PartName name;
        if (parse_name(rest, &name) && (snapshot_id == META_ABSENT || name.snapshot_id == snapshot_id) &&
            (except == NULL || !meta_names_contain(except, rest)))
            g_array_append_val(found, name);
    }
}

/* Sorted PartName. Those with version 1 of the state are in statistics/. */
static GArray *list_parts(const SketchStore *store, MetaBranch *branch, gint64 snapshot_id, GError **error)
{
    g_autofree char *prefix = name_prefix(branch);
    g_autoptr(MetaNames) stored = sketch_store_names(store, prefix, error);
    g_autoptr(MetaNames) version_1 =
        stored != NULL ? meta_table_names(branch->table, META_STATISTICS_DIRECTORY, prefix, error) : NULL;
    if (version_1 == NULL)
        return NULL;
    GArray *found = g_array_new(FALSE, FALSE, sizeof(PartName));
    add_names(found, stored, NULL, snapshot_id);
    add_names(found, version_1, stored, snapshot_id);
    g_array_sort(found, compare_names);
    return found;
}

/* `present` are parts of one division. */
static void describe_missing(GString *out, const PartName *present, guint present_count)
{
    guint count = present->shard.count;
    guint listed = 0;
    g_string_append(out, out->len > 0 ? "; or " : "");
    for (guint number = 1, next = 0; number <= count && listed < MAX_LISTED; number++) {
        if (next < present_count && present[next].shard.number == number)
            next++;
        else
            g_string_append_printf(out, "%s%u/%u", listed++ > 0 ? ", " : "", number, count);
    }
    if (count - present_count > listed)
        g_string_append_printf(out, " and %u more", count - present_count - listed);
}

gboolean sketch_parts_find(SketchParts *parts, const SketchStore *store, MetaBranch *branch,
                           gint64 snapshot_id, GError **error)
{
    g_autoptr(GArray) found = list_parts(store, branch, snapshot_id, error);
    if (found == NULL)
        return FALSE;
    if (found->len == 0)
        return meta_fail(error, ENODATA,
                         "there are no parts to merge: run analyze --snapshot ID --shard I/N first");
    const PartName *names = (const PartName *)(void *)found->data;
    if (names[0].snapshot_id != names[found->len - 1].snapshot_id)
        return meta_fail(error, EINVAL,
                         "there are parts of snapshots %" G_GINT64_FORMAT " and %" G_GINT64_FORMAT
                         ": choose one with --snapshot",
                         names[0].snapshot_id, names[found->len - 1].snapshot_id);

    /* An abandoned attempt may have left parts of another division. */
    g_autoptr(GString) missing = g_string_new(NULL);
    for (guint first = 0, end = 0; first < found->len; first = end) {
        while (end < found->len && names[end].shard.count == names[first].shard.count)
            end++;
        *parts = (SketchParts){branch, store, names[first].snapshot_id, names[first].shard.count};
        if (end - first == parts->count)
            return TRUE;
        describe_missing(missing, &names[first], end - first);
    }
    return meta_fail(error, ENODATA, "snapshot %" G_GINT64_FORMAT " lacks the parts of shards %s",
                     names[0].snapshot_id, missing->str);
}

/* The first part chooses the columns, and the others must agree. */
static gboolean check_columns(const SketchState *state, SketchAnalysis *analysis, gboolean is_first,
                              GError **error)
{
    for (guint i = 0; i < sketch_analysis_fields(analysis)->len; i++) {
        const MetaField *field = sketch_analysis_fields(analysis)->pdata[i];
        gboolean has = sketch_state_find_column(state, field->id) != NULL;
        if (is_first)
            analysis->wanted[i] = has;
        else if (analysis->wanted[i] != has)
            return meta_fail(error, EINVAL, "only some shards analyzed column \"%s\"", field->name);
    }
    return TRUE;
}

static gboolean merge_part(MetaFile *file, SketchAnalysis *analysis, gboolean is_first, GError **error)
{
    g_autoptr(SketchState) state = sketch_state_read(file, SKETCH_STATE_WHOLE, error);
    if (state == NULL || !sketch_state_check_sketches(state, error))
        return FALSE;
    if (!meta_hash_equal(state->snapshot, sketch_snapshot_identity(analysis->snapshot)))
        return meta_fail(error, ESTALE, "it is of a snapshot %" G_GINT64_FORMAT " that has been rolled back",
                         analysis->snapshot->id);
    if (state->schema_id != analysis->plan->schema->id)
        return meta_fail(error, ESTALE,
                         "it is of schema %" G_GINT64_FORMAT ", and the latest is %" G_GINT64_FORMAT,
                         state->schema_id, analysis->plan->schema->id);
    if (!check_columns(state, analysis, is_first, error))
        return FALSE;
    sketch_analysis_reuse(analysis, state, SKETCH_REUSE_WANTED | SKETCH_REUSE_BY_SEQUENCE);
    return TRUE;
}

static MetaFile *open_part(const SketchParts *parts, guint number, GError **error)
{
    g_autofree char *name = part_name(parts->branch, parts->snapshot_id, (SketchShard){number, parts->count});
    g_autofree char *path = sketch_store_path(parts->store, name);
    g_autofree char *version_1_path = meta_statistics_path(name);
    g_autoptr(GError) failure = NULL;
    MetaFile *file =
        parts->store->files != NULL ? meta_storage_open(parts->store->files->storage, path, &failure) : NULL;
    return file == NULL && meta_forgive_missing(failure, error)
               ? meta_storage_open(parts->branch->table->storage, version_1_path, error)
               : file;
}

gboolean sketch_parts_merge(const SketchParts *parts, SketchAnalysis *analysis, GError **error)
{
    for (guint number = 1; number <= parts->count; number++) {
        g_autoptr(MetaFile) file = meta_keep_going(error) ? open_part(parts, number, error) : NULL;
        if (file == NULL)
            return FALSE;
        if (!merge_part(file, analysis, number == 1, error))
            return meta_blame(error, file->path);
    }
    return !sketch_analysis_needs_scan(analysis) ||
           meta_fail(error, ESTALE,
                     "the parts leave rows out: run every shard with this version of paimonfs");
}

void sketch_parts_delete(const SketchParts *parts)
{
    MetaTable *table = parts->branch->table;
    for (guint number = 1; number <= parts->count; number++) {
        g_autofree char *name =
            part_name(parts->branch, parts->snapshot_id, (SketchShard){number, parts->count});
        g_autofree char *path = sketch_store_path(parts->store, name);
        g_autofree char *version_1_path = meta_statistics_path(name);
        meta_storage_delete(parts->store->files->storage, path, NULL);
        if (!table->config->read_only)
            meta_storage_delete(table->storage, version_1_path, NULL);
    }
}
