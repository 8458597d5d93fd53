/* health.json and health.jsonl. */
#include "fs/views/health.h"

#include "fs/views/catalog.h"
#include "meta/base/parallel.h"
#include "meta/health/health.h"

gboolean fs_render_health(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaDiagnosis) health =
        meta_diagnose(node->table->meta, node->branch->named ? node->branch->name : NULL, error);
    if (health == NULL)
        return FALSE;
    meta_out_open(out->text, NULL);
    meta_diagnosis_write(health, out->text);
    meta_out_close(out->text);
    return TRUE;
}

typedef struct {
    FsMount *mount;
    const GArray *subjects;
    GPtrArray *results;
} Round;

static gboolean examine_subject(gsize index, gpointer user, GError **error)
{
    const Round *round = user;
    const FsSubject *subject = &g_array_index(round->subjects, FsSubject, index);
    g_autoptr(GError) failure = NULL;
    FsTable *table = fs_subject_open(round->mount, subject, &failure);
    if (table != NULL)
        round->results->pdata[index] = meta_diagnose(table->meta, NULL, NULL);
    else if (!meta_error_is_missing(failure))
        round->results->pdata[index] = meta_diagnosis_of_failure(subject->database, subject->table, failure);
    return meta_keep_going(error);
}

GPtrArray *fs_examine_catalog(FsMount *mount, GError **error)
{
    g_autoptr(GArray) subjects = fs_subjects_list(mount, error);
    if (subjects == NULL)
        return NULL;
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)meta_diagnosis_free);
    g_ptr_array_set_size(results, (int)subjects->len);
    if (!meta_parallel_for(subjects->len, fs_subjects_parallelism(mount), examine_subject,
                           &(Round){mount, subjects, results}, error))
        return NULL;
    /* Tables that were dropped since the listing have no result. */
    while (g_ptr_array_remove(results, NULL))
        ;
    return g_steal_pointer(&results);
}

gboolean fs_render_catalog_health(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(GPtrArray) tables = fs_examine_catalog(node->mount, error);
    for (guint i = 0; tables != NULL && i < tables->len; i++) {
        meta_out_open(out->text, NULL);
        meta_diagnosis_write(tables->pdata[i], out->text);
        meta_out_close_line(out->text);
        if (!fs_output_flush_if_large(out, error))
            return FALSE;
    }
    return tables != NULL;
}
