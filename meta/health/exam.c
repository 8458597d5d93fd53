#include "meta/health/exam.h"

#include "meta/health/sql.h"

/* Each is a request to the storage, for each table, at each scrape. */
#define MAX_COMMITS 100

MetaAilment *meta_diagnosis_add(MetaDiagnosis *health, const char *kind, MetaAilmentSeverity severity,
                                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    MetaAilment *finding = g_new(MetaAilment, 1);
    *finding = (MetaAilment){kind,
                             severity,
                             g_strdup_vprintf(format, arguments),
                             g_string_new("{"),
                             g_ptr_array_new_with_free_func(g_free),
                             g_string_new(NULL)};
    va_end(arguments);
    g_ptr_array_add(health->findings, finding);
    return finding;
}

void meta_ailment_advise(MetaAilment *finding, const char *sentences)
{
    g_string_append_printf(finding->advice, "%s%s", finding->advice->len > 0 ? " " : "", sentences);
}

void meta_diagnosis_add_failure(MetaDiagnosis *health, const GError *failure)
{
    /* Several rules read the same files. */
    for (guint i = 0; i < health->findings->len; i++)
        if (strstr(((MetaAilment *)health->findings->pdata[i])->message, failure->message) != NULL)
            return;
    if (health->failure == NULL)
        health->failure = g_strdup(failure->message);
    MetaAilment *finding = meta_diagnosis_add(health, "unreadable", META_AILMENT_PROBLEM,
                                              "The table cannot be examined in full: %s.", failure->message);
    meta_out_string(finding->figures, "file", meta_error_file(failure));
    meta_ailment_advise(finding, "Run `paimonctl TABLE check`.");
}

void meta_exam_cure_by_call(const MetaExam *exam, MetaAilment *finding, const char *procedure,
                            const char *arguments)
{
    if (exam->health->sql_name == NULL)
        return;
    g_autofree char *table = meta_sql_string(exam->health->sql_name);
    g_ptr_array_add(finding->cure,
                    g_strdup_printf("CALL sys.%s(table => %s%s%s);", procedure, table,
                                    arguments != NULL ? ", " : "", arguments != NULL ? arguments : ""));
}

void meta_exam_cure_table(const MetaExam *exam, MetaAilment *finding, const char *verb, const char *rest)
{
    if (exam->health->sql_name != NULL)
        g_ptr_array_add(finding->cure,
                        g_strdup_printf("%s TABLE %s %s;", verb, exam->health->sql_name, rest));
}

const MetaSnapshot *meta_exam_commit(MetaExam *exam, guint age)
{
    while (exam->commits->len <= age && exam->commits->len < MIN(exam->ids->count, MAX_COMMITS)) {
        g_autoptr(GError) failure = NULL;
        MetaSnapshot *snapshot = meta_snapshot_load(
            exam->branch, exam->ids->ids[exam->ids->count - 1 - exam->commits->len], &failure);
        if (snapshot == NULL) {
            if (!meta_error_is_missing(failure))
                meta_diagnosis_add_failure(exam->health, failure);
            break;
        }
        g_ptr_array_add(exam->commits, snapshot);
    }
    return age < exam->commits->len ? exam->commits->pdata[age] : NULL;
}

gboolean meta_exam_is_write_only(const MetaExam *exam)
{
    return meta_schema_flag(exam->schema, "write-only",
                            meta_schema_flag(exam->schema, "write.compaction-skip", FALSE));
}

gboolean meta_exam_size_option(const MetaExam *exam, const char *key, const char *fallback, gint64 *size,
                               GError **error)
{
    const char *text = meta_schema_option(exam->schema, key, fallback);
    if (meta_size_parse(text, size))
        return TRUE;
    g_autofree char *path = meta_branch_id_path(exam->branch, META_SCHEMAS, exam->schema->id);
    meta_damaged(error, "the table option %s is \"%s\", which is not a size", key, text);
    return meta_blame(error, path);
}

void meta_bucket_figures_write(const MetaBucketFigures *bucket, GString *out)
{
    meta_out_raw(out, "partition", bucket->partition->json);
    meta_out_int(out, "bucket", bucket->number);
}
