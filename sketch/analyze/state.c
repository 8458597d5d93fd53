/* The state is a series of little-endian 64-bit words: a head and a body, each ending in its checksum. */
#include "sketch/analyze/state.h"

#include "meta/base/limits.h"
#include "meta/base/out.h"

#include <stdlib.h>

#define WORD sizeof(guint64)
#define CHECKSUM_SIZE (2 * WORD)
/* Then the version, as one digit. */
#define MAGIC "pfsstat"
#define VERSION 2
/* The head's words up to and including the number of columns, and those of each column. */
#define HEAD_WORDS 5
#define COLUMN_WORDS(version) ((version) == 1 ? 6 : 8)
/* One group of 30,000 columns. */
#define MAX_STATE_SIZE (1024 * META_MIB)

const MetaBlob *sketch_state_find_blob(const MetaStatistics *statistics)
{
    const MetaBlob *blob = meta_statistics_find_blob(statistics, SKETCH_STATE_BLOB, META_ABSENT);
    return blob != NULL ? blob
                        : meta_statistics_find_blob(statistics, "paimonfs-analyze-state-v1", META_ABSENT);
}

static void put(GString *out, guint64 word)
{
    meta_out_append(out, &(guint64){GUINT64_TO_LE(word)}, WORD);
}

static void put_hash(GString *out, MetaHash hash)
{
    put(out, hash.low);
    put(out, hash.high);
}

static void put_rank(GString *out, MetaInt128 rank)
{
    put_hash(out, (MetaHash){(guint64)rank, (guint64)((MetaUint128)rank >> 64)});
}

static void put_fingerprint(GString *out, SketchFingerprint fingerprint)
{
    put_hash(out, fingerprint.content);
    put(out, fingerprint.sequence);
    put_hash(out, fingerprint.files);
}

static void put_checksum(GString *out, gsize start)
{
    put_hash(out, meta_hash((MetaSlice){(const guint8 *)out->str + start, out->len - start}));
}

static void put_summary(GString *out, const SketchSummary *summary, gboolean with_sketch)
{
    put(out, summary->null_count);
    put(out, summary->value_count);
    put(out, summary->total_length);
    put(out, summary->max_length);
    put(out, summary->has_empty != FALSE);
    put_rank(out, summary->min);
    put_rank(out, summary->max);
    g_autoptr(GBytes) sketch = with_sketch ? meta_theta_serialize(summary->sketch) : g_bytes_new(NULL, 0);
    MetaSlice bytes = meta_slice_of_bytes(sketch);
    put(out, bytes.size / WORD);
    meta_out_append(out, bytes.data, bytes.size);
}

static const SketchStoredColumn *find_column(const GArray *columns, gint64 field_id)
{
    return columns->len > 0
               ? bsearch(&field_id, columns->data, columns->len, sizeof(SketchStoredColumn), meta_compare_ids)
               : NULL;
}

static int compare_fields(gconstpointer a, gconstpointer b)
{
    return META_ORDER((*(const MetaField *const *)a)->id, (*(const MetaField *const *)b)->id);
}

static void put_group(GString *out, const SketchAnalysis *analysis, const SketchGroup *group,
                      const GArray *columns)
{
    MetaHash rows;
    g_autofree SketchFingerprint *fingerprints =
        sketch_fingerprint_units(analysis->fingerprinter, analysis->plan, group->units, &rows);
    put_hash(out, rows);
    put(out, group->row_count);
    put(out, group->units->len);
    for (guint i = 0; i < group->units->len; i++)
        put(out, sketch_unit_key(group->units->pdata[i]));

    g_autoptr(GPtrArray) complete = g_ptr_array_new();
    for (guint i = 0; i < sketch_analysis_fields(analysis)->len; i++)
        if (sketch_group_has(group, sketch_analysis_fields(analysis)->pdata[i]))
            g_ptr_array_add(complete, sketch_analysis_fields(analysis)->pdata[i]);
    g_ptr_array_sort(complete, compare_fields);
    put(out, complete->len);
    for (guint i = 0; i < complete->len; i++) {
        const MetaField *field = complete->pdata[i];
        const SketchStoredColumn *column = find_column(columns, field->id);
        gboolean has_blob = column != NULL && !meta_hash_equal(column->blob_checksum, (MetaHash){0});
        put(out, field->id);
        put_fingerprint(out, fingerprints[field->position]);
        put_summary(out, group->cells[field->position].summary, !has_blob || analysis->groups->len > 1);
    }
}

