/* The rows of every fixture, held against what Java read from it; and what becomes of them under damage. */
#include "meta/base/limits.h"
#include "meta/base/out.h"
#include "meta/base/parallel.h"
#include "meta/rows/column-scan.h"
#include "tests/unit/scratch.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    const MetaField *field;
    GHashTable *distinct; /* values as JSON */
    gint64 row_count;
    gint64 null_count;
} Column;

typedef struct {
    GMutex lock;
    Column *columns;
    MetaColumnScan *scan;
    gint64 row_count;
} Reading;

static void take_values(gpointer user, guint index, const MetaValues *values)
{
    Reading *reading = user;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reading->lock);
    Column *column = &reading->columns[index];
    MetaValueForm storage = meta_value_form(&column->field->type);
    g_assert_cmpuint(values->count, <=, META_BATCH_SIZE);
    for (gsize i = 0; i < values->count; i++) {
        MetaValue value = meta_value_at(storage, values->data, i);
        /* The expectations are Spark's figures. */
        if (storage == META_FORM_TIMESTAMPS)
            value.timestamp.nanos -= value.timestamp.nanos % 1000;
        GString *json = g_string_new(NULL);
        meta_out_value(json, NULL, &column->field->type, &value);
        g_hash_table_add(column->distinct, g_string_free(json, FALSE));
        column->row_count += values->repeats != NULL ? values->repeats[i] : 1;
    }
    column->row_count += values->null_count;
    column->null_count += values->null_count;
}

static gboolean read_part(gsize part, gpointer user, GError **error)
{
    Reading *reading = user;
    gint64 rows = 0;
    gboolean done = meta_column_scan_read(reading->scan, part, take_values, reading, &rows, error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reading->lock);
    reading->row_count += rows;
    return done;
}

static void read_units(const MetaReadPlan *plan, const GPtrArray *fields, Reading *reading)
{
    for (guint i = 0; i < plan->units->len; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(MetaColumnScan) scan =
            meta_column_scan_new(plan, &g_array_index(plan->units, MetaUnit, i),
                                 (const MetaField *const *)fields->pdata, fields->len);
        reading->scan = scan;
        meta_parallel_for(meta_column_scan_part_count(scan), 2, read_part, reading, &error);
        g_assert_no_error(error);
    }
}

static gint64 integer_at(const MetaJson *object, const char *key)
{
    gint64 value = 0;
    g_assert_true(meta_json_as_int(meta_json_get(object, key), &value));
    return value;
}

static void check_bound(const Column *column, const MetaJson *bound)
{
    /* Java spells a real number in its own way; such bounds are compared in the statistics. */
    if (bound == NULL || meta_value_form(&column->field->type) == META_FORM_REALS)
        return;
    g_autoptr(GString) json = g_string_new(NULL);
    meta_out_json(json, NULL, bound);
    if (!g_hash_table_contains(column->distinct, json->str))
        g_test_fail_printf("%s lacks the value %s", column->field->name, json->str);
}

static void check_column(const Column *column, const MetaJson *expected, gint64 row_count)
{
    g_assert(column->field != NULL);
    g_test_message("column %s", column->field->name);
    g_assert_cmpint(column->row_count, ==, row_count);
    g_assert_cmpint(column->null_count, ==, integer_at(expected, "nullCount"));
    g_assert_cmpint(g_hash_table_size(column->distinct), ==, integer_at(expected, "exactDistinctCount"));
    check_bound(column, meta_json_get(expected, "min"));
    check_bound(column, meta_json_get(expected, "max"));
}

static void check_rows(const MetaReadPlan *plan, const MetaJson *expected)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    g_autofree Column *columns = g_new0(Column, plan->schema->fields->len);
    gint64 row_count = integer_at(expected, "mergedRecordCount");
    Reading counting = {0};
    read_units(plan, fields, &counting);
    g_assert_cmpint(counting.row_count, ==, row_count);

    for (guint i = 0; i < plan->schema->fields->len; i++) {
        const MetaField *field = plan->schema->fields->pdata[i];
        gboolean is_zoned =
            g_str_equal(field->name, "timestamp_ltz") || g_str_equal(field->name, "ltz_timestamp");
        gboolean is_readable =
            !is_zoned && meta_json_get(meta_json_get(expected, "columns"), field->name) != NULL;
        g_assert_cmpint(plan->skipped[i] == NULL, ==, is_readable);
        if (is_readable) {
            columns[fields->len] =
                (Column){field, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), 0, 0};
            g_ptr_array_add(fields, (gpointer)field);
        }
    }
    Reading reading = {.columns = columns};
    read_units(plan, fields, &reading);
    g_assert_cmpint(reading.row_count, ==, row_count);
    for (guint i = 0; i < fields->len; i++) {
        check_column(
            &columns[i],
            meta_json_get(meta_json_get(expected, "columns"), ((const MetaField *)fields->pdata[i])->name),
            row_count);
        g_hash_table_unref(columns[i].distinct);
    }
}

