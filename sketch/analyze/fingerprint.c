/* Fingerprints are stored in sidecars. Any change to them here makes every table be read once more. */
#include "sketch/analyze/fingerprint.h"

#include "meta/rows/engines/fold.h"
#include "meta/rows/merge/order.h"

#define BUCKET_BITS 16

/* Of the merge engine's options that `read_options` leaves out; zero if there are none. */
typedef struct {
    MetaHash rows;
    MetaHash *columns; /* by field position */
} Folding;

struct SketchFingerprinter {
    const MetaSchema *schema;
    const MetaReadPlan *other; /* the plan of the other branch, or NULL */
    gint64 snapshot_id;
    gboolean *retyped; /* by field position: some schema has had another type for it */
    Folding folding;
    Folding other_folding;
};

/* The same on any processor, which meta_hash_extend() is not. */
static MetaHash mix(MetaHash hash, gint64 number)
{
    const guint64 words[] = {GUINT64_TO_LE(hash.low), GUINT64_TO_LE(hash.high),
                             GUINT64_TO_LE((guint64)number)};
    return meta_hash((MetaSlice){(const guint8 *)words, sizeof words});
}

static MetaHash mix_hash(MetaHash hash, MetaHash other)
{
    return mix(mix(hash, (gint64)other.low), (gint64)other.high);
}

static MetaHash mix_text(MetaHash hash, const char *text)
{
    return mix_hash(hash, meta_hash(meta_slice_of_string(text != NULL ? text : "")));
}

/* Sums make a fingerprint independent of order. */
static void add(MetaHash *sum, MetaHash term)
{
    sum->low += term.low;
    sum->high += term.high;
}

static MetaHash mix_deletions(MetaHash hash, const MetaDeletionRef *deletions)
{
    return mix(mix_text(mix_text(hash, deletions->path), deletions->external_path), deletions->offset);
}

static MetaHash mix_file(MetaHash hash, const MetaDataFile *file)
{
    hash = mix_text(mix_text(hash, file->name), file->external_path);
    return mix(mix(mix(hash, file->file_size), file->row_count), file->layout->schema->id);
}

static MetaHash mix_field(MetaHash hash, const MetaField *field)
{
    return mix_text(mix(hash, field->id), field->type_name);
}

static MetaHash hash_place(const MetaUnit *unit)
{
    return mix(meta_hash(unit->partition->row), unit->bucket);
}

static MetaHash hash_sources(const MetaUnit *unit)
{
    MetaHash hash = mix(hash_place(unit), unit->kind);
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++) {
        hash = mix_file(hash, source->file);
        if (source->deletions != NULL)
            hash = mix_deletions(hash, source->deletions);
        if (unit->kind == META_UNIT_MERGE)
            hash = mix(mix(hash, source->file->min_sequence), source->file->from_append);
        if (unit->kind == META_UNIT_MERGE && source->depth > 0)
            hash = mix(hash, source->depth);
    }
    return hash;
}

/* The end less the start, so that adjacent ranges add up to the range that compaction makes of them. */
static MetaHash hash_row_ids(MetaHash kind, const MetaRowRange *range)
{
    MetaHash start = mix(kind, range->first_row_id);
    MetaHash end = mix(kind, meta_add(range->last_row_id, 1));
    return (MetaHash){end.low - start.low, end.high - start.high};
}

static MetaHash hash_rows(const MetaUnit *unit)
{
    if (unit->plan->is_borrowed)
        return mix_text(hash_sources(unit), unit->plan->read_options);
    if (unit->kind != META_UNIT_ROW_RANGE)
        return hash_sources(unit);
    MetaHash place = hash_place(unit);
    MetaHash sum = hash_row_ids(place, unit->range);
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++)
        if (source->deletions != NULL)
            add(&sum, mix_deletions(mix(place, source->file->first_row_id), source->deletions));
    return sum;
}

/* Whether a rewrite of the file that leaves the column's sequence number surely leaves its values too. */
static gboolean sequence_vouches(const SketchFingerprinter *fingerprinter, const MetaWatermark *mark,
                                 gint64 sequence, MetaSlice format)
{
    /* A rewrite casts values to the type of its day, and shifts ORC timestamps by the zone of its machine. */
    if (fingerprinter->retyped[mark->field->position] ||
        (meta_value_form(&mark->field->type) == META_FORM_TIMESTAMPS &&
         meta_slice_equal(format, meta_slice_of_string("orc"))))
        return FALSE;
    return sequence == mark->sequence && sequence > 0 && sequence <= fingerprinter->snapshot_id;
}

