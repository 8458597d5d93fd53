/* Primary keys that come twice. Each scope's keys are sorted by fingerprint, and neighbours compared. */
#include "meta/audit/survey.h"
#include "meta/base/parallel.h"
#include "meta/base/sorter.h"
#include "meta/check/data.h"
#include "meta/check/key-ranges.h"
#include "meta/check/key-scopes.h"
#include "meta/rows/rows.h"
#include "meta/types/nested.h"

typedef struct {
    const MetaTip *tip;
    MetaRead read; /* of the primary key */
    const MetaKeyScopes *scopes;
} Search;

typedef struct __attribute__((packed)) {
    MetaHash key;
    guint32 unit;
} Sighting;

/* The keys that two buckets share, or that one has twice. */
typedef struct {
    MetaHash places;
    gint64 count;
    MetaHash example;
    guint32 units[2]; /* that have the example */
} Clash;

typedef struct {
    const Search *search;
    Sighting last;
    gboolean has_last;
    MetaPackedMap clashes;
} Comparison;

static const MetaUnit *unit_at(const Search *search, guint index)
{
    return &g_array_index(search->scopes->units, MetaKeyUnit, index).unit;
}

static gboolean gives_rows(const Search *search, guint index)
{
    return g_array_index(search->scopes->units, MetaKeyUnit, index).gives_rows;
}

static MetaHash hash_key(const MetaRead *read, const MetaValue *key, GString *packed)
{
    g_string_truncate(packed, 0);
    for (guint i = 0; i < read->field_count; i++)
        meta_nested_append(packed, &read->fields[i]->type, &key[i]);
    return meta_hash(meta_slice_of_text(packed));
}

static int compare_sightings(MetaSlice a, MetaSlice b, gpointer unused G_GNUC_UNUSED)
{
    return memcmp(a.data, b.data, sizeof(MetaHash));
}

static gboolean add_keys(const Search *search, guint unit, MetaSorter *sorter, GError **error)
{
    g_autoptr(MetaRows) rows = meta_rows_open(&search->read, unit_at(search, unit), error);
    g_autoptr(GString) packed = g_string_new(NULL);
    MetaLogicalRow row;
    while (rows != NULL && meta_rows_next(rows, &row, error)) {
        if (row.values == NULL)
            return TRUE;
        Sighting sighting = {hash_key(&search->read, row.values, packed), unit};
        if (!meta_sorter_add(sorter, (MetaSlice){(const guint8 *)&sighting, sizeof sighting}, error))
            return FALSE;
    }
    return FALSE;
}

/* NULL if it can no longer be read. */
static char *describe_example(const Search *search, const Clash *clash)
{
    const MetaRead *read = &search->read;
    g_autoptr(MetaRows) rows = meta_rows_open(read, unit_at(search, clash->units[1]), NULL);
    g_autoptr(GString) packed = g_string_new(NULL);
    MetaLogicalRow row;
    while (rows != NULL && meta_rows_next(rows, &row, NULL) && row.values != NULL)
        if (meta_hash_equal(hash_key(read, row.values, packed), clash->example))
            return meta_describe_values(read->fields, row.values, read->field_count);
    return NULL;
}

static gboolean compare_with_last(gpointer user, MetaSlice record, GError **error G_GNUC_UNUSED)
{
    Comparison *comparison = user;
    Sighting last = comparison->last;
    Sighting next;
    memcpy(&next, record.data, sizeof next);
    const Search *search = comparison->search;
    /* Within one unit a key comes twice only from a file that is out of order, and that is reported. */
    if (comparison->has_last && meta_hash_equal(last.key, next.key) && last.unit != next.unit) {
        const MetaUnit *a = unit_at(search, last.unit);
        const MetaUnit *b = unit_at(search, next.unit);
        gboolean are_rows = gives_rows(search, last.unit) && gives_rows(search, next.unit);
        if (!are_rows && meta_units_share_bucket(a, b))
            return TRUE;
        MetaHash places = meta_hash_extend(
            meta_bucket_fingerprint(a->partition->row, a->bucket, 2 * (gint64)b->bucket + are_rows),
            b->partition->row);
        Clash *clash = meta_packed_map_get(&comparison->clashes, places, NULL);
        if (clash->count++ == 0)
            *clash = (Clash){places, 1, next.key, {last.unit, next.unit}};
    }
    comparison->last = next;
    comparison->has_last = TRUE;
    return TRUE;
}

static char *bucket_path(const MetaUnit *unit)
{
    const char *directory = unit->sources->file->directory;
    return g_strndup(directory, strlen(directory) - 1);
}

static MetaRootSet holders_of(const MetaTip *tip, const MetaUnit *unit)
{
    MetaRootSet roots = meta_tip_holders(tip, unit->sources->file, NULL);
    for (guint i = 1; i < unit->source_count; i++)
        roots = meta_set_and(tip->findings->walk->pool, roots,
                             meta_tip_holders(tip, unit->sources[i].file, NULL));
    return roots;
}