static void check_branch(MetaTable *table, const MetaJson *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MetaBranch) branch = meta_branch_new(table, expected->key);
    g_autoptr(MetaSchema) schema = meta_schema_load_latest(branch, &error);
    g_assert_no_error(error);
    g_autoptr(MetaSnapshot) snapshot = meta_snapshot_load(branch, integer_at(expected, "snapshotId"), &error);
    g_assert_no_error(error);
    g_autoptr(MetaReadPlan) plan =
        meta_read_plan_some(&(MetaScan){.snapshot = snapshot, .schema = schema}, NULL, NULL, &error);
    g_assert_no_error(error);
    g_assert_no_error(plan->refusal);
    check_rows(plan, expected);
}

static void test_fixture(gconstpointer name)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *file_name = g_strconcat(name, ".json", NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(
        g_test_get_filename(G_TEST_DIST, "fixtures", "expected", file_name, NULL), FALSE, &error);
    g_assert_no_error(error);
    g_autoptr(GBytes) text = g_mapped_file_get_bytes(file);
    g_autoptr(MetaJson) expected = meta_json_parse(meta_slice_of_bytes(text), &error);
    g_assert_no_error(error);

    MetaConfig config = {.cache = meta_cache_new(64 * META_MIB), .read_only = TRUE};
    MetaTable *table =
        meta_table_new(&config, g_test_get_filename(G_TEST_DIST, "fixtures", "tables", name, NULL), &error);
    g_assert_no_error(error);
    const MetaJson *branches = meta_json_get(expected, "analyze");
    g_assert_cmpint(meta_json_count(branches) == 0, ==, g_str_equal(name, "no-snapshot"));
    META_JSON_FOREACH (branch, branches)
        check_branch(table, branch);
    meta_cache_free(config.cache);
    meta_table_unref(table);
}

static MetaReadPlan *plan_of(const Scratch *scratch, gint64 snapshot_id)
{
    g_autoptr(MetaSchema) schema = meta_schema_load_latest(scratch->branch, NULL);
    g_autoptr(MetaSnapshot) snapshot = meta_snapshot_load(scratch->branch, snapshot_id, NULL);
    MetaReadPlan *plan =
        meta_read_plan_some(&(MetaScan){.snapshot = snapshot, .schema = schema}, NULL, NULL, NULL);
    g_assert_nonnull(plan);
    return plan;
}

typedef struct {
    const MetaField *const *fields;
    guint64 sum;
} Digest;

static void digest_values(gpointer user, guint column, const MetaValues *values)
{
    Digest *digest = user;
    const MetaType *type = &digest->fields[column]->type;
    g_autoptr(GString) json = g_string_new(NULL);
    for (gsize i = 0; i < values->count; i++) {
        MetaValue value = meta_value_at(meta_value_form(type), values->data, i);
        meta_out_value(g_string_truncate(json, 0), NULL, type, &value);
        digest->sum += (guint64)g_string_hash(json) * (values->repeats != NULL ? values->repeats[i] : 1);
    }
    digest->sum += values->null_count;
}

/* Of the first unit's first `count` columns. */
static gboolean digest_unit(const MetaReadPlan *plan, guint count, guint64 *sum, GError **error)
{
    Digest digest = {(const MetaField *const *)plan->schema->fields->pdata, 0};
    g_autoptr(MetaColumnScan) scan =
        meta_column_scan_new(plan, &g_array_index(plan->units, MetaUnit, 0), digest.fields, count);
    gint64 rows = 0;
    for (guint part = 0; part < meta_column_scan_part_count(scan); part++)
        if (!meta_column_scan_read(scan, part, digest_values, &digest, &rows, error))
            return FALSE;
    *sum = digest.sum;
    return TRUE;
}

