/* Reading every column of one file. The reader itself holds it to its checksums, footer and statistics. */
#include "meta/audit/survey.h"
#include "meta/base/out.h"
#include "meta/check/data.h"
#include "meta/data/formats.h"
#include "meta/files/extent.h"
#include "meta/rows/batch.h"
#include "meta/rows/read.h"
#include "meta/types/nested.h"

#define REQUEST_SIZE (4 << 20)
#define KEY_PREFIX "_KEY_"

static const MetaRecordWatch *const watches[] = {&meta_key_watch, &meta_bucket_watch, &meta_partition_watch,
                                                 &meta_index_watch};

static const MetaField system_fields[] = {
    {.name = META_SEQUENCE_COLUMN, .type = {.kind = META_BIGINT, .nullable = TRUE}, .type_name = "BIGINT"},
    {.name = META_KIND_COLUMN, .type.kind = META_TINYINT, .type_name = "TINYINT"}};

int meta_inspection_column(const MetaInspection *inspection, const char *name)
{
    for (guint i = 0; i < inspection->fields->len; i++)
        if (g_str_equal(((const MetaField *)inspection->fields->pdata[i])->name, name))
            return (int)i;
    return -1;
}

int meta_inspection_key_column(const MetaInspection *inspection, const MetaField *field)
{
    g_autofree char *name = g_strconcat(KEY_PREFIX, field->name, NULL);
    int column = inspection->file->keys != NULL ? meta_inspection_column(inspection, name) : -1;
    return column >= 0 ? column : meta_inspection_column(inspection, field->name);
}

gboolean meta_inspection_retracts(const MetaInspection *inspection, int kind_column, gsize row)
{
    return kind_column >= 0 && inspection->file->keys != NULL &&
           !inspection->columns[kind_column][row].is_null &&
           meta_kind_retracts(inspection->columns[kind_column][row].integer);
}

gboolean meta_inspection_is_exact(const MetaInspection *inspection, const MetaType *type,
                                  const MetaValue *value)
{
    if (value->is_null)
        return TRUE;
    /* Releases differ in where they put NaN, and in whether they tell the two zeros apart. */
    if (meta_type_is_real(type))
        return !isnan(value->real) && value->real != 0;
    /* An entry can have nanoseconds that the file has no room for. */
    if (meta_type_is_timestamp(type) && type->precision <= 6 && value->timestamp.nanos % 1000 != 0)
        return FALSE;
    return meta_type_is_scalar(type) && !meta_value_may_be_altered(inspection->entry, type, value);
}

char *meta_describe_values(const MetaField *const *fields, const MetaValue *values, guint count)
{
    GString *text = g_string_new("{");
    for (guint i = 0; i < count; i++) {
        meta_out_name(text, fields[i]->name);
        if (values[i].is_null || meta_type_is_scalar(&fields[i]->type))
            meta_out_value(text, NULL, &fields[i]->type, &values[i]);
        else
            meta_out_nested(text, &fields[i]->type, values[i].bytes);
    }
    meta_out_close(text);
    return g_string_free(text, FALSE);
}

char *meta_inspection_describe(const MetaInspection *inspection, const GPtrArray *fields, const int *columns,
                               gsize row)
{
    g_autofree MetaValue *values = g_new(MetaValue, fields->len);
    for (guint i = 0; i < fields->len; i++)
        values[i] = inspection->columns[columns[i]][row];
    return meta_describe_values((const MetaField *const *)fields->pdata, values, fields->len);
}

void meta_offence_report(MetaOffence *offence, const MetaInspection *inspection, const char *kind,
                         gboolean spoils_rows)
{
    g_autofree char *first = g_steal_pointer(&offence->first);
    /* The values of a damaged file prove nothing. */
    if (first == NULL || !inspection->is_read)
        return;
    g_autofree char *others =
        offence->count > 1 ? g_strdup_printf(" (and %" G_GINT64_FORMAT " more)", offence->count - 1) : NULL;
    meta_findings_add(inspection->findings,
                      &(MetaSubject){META_PROBLEM, kind, inspection->path, inspection->roots, NULL}, "%s%s",
                      first, others != NULL ? others : "");
    meta_findings_block(inspection->findings, spoils_rows ? inspection->readers : META_NO_ROOTS);
}