GBytes *sketch_state_encode(const SketchAnalysis *analysis, GArray *columns)
{
    GString *out = g_string_new(MAGIC G_STRINGIFY(VERSION));
    g_array_sort(columns, meta_compare_ids);
    put_hash(out, sketch_snapshot_identity(analysis->snapshot));
    put(out, analysis->plan->schema->id);
    put(out, columns->len);
    for (guint i = 0; i < columns->len; i++) {
        const SketchStoredColumn *column = &g_array_index(columns, SketchStoredColumn, i);
        put(out, column->field_id);
        put_fingerprint(out, column->fingerprint);
        put_hash(out, column->blob_checksum);
    }
    put_checksum(out, 0);

    gsize body = out->len;
    put(out, analysis->groups->len);
    for (guint i = 0; i < analysis->groups->len; i++)
        put_group(out, analysis, analysis->groups->pdata[i], columns);
    put_checksum(out, body);
    return g_string_free_to_bytes(out);
}

/* Past the end it gives zeros and sets `overrun`, so that only loops and the end need to look. */
typedef struct {
    MetaSlice rest;
    gboolean overrun;
} Reader;

static MetaSlice take_words(Reader *reader, guint64 count)
{
    reader->overrun |= count > reader->rest.size / WORD;
    MetaSlice taken = {reader->rest.data, reader->overrun ? 0 : count * WORD};
    reader->rest = (MetaSlice){taken.data + taken.size, reader->rest.size - taken.size};
    return taken;
}

static gint64 take(Reader *reader)
{
    MetaSlice word = take_words(reader, 1);
    return reader->overrun ? 0 : (gint64)meta_load_le64(word.data);
}

static MetaHash take_hash(Reader *reader)
{
    guint64 low = take(reader);
    return (MetaHash){low, take(reader)};
}

static MetaInt128 take_rank(Reader *reader)
{
    MetaHash halves = take_hash(reader);
    return (MetaInt128)((MetaUint128)halves.high << 64 | halves.low);
}

/* Version 1 has no `files`. Its `content` is the same hash wherever it rests on files alone. */
static SketchFingerprint take_fingerprint(Reader *reader, int version)
{
    MetaHash content = take_hash(reader);
    gint64 sequence = take(reader);
    return (SketchFingerprint){content, sequence, version == 1 ? content : take_hash(reader)};
}

static gboolean malformed(GError **error)
{
    return meta_damaged(error, "the analyze state is malformed");
}

static gboolean take_summary(Reader *reader, gint64 row_count, SketchSummary *summary, GError **error)
{
    summary->null_count = take(reader);
    summary->value_count = take(reader);
    summary->total_length = take(reader);
    summary->max_length = take(reader);
    summary->has_empty = take(reader) != 0;
    summary->min = take_rank(reader);
    summary->max = take_rank(reader);
    MetaSlice sketch = take_words(reader, take(reader));
    if (reader->overrun || (summary->null_count | summary->value_count | summary->total_length) < 0 ||
        meta_add(summary->null_count, summary->value_count) != row_count)
        return malformed(error);
    if (sketch.size == 0)
        return TRUE;
    summary->sketch = meta_theta_parse(sketch, error);
    return summary->sketch != NULL;
}

static void clear_cell(gpointer cell)
{
    sketch_summary_free(((SketchStoredCell *)cell)->summary);
}

static void clear_group(gpointer data)
{
    SketchStoredGroup *group = data;
    g_array_unref(group->keys);
    g_array_unref(group->cells);
}

static gboolean take_group(Reader *reader, SketchState *state, GError **error)
{
    SketchStoredGroup group = {.keys = g_array_new(FALSE, FALSE, sizeof(guint64)),
                               .cells = g_array_new(FALSE, FALSE, sizeof(SketchStoredCell))};
    g_array_set_clear_func(group.cells, clear_cell);
    group.rows = take_hash(reader);
    group.row_count = take(reader);
    g_array_append_val(state->groups, group);

    MetaSlice keys = take_words(reader, take(reader));
    for (gsize at = 0; at < keys.size; at += WORD)
        g_array_append_vals(group.keys, &(guint64){meta_load_le64(keys.data + at)}, 1);
    gint64 previous_id = G_MININT64;
    for (guint64 left = take(reader); left > 0; left--) {
        SketchStoredCell cell = {.field_id = take(reader), .summary = g_new0(SketchSummary, 1)};
        cell.fingerprint = take_fingerprint(reader, state->version);
        g_array_append_val(group.cells, cell);
        if (cell.field_id <= previous_id)
            return malformed(error);
        if (!take_summary(reader, group.row_count, cell.summary, error))
            return FALSE;
        previous_id = cell.field_id;
    }
    return (!reader->overrun && keys.size > 0 && group.row_count >= 0) || malformed(error);
}