/* Flips a bit in each byte of a file in turn. Returns how many of those readings give other values. */
static guint count_misreadings(const char *fixture, guint column_count)
{
    g_autoptr(Scratch) scratch = scratch_new(fixture);
    g_autoptr(MetaReadPlan) plan = plan_of(scratch, 1);
    const MetaDataFile *file = g_array_index(plan->units, MetaUnit, 0).sources->file;
    g_autofree char *path = g_build_filename(scratch->path, file->directory, file->name, NULL);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    g_assert(fd >= 0);
    guint64 sound = 0;
    g_assert_true(digest_unit(plan, column_count, &sound, NULL));
    guint misreadings = 0;
    for (gint64 at = 0; at < file->file_size; at++) {
        guint8 stored = 0;
        g_assert_cmpint(pread(fd, &stored, 1, at), ==, 1);
        g_assert_cmpint(pwrite(fd, &(guint8){stored ^ 1 << at % 8}, 1, at), ==, 1);
        g_autoptr(GError) error = NULL;
        guint64 sum = 0;
        if (digest_unit(plan, column_count, &sum, &error))
            misreadings += sum != sound;
        else
            g_assert_nonnull(strstr(error->message, file->name));
        g_assert_cmpint(pwrite(fd, &stored, 1, at), ==, 1);
    }
    close(fd);
    return misreadings;
}

static void test_flipped_parquet(void)
{
    g_assert_cmpuint(count_misreadings("pk-deduplicate", 4), ==, 0);
}

/* ORC has no checksum, but its sums vouch for integers. */
static void test_flipped_orc(void)
{
    g_assert_cmpuint(count_misreadings("pk-orc", 1), ==, 0);
}

static void test_expired_manifest(void)
{
    g_autoptr(Scratch) scratch = scratch_new("orders");
    g_autoptr(MetaReadPlan) plan = plan_of(scratch, 1);
    scratch_run(scratch, "rm manifest/*");
    g_autoptr(GError) error = NULL;
    digest_unit(plan, 1, &(guint64){0}, &error);
    g_assert_no_error(error);
}

/* The names of the columns whose zone is a guess, once `edit` has been made to the schema. */
static void assert_guesses(const char *fixture, const char *edit, const char *expected)
{
    g_autoptr(Scratch) scratch = scratch_new(fixture);
    g_autofree char *script = g_strdup_printf("sed -i '%s' schema/schema-0", edit);
    scratch_run(scratch, script);
    g_autoptr(MetaReadPlan) plan = plan_of(scratch, 1);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < plan->schema->fields->len; i++)
        if (plan->zone_guessed[i])
            g_string_append_printf(names, "%s ", ((const MetaField *)plan->schema->fields->pdata[i])->name);
    g_assert_cmpstr(g_strchomp(names->str), ==, expected);
}

static void test_guessed_zones(void)
{
    static const char without_plain_timestamps[] = "s/\"TIMESTAMP([0-9])\"/\"BIGINT\"/";
    assert_guesses("types-orc-zone-legacy", "", "");
    assert_guesses("types-orc-zone-legacy", without_plain_timestamps, "c_ltz3 c_ltz6 c_ltz9");
    assert_guesses("types-orc-zone", without_plain_timestamps, "");
    assert_guesses("types-parquet", without_plain_timestamps, "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    /* The zone of the fixtures' writer, for ORC files that do not name one. */
    g_setenv("TZ", "UTC", TRUE);
    g_autofree char *tables = g_test_build_filename(G_TEST_DIST, "fixtures", "tables", NULL);
    g_autoptr(GDir) directory = g_dir_open(tables, 0, NULL);
    g_assert_nonnull(directory);
    for (const char *name = NULL; (name = g_dir_read_name(directory)) != NULL;) {
        g_autofree char *path = g_strconcat("/rows/", name, NULL);
        g_test_add_data_func_full(path, g_strdup(name), test_fixture, g_free);
    }
    g_test_add_func("/damage/parquet", test_flipped_parquet);
    g_test_add_func("/damage/orc", test_flipped_orc);
    g_test_add_func("/damage/expired-manifest", test_expired_manifest);
    g_test_add_func("/plan/guessed-zones", test_guessed_zones);
    return g_test_run();
}
