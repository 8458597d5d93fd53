/* The merge by stretches, on files with ties, retracts and extreme keys, against a model and the merge by
 * keys. */
#include "meta/rows/merge/newest.h"
#include "meta/data/arrow/loader.h"
#include "meta/data/arrow/writer.h"
#include "meta/rows/column-merge.h"
#include "tests/unit/scratch.h"

#define KEY_COUNT 3000

/* Its score is its place among all records, so it tells which one was picked. */
typedef struct {
    guint key_number;
    gint64 sequence;
    gboolean retracts;
} Record;

/* One unit of the fixture's schema: id INT, name STRING, score INT. */
typedef struct {
    Scratch *scratch;
    MetaReadPlan *plan;
    MetaUnit unit;
    MetaSource *sources;
    MetaDataFile *files;
    GStringChunk *names;
    GArray *records;
} Table;

static void table_clear(Table *table)
{
    g_array_unref(table->records);
    g_string_chunk_free(table->names);
    g_free(table->files);
    g_free(table->sources);
    meta_read_plan_free(table->plan);
    scratch_free(table->scratch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)

static gint32 key_of(guint number)
{
    return number == 0 ? G_MININT32 : number == KEY_COUNT - 1 ? G_MAXINT32 : (gint32)number - KEY_COUNT / 2;
}

/* Of the table's records from `first` on. */
static void write_file(Table *table, guint first, MetaDataFile *file)
{
    static const MetaParquetNode schema[] = {
        {.name = "table", .kind = META_NODE_STRUCT, .child_count = 4},
        {.name = "_SEQUENCE_NUMBER", .kind = META_NODE_INTEGER, .precision = 64},
        {.name = "_VALUE_KIND", .kind = META_NODE_INTEGER, .precision = 8},
        {.name = "id", .kind = META_NODE_INTEGER, .precision = 32},
        {.name = "score", .kind = META_NODE_INTEGER, .precision = 32}};
    const MetaParquetWriter *writer = meta_arrow_symbol(G_STRINGIFY(META_PARQUET_WRITER_SYMBOL), NULL);
    MetaGroupWriter *group = NULL;
    g_assert_true(writer->group_open(schema, &group));
    for (guint i = first; i < table->records->len; i++) {
        const Record *record = &g_array_index(table->records, Record, i);
        const void *values[] = {&record->sequence,
                                &(gint32){record->retracts ? META_RECORD_DELETE : META_RECORD_INSERT},
                                &(gint32){key_of(record->key_number)}, &i};
        for (int leaf = 0; leaf < schema->child_count; leaf++)
            g_assert_true(writer->group_write(
                group, leaf, &(MetaParquetLeaf){.level_count = 1, .value_count = 1, .values = values[leaf]}));
    }
    MetaWrittenBytes bytes;
    g_assert_true(writer->group_finish(group, &bytes));
    g_autofree char *name = g_strdup_printf("run-%u.parquet", first);
    g_autofree char *path = g_strconcat(file->directory, name, NULL);
    scratch_write(table->scratch, path, (MetaSlice){bytes.data, bytes.size});
    file->name = g_string_chunk_insert(table->names, name);
    file->file_size = (gint64)bytes.size;
    file->row_count = table->records->len - first;
    writer->group_close(group);
}

/* Dense or sparse, over all keys or a part. Sequence numbers are few, so that they tie. */
static void add_run(GArray *records, int most_repeats)
{
    gboolean is_whole = g_test_rand_bit();
    guint first = is_whole ? 0 : g_test_rand_int_range(0, KEY_COUNT);
    guint end = is_whole ? KEY_COUNT : g_test_rand_int_range((int)first, KEY_COUNT) + 1;
    double density = g_test_rand_double();
    for (guint key = first; key < end; key++) {
        gboolean has_key = key == first || key == end - 1 || g_test_rand_double() < density;
        for (int left = has_key ? g_test_rand_int_range(1, most_repeats + 1) : 0; left > 0; left--)
            g_array_append_vals(
                records, &(Record){key, g_test_rand_int_range(-2, 4), g_test_rand_int_range(0, 4) == 0}, 1);
    }
}

static Table table_new(guint run_count, int most_repeats)
{
    Table table = {.scratch = scratch_new("pk-thin"),
                   .sources = g_new0(MetaSource, run_count),
                   .files = g_new(MetaDataFile, run_count),
                   .names = g_string_chunk_new(64),
                   .records = g_array_new(FALSE, FALSE, sizeof(Record))};
    g_autoptr(MetaSchema) schema = meta_schema_load_latest(table.scratch->branch, NULL);
    g_autoptr(MetaSnapshot) snapshot = meta_snapshot_load(table.scratch->branch, 1, NULL);
    table.plan = meta_read_plan_some(&(MetaScan){.snapshot = snapshot, .schema = schema}, NULL, NULL, NULL);
    scratch_run(table.scratch, "rm manifest/*"); /* or the new files would be held against an old entry */
    table.unit = g_array_index(table.plan->units, MetaUnit, 0);
    for (guint i = 0; i < run_count; i++) {
        guint first = table.records->len;
        table.files[i] = *table.unit.sources->file;
        table.files[i].order = i;
        add_run(table.records, most_repeats);
        write_file(&table, first, &table.files[i]);
        table.sources[i].file = &table.files[i];
    }
    table.unit.kind = META_UNIT_MERGE;
    table.unit.sources = table.sources;
    table.unit.source_count = run_count;
    return table;
}

static void append_values(gpointer user, guint column, const MetaValues *values)
{
    GArray **columns = user;
    g_assert_null(values->repeats);
    g_assert_cmpint(values->null_count, ==, 0);
    g_array_append_vals(columns[column], values->integers, values->count);
}

static void assert_same_values(GArray *values, GArray *expected)
{
    g_array_sort(values, meta_compare_ids);
    g_array_sort(expected, meta_compare_ids);
    g_assert_cmpmem(values->data, values->len * sizeof(gint64), expected->data,
                    expected->len * sizeof(gint64));
}

/* Whether a record wins over one of the same key from an earlier file. */
typedef gboolean (*Rule)(const Record *later, const Record *earlier);

static void assert_scan_follows(const Table *table, Rule wins)
{
    const Record *records = &g_array_index(table->records, Record, 0);
    g_autofree const Record **winners = g_new0(const Record *, KEY_COUNT);
    for (const Record *record = records; record < records + table->records->len; record++)
        if (winners[record->key_number] == NULL || wins(record, winners[record->key_number]))
            winners[record->key_number] = record;
    g_autoptr(GArray) expected_scores = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autoptr(GArray) expected_keys = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint key = 0; key < KEY_COUNT; key++) {
        if (winners[key] != NULL && !winners[key]->retracts) {
            g_array_append_vals(expected_scores, &(gint64){winners[key] - records}, 1);
            g_array_append_vals(expected_keys, &(gint64){key_of(key)}, 1);
        }
    }

    const MetaField *fields[] = {table->plan->schema->fields->pdata[2],
                                 table->plan->schema->fields->pdata[0]};
    for (guint field_count = 1; field_count <= G_N_ELEMENTS(fields); field_count++) {
        g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(gint64));
        g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(gint64));
        g_autoptr(MetaColumnScan) scan = meta_column_scan_new(table->plan, &table->unit, fields, field_count);
        for (guint part = 0; part < meta_column_scan_part_count(scan); part++) {
            g_autoptr(GError) error = NULL;
            meta_column_scan_read(scan, part, append_values, (GArray *[]){scores, keys}, &(gint64){0},
                                  &error);
            g_assert_no_error(error);
        }
        assert_same_values(scores, expected_scores);
        if (field_count > 1)
            assert_same_values(keys, expected_keys);
    }
}