/* One warning stands for all the files that have the same obstacle. */
static void note_unread(const MetaInspection *inspection, const char *obstacle)
{
    g_autofree char *key = g_strconcat("unread\n", obstacle, NULL);
    meta_findings_add(inspection->findings,
                      &(MetaSubject){META_WARNING, "not-checked", inspection->path, inspection->roots, key},
                      "this file and any like it were not read in full: %s", obstacle);
}

static gboolean stores(const MetaInspection *inspection, const char *name)
{
    return g_ptr_array_find_with_equal_func(inspection->reader->stored_names, name, g_str_equal, NULL);
}

/* Hive's files keep their names in a migration, and their types, which Java may convert. */
static gboolean is_migrated(const MetaDataFile *file)
{
    const MetaSchema *schema = file->layout->schema;
    return file->keys == NULL && !g_str_has_prefix(file->name, "data-") &&
           !g_str_has_prefix(file->name, meta_schema_option(schema, "data-file.prefix", "data-"));
}

/* A column can be absent after sys.copy, but one of an unknown name in its place has lost its values. */
static gboolean has_unknown_column(const MetaInspection *inspection)
{
    const GPtrArray *names = inspection->reader->stored_names;
    for (guint i = 0; !is_migrated(inspection->file) && i < names->len; i++)
        if (*(const char *)names->pdata[i] != '_' &&
            meta_schema_field_named(inspection->file->layout->schema, names->pdata[i]) == NULL)
            return TRUE;
    return FALSE;
}

static void choose_table_fields(MetaInspection *inspection)
{
    const MetaDataFile *file = inspection->file;
    gboolean is_dedicated = meta_file_name_is_dedicated(file->name);
    for (guint i = 0; i < file->layout->columns->len; i++) {
        const MetaField *field = g_array_index(file->layout->columns, MetaColumn, i).written;
        gboolean may_be_absent = field->dedicated || meta_data_file_partition_position(file, field) >= 0;
        g_autofree char *obstacle = NULL;
        if (!meta_type_is_known(&field->type))
            obstacle = g_strdup_printf("the type of the column %s is not read", field->name);
        else if (is_dedicated || stores(inspection, field->name) ||
                 (!may_be_absent && has_unknown_column(inspection)))
            g_ptr_array_add(inspection->fields, (gpointer)field);
        else if (!may_be_absent)
            obstacle = g_strdup_printf("it has no column %s, though its schema does", field->name);
        if (obstacle != NULL)
            note_unread(inspection, obstacle);
    }
}

/* `memory` takes what must last as long as the fields. */
static void choose_system_fields(MetaInspection *inspection, GPtrArray *memory)
{
    const MetaDataFile *file = inspection->file;
    for (gsize i = 0; i < G_N_ELEMENTS(system_fields); i++)
        if (file->keys != NULL || (stores(inspection, system_fields[i].name) &&
                                   meta_inspection_column(inspection, system_fields[i].name) < 0))
            g_ptr_array_add(inspection->fields, (gpointer)&system_fields[i]);
    if (stores(inspection, meta_row_id_field.name) &&
        meta_inspection_column(inspection, meta_row_id_field.name) < 0)
        g_ptr_array_add(inspection->fields, (gpointer)&meta_row_id_field);
    for (guint i = 0; i < file->layout->keys->len; i++) {
        MetaField *key = g_memdup2(g_array_index(file->layout->keys, MetaColumn, i).written, sizeof *key);
        key->name = g_strconcat(KEY_PREFIX, key->name, NULL);
        g_ptr_array_add(memory, key);
        g_ptr_array_add(memory, (gpointer)key->name);
        if (stores(inspection, key->name) && meta_type_is_known(&key->type))
            g_ptr_array_add(inspection->fields, key);
    }
}

