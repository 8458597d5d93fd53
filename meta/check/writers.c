/*
 * A writer numbers its records on from the highest number in the bucket. The files that it cuts from one
 * buffer share numbers but no keys, so two files that share both had two writers.
 */
#include "meta/check/key-ranges.h"
#include "meta/check/tips.h"

/* Whether a file that no compaction has rewritten shares numbers with one that could have its keys. */
static gboolean is_suspect(const MetaTip *tip, guint first, guint end)
{
    for (guint i = first; i < end; i++) {
        const MetaBucketFile *a = meta_tip_file(tip, i);
        for (guint j = i + 1; j < end && meta_tip_file(tip, j)->min_sequence <= a->max_sequence; j++) {
            const MetaBucketFile *b = meta_tip_file(tip, j);
            if ((a->is_uncompacted || b->is_uncompacted) && (a->level == 0 || a->level != b->level) &&
                !meta_hash_equal(a->identity, b->identity))
                return TRUE;
        }
    }
    return FALSE;
}

/* Under these options, other things than a writer's count order the records or make their numbers. */
static gboolean counts_records(const MetaSchema *schema)
{
    return *meta_schema_option(schema, "sequence.field", "") == '\0' &&
           !meta_schema_flag(schema, "sequence.snapshot-ordering", FALSE) &&
           !meta_schema_overrides_key_order(schema);
}

/* How many more numbers its range has than it has records. */
static MetaInt128 spare_numbers(const MetaDataFile *file)
{
    return (MetaInt128)file->max_sequence - file->min_sequence + 1 - file->row_count;
}

/* `later` starts at no lower number, and within the range of `earlier`. */
static gboolean had_two_writers(const MetaDataFile *earlier, const MetaDataFile *later)
{
    gboolean can_be_compared = earlier->level == 0 || later->level == 0 ||
                               (earlier->from_append && later->from_append && earlier->level != later->level);
    /* pypaimon starts a range at the last number of the file before, and gives some files an empty one. */
    gboolean only_touch = later->min_sequence == earlier->max_sequence && spare_numbers(later) > 0;
    return can_be_compared && !only_touch && spare_numbers(earlier) >= 0 && spare_numbers(later) >= 0 &&
           !g_str_equal(earlier->name, later->name) && meta_files_meet(earlier, later) != META_KEYS_APART &&
           counts_records(earlier->layout->schema) && counts_records(later->layout->schema);
}

static int compare_sequences(gconstpointer left, gconstpointer right, gpointer unused G_GNUC_UNUSED)
{
    const MetaDataFile *a = *(const MetaDataFile *const *)left;
    const MetaDataFile *b = *(const MetaDataFile *const *)right;
    return a->min_sequence != b->min_sequence ? META_ORDER(a->min_sequence, b->min_sequence)
                                              : META_ORDER(a->order, b->order);
}

static void report(const MetaTip *tip, const MetaDataFile *earlier, const MetaDataFile *later)
{
    g_autofree char *path = meta_file_finding_path(later);
    meta_findings_add(
        tip->findings,
        &(MetaSubject){META_WARNING, "same-sequence", path, meta_tip_holders(tip, earlier, later), NULL},
        "it shares the sequence numbers %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
        " and a range of keys with %s, so two writers had the bucket at once, and the later commit need not "
        "win a key; keep to one writer, or set sequence.field",
        later->min_sequence, MIN(earlier->max_sequence, later->max_sequence), earlier->name);
}

/* One pair stands for the bucket. */
static void judge_bucket(const MetaTip *tip, const MetaDataFile *files, guint count)
{
    g_autofree const MetaDataFile **sorted = g_new(const MetaDataFile *, count);
    for (guint i = 0; i < count; i++)
        sorted[i] = &files[i];
    g_qsort_with_data(sorted, (int)count, sizeof(gpointer), compare_sequences, NULL);
    for (guint i = 0; i < count; i++) {
        for (guint j = i + 1; j < count && sorted[j]->min_sequence <= sorted[i]->max_sequence; j++) {
            if (had_two_writers(sorted[i], sorted[j])) {
                report(tip, sorted[i], sorted[j]);
                return;
            }
        }
    }
}

gboolean meta_check_writers(const MetaTip *tip, GError **error)
{
    if (tip->schema->primary_keys->len == 0 || !counts_records(tip->schema))
        return TRUE;
    g_autoptr(MetaReadPlan) plan = NULL;
    if (!meta_tip_plan(tip, is_suspect, &plan, error))
        return FALSE;
    for (guint first = 0, end = 0; plan != NULL && first < plan->files->files->len; first = end) {
        end = meta_files_bucket_end(plan->files->files, first);
        judge_bucket(tip, &g_array_index(plan->files->files, MetaDataFile, first), end - first);
    }
    return TRUE;
}