/* Sets `reader` to the section without its checksum, which holds for as long as the result. */
static GBytes *read_section(MetaFile *file, gsize offset, gsize size, Reader *reader, GError **error)
{
    if (size < CHECKSUM_SIZE || offset + size > (gsize)file->stat.size) {
        meta_damaged(error, "the analyze state is cut short");
        return NULL;
    }
    g_autoptr(GBytes) bytes = meta_file_read_bytes(file, (gint64)offset, size, error);
    if (bytes == NULL)
        return NULL;
    *reader = (Reader){.rest = {meta_slice_of_bytes(bytes).data, size - CHECKSUM_SIZE}};
    Reader end = {.rest = {reader->rest.data + reader->rest.size, CHECKSUM_SIZE}};
    if (meta_hash_equal(take_hash(&end), meta_hash(reader->rest)))
        return g_steal_pointer(&bytes);
    meta_damaged(error, "the analyze state does not match its checksum");
    return NULL;
}

static gboolean measure_head(MetaFile *file, SketchState *state, gsize *size, GError **error)
{
    guint8 start[HEAD_WORDS * WORD];
    if ((gsize)file->stat.size > MAX_STATE_SIZE)
        return meta_damaged(error, "the analyze state is over the limit of %zu bytes", MAX_STATE_SIZE);
    if (!meta_file_read(file, 0, sizeof start, start, error))
        return FALSE;
    state->version = start[strlen(MAGIC)] - '0';
    if (memcmp(start, MAGIC, strlen(MAGIC)) != 0 || state->version < 1 || state->version > VERSION)
        return meta_damaged(error, "the analyze state is damaged, or of an unknown version");
    guint64 count = meta_load_le64(start + sizeof start - WORD);
    *size = sizeof start + MIN(count, MAX_STATE_SIZE) * COLUMN_WORDS(state->version) * WORD + CHECKSUM_SIZE;
    return TRUE;
}

static gboolean read_head(MetaFile *file, gsize size, SketchState *state, GError **error)
{
    Reader reader;
    g_autoptr(GBytes) bytes = read_section(file, 0, size, &reader, error);
    if (bytes == NULL)
        return FALSE;
    take_words(&reader, 1);
    state->snapshot = take_hash(&reader);
    state->schema_id = take(&reader);
    take_words(&reader, 1);
    for (gint64 previous_id = G_MININT64; reader.rest.size > 0;) {
        SketchStoredColumn column = {.field_id = take(&reader)};
        column.fingerprint = take_fingerprint(&reader, state->version);
        column.blob_checksum = take_hash(&reader);
        if (column.field_id <= previous_id)
            return malformed(error);
        previous_id = column.field_id;
        g_array_append_val(state->columns, column);
    }
    return TRUE;
}

static gboolean read_body(MetaFile *file, gsize offset, SketchState *state, GError **error)
{
    Reader reader;
    g_autoptr(GBytes) bytes = read_section(file, offset, file->stat.size - offset, &reader, error);
    if (bytes == NULL)
        return FALSE;
    for (guint64 left = take(&reader); left > 0; left--)
        if (!take_group(&reader, state, error))
            return FALSE;
    return (!reader.overrun && reader.rest.size == 0) || malformed(error);
}

SketchState *sketch_state_read(MetaFile *file, SketchStateExtent extent, GError **error)
{
    g_autoptr(SketchState) state = g_new(SketchState, 1);
    *state = (SketchState){.columns = g_array_new(FALSE, FALSE, sizeof(SketchStoredColumn)),
                           .groups = g_array_new(FALSE, FALSE, sizeof(SketchStoredGroup))};
    g_array_set_clear_func(state->groups, clear_group);
    gsize head_size = 0;
    if (measure_head(file, state, &head_size, error) && read_head(file, head_size, state, error) &&
        (extent == SKETCH_STATE_HEAD || read_body(file, head_size, state, error)))
        return g_steal_pointer(&state);
    meta_error_name_file(error, file->path);
    return NULL;
}

void sketch_state_free(SketchState *state)
{
    g_array_unref(state->columns);
    g_array_unref(state->groups);
    g_free(state);
}

const SketchStoredColumn *sketch_state_find_column(const SketchState *state, gint64 field_id)
{
    return find_column(state->columns, field_id);
}

gboolean sketch_state_check_sketches(const SketchState *state, GError **error)
{
    for (guint i = 0; i < state->groups->len; i++) {
        const GArray *cells = g_array_index(state->groups, SketchStoredGroup, i).cells;
        for (guint cell = 0; cell < cells->len; cell++)
            if (g_array_index(cells, SketchStoredCell, cell).summary->sketch == NULL)
                return malformed(error);
    }
    return TRUE;
}