static gboolean read_group(MetaInspection *inspection, MetaDataReader *reader, guint group,
                           gpointer const *states, GError **error)
{
    const MetaField *const *fields = (const MetaField *const *)inspection->fields->pdata;
    if (!meta_data_reader_enter(reader, group, fields, inspection->fields->len, error))
        return FALSE;
    gboolean is_watched = FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(watches); i++)
        is_watched |= states[i] != NULL;
    while (meta_data_reader_has_next(reader)) {
        if (!meta_data_reader_next(reader, error))
            return FALSE;
        for (guint i = 0; is_watched && i < reader->field_count; i++)
            meta_column_block_expand(&reader->blocks[i], meta_value_form(&fields[i]->type), reader->row_count,
                                     inspection->columns[i]);
        for (gsize i = 0; i < G_N_ELEMENTS(watches); i++)
            if (states[i] != NULL)
                watches[i]->watch(states[i], inspection);
        inspection->findings->walk->options.progress->done += (gint64)reader->row_count;
    }
    return TRUE;
}

static gboolean read_file(MetaInspection *inspection, GError **error)
{
    const MetaDataFile *file = inspection->file;
    MetaReadRules rules;
    meta_read_rules_init(&rules, inspection->latest != NULL ? inspection->latest : file->layout->schema);
    MetaDataOptions options = rules.data;
    meta_read_rules_clear(&rules);
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) fields = inspection->fields = g_ptr_array_new();
    g_autoptr(MetaDataReader) reader =
        meta_data_reader_open(inspection->findings->walk->table, &options, file, REQUEST_SIZE, error);
    if (reader == NULL)
        return FALSE;
    inspection->reader = reader;
    choose_table_fields(inspection);
    choose_system_fields(inspection, memory);
    g_autofree MetaValue **columns = inspection->columns = g_new(MetaValue *, fields->len);
    for (guint i = 0; i < fields->len; i++)
        g_ptr_array_add(memory, columns[i] = g_new(MetaValue, CLAMP(file->row_count, 1, META_BATCH_SIZE)));

    gpointer states[G_N_ELEMENTS(watches)];
    for (gsize i = 0; i < G_N_ELEMENTS(watches); i++)
        states[i] = inspection->is_changelog ? NULL : watches[i]->start(inspection);
    gboolean ok = TRUE;
    for (guint group = 0; ok && fields->len > 0 && group < meta_data_reader_group_count(reader); group++)
        ok = meta_data_reader_group_start(reader, group) == meta_data_reader_group_start(reader, group + 1) ||
             read_group(inspection, reader, group, states, error);
    inspection->is_read = ok;
    for (gsize i = 0; i < G_N_ELEMENTS(watches); i++)
        if (states[i] != NULL)
            watches[i]->finish(states[i], inspection);
    return ok;
}

/* Whether another rule has said why the file is not where it should be, or cannot be reached. */
static gboolean is_explained(const MetaInspection *inspection, const GError *failure)
{
    MetaWalk *walk = inspection->findings->walk;
    g_autofree char *stray =
        meta_error_is_missing(failure) ? meta_walk_find_stray(walk, inspection->path) : NULL;
    if (stray != NULL)
        return meta_directory_is_reported(inspection->findings, stray);
    g_autofree char *inner = NULL;
    g_autoptr(MetaStorage) storage =
        meta_table_locate(walk->table, inspection->path, inspection->file->external_path, &inner, NULL);
    return storage == NULL;
}

gboolean meta_inspect(MetaInspection *inspection, GError **error)
{
    MetaFindings *findings = inspection->findings;
    g_autoptr(GError) failure = NULL;
    if (inspection->file->layout->counts_rows) {
        note_unread(inspection, "it holds rows with a count each, as Paimon 0.4 and 0.5 could write them");
        return TRUE;
    }
    if (meta_findings_contain(findings, inspection->path) || read_file(inspection, &failure) ||
        is_explained(inspection, failure))
        return meta_walk_keep_going(findings->walk, error);
    if (g_error_matches(failure, META_ERROR, ENOTSUP) ||
        (is_migrated(inspection->file) && meta_error_is_of_stored_type(failure))) {
        note_unread(inspection, meta_finding_cause(failure, inspection->path));
        return TRUE;
    }
    meta_findings_block(findings, inspection->readers);
    return meta_findings_absorb(findings, inspection->path,
                                inspection->is_changelog ? "changelog file" : "data file", failure,
                                inspection->roots, error);
}