static void report(const Search *search, const Clash *clash)
{
    const MetaUnit *a = unit_at(search, clash->units[0]);
    const MetaUnit *b = unit_at(search, clash->units[1]);
    const MetaDataFile *first = a->sources->file;
    const MetaDataFile *second = b->sources->file;
    MetaFindings *findings = search->tip->findings;
    g_autofree char *path = bucket_path(b);
    g_autofree char *other = bucket_path(a);
    g_autofree char *example = describe_example(search, clash);
    g_autofree char *keys =
        g_strdup_printf("%" G_GINT64_FORMAT " key%s%s%s%s", clash->count, clash->count > 1 ? "s" : "",
                        example == NULL    ? ""
                        : clash->count > 1 ? ", such as "
                                           : ", ",
                        example != NULL ? example : "", example != NULL ? "," : "");
    MetaRootSet roots =
        meta_set_and(findings->walk->pool, holders_of(search->tip, a), holders_of(search->tip, b));
    gboolean are_rows = gives_rows(search, clash->units[0]) && gives_rows(search, clash->units[1]);
    meta_findings_block(findings, are_rows ? roots : META_NO_ROOTS);
    if (!are_rows)
        meta_findings_add(
            findings, &(MetaSubject){META_PROBLEM, "duplicate-key", path, roots, NULL},
            "records of %s are both in this bucket and in %s, and a change in one does not reach the other",
            keys, other);
    else if (!meta_units_share_bucket(a, b))
        meta_findings_add(findings, &(MetaSubject){META_PROBLEM, "duplicate-key", path, roots, NULL},
                          "a read returns %s both from this bucket and from %s", keys, other);
    else if (search->read.plan->rules.deletion_vectors && first->level != second->level)
        meta_findings_add(
            findings, &(MetaSubject){META_PROBLEM, META_FOUND_DOUBLED, path, roots, NULL},
            "a read returns %s twice, as from %s and %s: under deletion-vectors.enabled it does "
            "not merge the levels, and no vector deletes the older record; compact the table fully",
            keys, first->name, second->name);
    else
        meta_findings_add(findings, &(MetaSubject){META_PROBLEM, "duplicate-key", path, roots, NULL},
                          "a read returns %s twice from this bucket, as from %s and %s", keys, first->name,
                          second->name);
}

static gboolean has_lost_file(MetaFindings *findings, const MetaUnit *unit)
{
    gboolean is_lost = FALSE;
    for (guint i = 0; !is_lost && i < unit->source_count; i++) {
        g_autofree char *path = meta_file_finding_path(unit->sources[i].file);
        is_lost = meta_findings_contain(findings, path);
    }
    return is_lost;
}

static void note_unsearched(const MetaTip *tip, const GError *reason)
{
    /* What is denied, or outside the table, has a finding of its own. */
    if (reason->code == EACCES)
        return;
    const char *path = meta_walk_root(tip->findings->walk, tip->root)->path;
    g_autofree char *key = g_strconcat("duplicates\n", path, NULL);
    meta_findings_add(tip->findings,
                      &(MetaSubject){META_WARNING, "not-checked", path, meta_set_of(tip->root), key},
                      "not all its rows were searched for a key that comes twice: %s", reason->message);
}

/* Files and vectors have been judged already, so a failure here mostly follows from a finding. */
static gboolean excuse(const MetaTip *tip, const GError *failure, GError **error)
{
    const char *path = meta_error_file(failure);
    if (!meta_walk_keep_going(tip->findings->walk, error))
        return FALSE;
    if (meta_error_is_missing(failure) && path != NULL) {
        g_autofree char *stray = meta_walk_find_stray(tip->findings->walk, path);
        return stray != NULL ||
               meta_findings_absorb(tip->findings, path, "file", failure, meta_set_of(tip->root), error);
    }
    if (failure->code != ENOTSUP && failure->code != EACCES && failure->code != EINVAL &&
        !meta_forgive_loss(failure, error))
        return FALSE;
    note_unsearched(tip, failure);
    return TRUE;
}

static gboolean search_scope(gsize index, gpointer user, GError **error)
{
    const Search *search = user;
    const MetaWalk *walk = search->tip->findings->walk;
    MetaKeyScope scope = g_array_index(search->scopes->scopes, MetaKeyScope, index);
    g_autoptr(MetaSorter) sorter = meta_sorter_new(walk->table->config->cache, compare_sightings, NULL);
    for (guint unit = scope.first; unit < scope.end; unit++) {
        g_autoptr(GError) failure = NULL;
        if (!has_lost_file(search->tip->findings, unit_at(search, unit)) &&
            !add_keys(search, unit, sorter, &failure) && !excuse(search->tip, failure, error))
            return FALSE;
        walk->options.progress->done += unit_at(search, unit)->stored_rows;
    }
    Comparison comparison = {.search = search};
    meta_packed_map_init(&comparison.clashes, sizeof(Clash));
    gboolean ok = meta_sorter_finish(sorter, compare_with_last, &comparison, error);
    for (guint i = 0; ok && i < meta_packed_map_count(&comparison.clashes); i++)
        report(search, meta_packed_map_at(&comparison.clashes, Clash, i));
    meta_packed_map_clear(&comparison.clashes);
    return ok;
}

gboolean meta_check_duplicates(const MetaTip *tip, gboolean keys_are_in_place, GError **error)
{
    g_autoptr(MetaReadPlan) plan = NULL;
    if (tip->schema->primary_keys->len > 0 && !meta_tip_plan(tip, NULL, &plan, error))
        return FALSE;
    if (plan == NULL)
        return TRUE;
    g_auto(MetaKeyScopes) scopes = meta_key_scopes_find(plan, keys_are_in_place && !tip->has_mixed_counts);
    Search search = {tip, meta_read_of(plan, plan->schema->primary_keys, NULL), &scopes};
    g_autoptr(GError) refusal = NULL;
    if (scopes.scopes->len > 0 &&
        !meta_read_plan_check(plan, search.read.fields, search.read.field_count, NULL, &refusal)) {
        note_unsearched(tip, refusal);
        return TRUE;
    }
    meta_progress_begin(tip->findings->walk->options.progress, scopes.record_count, "keys");
    return meta_parallel_for(scopes.scopes->len, meta_core_count(), search_scope, &search, error);
}