/* Adds the columns whose values the range takes from `file`. */
static void add_held_columns(const SketchFingerprinter *fingerprinter, const MetaUnit *unit,
                             const MetaDataFile *file, const GArray *marks, SketchFingerprint *columns)
{
    /* Formats do not all give back the same values: ORC trims CHAR. */
    MetaSlice format = meta_file_name_format(meta_slice_of_string(file->name));
    MetaHash by_rows = hash_row_ids(mix_hash(hash_place(unit), meta_hash(format)), unit->range);
    MetaHash by_file = mix(mix_file(hash_place(unit), file), file->first_row_id);
    for (guint i = 0; i < file->layout->columns->len; i++) {
        const MetaField *field = g_array_index(file->layout->columns, MetaColumn, i).current;
        const MetaWatermark *mark =
            field != NULL ? &g_array_index(marks, MetaWatermark, field->position) : NULL;
        if (mark == NULL || mark->holder != file)
            continue;
        SketchFingerprint *column = &columns[field->position];
        gint64 sequence = meta_data_file_sequence(file, i);
        add(&column->content, sequence_vouches(fingerprinter, mark, sequence, format) ? by_rows : by_file);
        add(&column->files, by_file);
        /* A number from no snapshot of this table would hide the writes that follow. */
        if (mark->sequence <= fingerprinter->snapshot_id)
            column->sequence = MAX(column->sequence, mark->sequence);
    }
}

/* Takes `description`, which may be NULL. */
static void add_description(MetaHash *sum, char *description)
{
    if (description != NULL)
        add(sum, mix_text((MetaHash){0}, description));
    g_free(description);
}

static Folding hash_folding(const MetaReadPlan *plan)
{
    const GPtrArray *fields = plan->schema->fields;
    Folding folding = {.columns = g_new0(MetaHash, fields->len)};
    add_description(&folding.rows, meta_read_rules_describe_merge(&plan->rules));
    add_description(&folding.rows, meta_fold_describe(plan->schema, NULL));
    for (guint i = 0; i < fields->len; i++)
        add_description(&folding.columns[i], meta_fold_describe(plan->schema, fields->pdata[i]));
    return folding;
}

/* An engine's options count only where it has records to fold. */
static void add_folding(SketchFingerprintSum *sum, const SketchFingerprinter *fingerprinter,
                        const MetaUnit *unit)
{
    if (unit->kind != META_UNIT_MERGE || !meta_unit_repeats_keys(unit))
        return;
    const Folding *folding =
        unit->plan != fingerprinter->other ? &fingerprinter->folding : &fingerprinter->other_folding;
    add(&sum->rows, folding->rows);
    for (guint i = 0; i < fingerprinter->schema->fields->len; i++) {
        add(&sum->columns[i].content, folding->columns[i]);
        add(&sum->columns[i].files, folding->columns[i]);
    }
}

/* What release 0.2.0 stored of a column whose timestamps have another precision in a file is not reused. */
static void mark_altered_precisions(SketchFingerprintSum *sum, const MetaUnit *unit)
{
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++) {
        const GArray *columns = source->file->layout->columns;
        for (guint i = 0; source->file->layout->schema != unit->plan->schema && i < columns->len; i++) {
            const MetaColumn *column = &g_array_index(columns, MetaColumn, i);
            if (column->current == NULL || !meta_type_is_timestamp(&column->written->type) ||
                !meta_type_is_timestamp(&column->current->type) ||
                column->written->type.precision == column->current->type.precision)
                continue;
            MetaHash mark = mix_text((MetaHash){0}, "altered precision");
            add(&sum->columns[column->current->position].content, mark);
            add(&sum->columns[column->current->position].files, mark);
        }
    }
}

SketchFingerprintSum sketch_fingerprint_sum_new(const MetaSchema *schema)
{
    SketchFingerprintSum sum = {.columns = g_new(SketchFingerprint, schema->fields->len)};
    for (guint i = 0; i < schema->fields->len; i++)
        sum.columns[i] = (SketchFingerprint){.sequence = META_ABSENT};
    return sum;
}

void sketch_fingerprint_sum_add(SketchFingerprintSum *sum, const SketchFingerprinter *fingerprinter,
                                const MetaUnit *unit)
{
    add(&sum->rows, hash_rows(unit));
    add_folding(sum, fingerprinter, unit);
    mark_altered_precisions(sum, unit);
    if (unit->kind != META_UNIT_ROW_RANGE || unit->plan->is_borrowed)
        return;
    g_autoptr(GArray) marks = meta_row_range_watermarks(unit->range, fingerprinter->schema);
    for (guint file = 0; file < unit->range->file_count; file++)
        add_held_columns(fingerprinter, unit, &unit->range->files[file], marks, sum->columns);
}