static gboolean is_newer(const Record *later, const Record *earlier)
{
    return later->sequence != earlier->sequence ? later->sequence > earlier->sequence
                                                : !later->retracts || earlier->retracts;
}

static gboolean is_newer_without_retracts(const Record *later, const Record *earlier)
{
    return later->retracts == earlier->retracts ? is_newer(later, earlier) : earlier->retracts;
}

static gboolean is_older_without_retracts(const Record *later, const Record *earlier)
{
    return later->retracts == earlier->retracts ? !is_newer(later, earlier) : earlier->retracts;
}

static gboolean has_higher_score(const Record *later, const Record *earlier)
{
    return later > earlier;
}

static void test_newest_wins(void)
{
    /* The last are more than stay open. */
    static const guint run_counts[] = {1, 2, 3, 4, 5, 7, 90};
    for (gsize i = 0; i < G_N_ELEMENTS(run_counts); i++) {
        g_auto(Table) table = table_new(run_counts[i], 1);
        g_assert_true(meta_newest_decides(table.plan, &table.unit));
        assert_scan_follows(&table, is_newer);
    }
}

static void test_other_rules(void)
{
    g_auto(Table) table = table_new(5, 1);
    MetaReadRules *rules = &table.plan->rules;
    rules->ignores_retracts = TRUE;
    assert_scan_follows(&table, is_newer_without_retracts);
    rules->engine = META_FIRST_ROW;
    assert_scan_follows(&table, is_older_without_retracts);
    rules->ignores_retracts = FALSE;
    g_assert_false(meta_newest_decides(table.plan, &table.unit));
    rules->engine = META_DEDUPLICATE;

    g_ptr_array_add(rules->sequence_fields, table.plan->schema->fields->pdata[2]);
    assert_scan_follows(&table, has_higher_score);
    g_ptr_array_set_size(rules->sequence_fields, 0);

    table.sources[0].depth = 1;
    g_assert_true(meta_newest_decides(table.plan, &table.unit));
    table.sources[1].depth = 2;
    g_assert_false(meta_newest_decides(table.plan, &table.unit));
    table.sources[1].depth = 0;
    table.files[4].bucket = META_POSTPONE_BUCKET;
    g_assert_false(meta_newest_decides(table.plan, &table.unit));
}

static GArray *select_none(const MetaUnit *unit)
{
    GArray *selections = meta_selections_new(unit->source_count);
    for (guint i = 0; i < unit->source_count; i++)
        meta_selection_init_empty(meta_selections_at(selections, i), unit->sources[i].file->row_count, NULL);
    return selections;
}

static void test_repeated_keys(void)
{
    g_auto(Table) table = table_new(6, 3);
    g_autoptr(GArray) by_stretches = select_none(&table.unit);
    g_autoptr(GArray) by_keys = select_none(&table.unit);
    g_assert_true(meta_select_newest_rows(table.plan, &table.unit, meta_selections_at(by_stretches, 0), NULL,
                                          -1, NULL));
    g_assert_true(meta_select_merged_rows(table.plan, &table.unit, meta_selections_at(by_keys, 0), NULL));
    for (guint i = 0; i < table.unit.source_count; i++)
        for (gint64 row = 0; row < table.files[i].row_count; row++)
            g_assert_cmpuint(meta_selection_has(meta_selections_at(by_stretches, i), row), ==,
                             meta_selection_has(meta_selections_at(by_keys, i), row));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/newest/wins", test_newest_wins);
    g_test_add_func("/newest/other-rules", test_other_rules);
    g_test_add_func("/newest/repeated-keys", test_repeated_keys);
    return g_test_run();
}