void sketch_fingerprint_sum_merge(SketchFingerprintSum *sum, const SketchFingerprintSum *part,
                                  const MetaSchema *schema)
{
    add(&sum->rows, part->rows);
    for (guint i = 0; i < schema->fields->len; i++) {
        add(&sum->columns[i].content, part->columns[i].content);
        add(&sum->columns[i].files, part->columns[i].files);
        sum->columns[i].sequence = MAX(sum->columns[i].sequence, part->columns[i].sequence);
    }
}

SketchFingerprint *sketch_fingerprint_sum_finish(SketchFingerprintSum *sum, const MetaSchema *schema,
                                                 const char *read_options, MetaHash *rows)
{
    add(&sum->rows, mix_text((MetaHash){0}, read_options));
    for (guint i = 0; i < schema->fields->len; i++) {
        SketchFingerprint *column = &sum->columns[i];
        column->content = mix_field(mix_hash(sum->rows, column->content), schema->fields->pdata[i]);
        column->files = mix_field(mix_hash(sum->rows, column->files), schema->fields->pdata[i]);
    }
    if (rows != NULL)
        *rows = sum->rows;
    return g_steal_pointer(&sum->columns);
}

void sketch_fingerprint_sum_clear(SketchFingerprintSum *sum)
{
    g_free(sum->columns);
}

SketchFingerprint *sketch_fingerprint_units(const SketchFingerprinter *fingerprinter,
                                            const MetaReadPlan *plan, const GPtrArray *units, MetaHash *rows)
{
    g_auto(SketchFingerprintSum) sum = sketch_fingerprint_sum_new(plan->schema);
    for (guint i = 0; i < (units != NULL ? units->len : plan->units->len); i++)
        sketch_fingerprint_sum_add(
            &sum, fingerprinter, units != NULL ? units->pdata[i] : &g_array_index(plan->units, MetaUnit, i));
    return sketch_fingerprint_sum_finish(&sum, plan->schema, plan->read_options, rows);
}

static gboolean find_retyped(MetaBranch *branch, const MetaSchema *current, gboolean *retyped, GError **error)
{
    for (gint64 id = current->id - 1; id >= 0; id--) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(MetaSchema) earlier = meta_schema_load(branch, id, &failure);
        if (!meta_forgive_loss(failure, error))
            return FALSE;
        for (guint i = 0; i < current->fields->len; i++) {
            const MetaField *field = current->fields->pdata[i];
            const MetaField *then = earlier != NULL ? meta_schema_field_with_id(earlier, field->id) : NULL;
            retyped[i] |=
                earlier == NULL || (then != NULL && !g_str_equal(then->type_name, field->type_name));
        }
        if (earlier == NULL)
            break; /* a lost schema may have had any type */
    }
    return TRUE;
}

SketchFingerprinter *sketch_fingerprinter_new(const MetaSnapshot *snapshot, const MetaReadPlan *plan,
                                              GError **error)
{
    g_autoptr(SketchFingerprinter) fingerprinter = g_new(SketchFingerprinter, 1);
    *fingerprinter =
        (SketchFingerprinter){plan->schema,
                              plan->other,
                              snapshot != NULL ? snapshot->id : 0,
                              g_new0(gboolean, plan->schema->fields->len),
                              hash_folding(plan),
                              plan->other != NULL ? hash_folding(plan->other) : (Folding){.columns = NULL}};
    if (snapshot != NULL && plan->rules.data_evolution &&
        !find_retyped(snapshot->branch, plan->schema, fingerprinter->retyped, error))
        return NULL;
    return g_steal_pointer(&fingerprinter);
}

void sketch_fingerprinter_free(SketchFingerprinter *fingerprinter)
{
    g_free(fingerprinter->retyped);
    g_free(fingerprinter->folding.columns);
    g_free(fingerprinter->other_folding.columns);
    g_free(fingerprinter);
}

guint64 sketch_unit_place(const MetaUnit *unit)
{
    return meta_hash(unit->partition->row).low << BUCKET_BITS | (guint16)unit->bucket;
}

guint64 sketch_unit_key(const MetaUnit *unit)
{
    return (unit->kind == META_UNIT_ROW_RANGE ? mix(hash_place(unit), unit->range->first_row_id)
                                              : hash_sources(unit))
        .low;
}

MetaHash sketch_snapshot_identity(const MetaSnapshot *snapshot)
{
    return mix_text(mix_text(mix((MetaHash){0}, snapshot->id), snapshot->lists[META_BASE_LIST].name),
                    snapshot->lists[META_DELTA_LIST].name);
}
