#include "meta/check/findings.h"

void meta_finding_free(MetaFinding *finding)
{
    g_free(finding->path);
    g_free(finding->message);
    g_free(finding);
}

void meta_findings_init(MetaFindings *findings)
{
    *findings = (MetaFindings){
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)meta_finding_free)};
    g_mutex_init(&findings->lock);
}

void meta_findings_clear(MetaFindings *findings)
{
    g_hash_table_unref(findings->by_key);
    g_mutex_clear(&findings->lock);
}

void meta_findings_add(MetaFindings *findings, const MetaSubject *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *key = subject->key != NULL
                               ? g_strdup(subject->key)
                               : g_strjoin("\n", subject->kind, subject->path, message, NULL);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&findings->lock);
    MetaFinding *finding = g_hash_table_lookup(findings->by_key, key);
    if (finding != NULL) {
        meta_walk_add(findings->walk, finding->roots, subject->roots);
        return;
    }
    finding = g_new(MetaFinding, 1);
    *finding = (MetaFinding){subject->severity, subject->kind, g_strdup(subject->path),
                             g_steal_pointer(&message), subject->roots};
    g_hash_table_insert(findings->by_key, g_steal_pointer(&key), finding);
}

void meta_findings_block(MetaFindings *findings, MetaRootSet roots)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&findings->lock);
    meta_walk_add(findings->walk, findings->blocked, roots);
}

gboolean meta_findings_contain(MetaFindings *findings, const char *key)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&findings->lock);
    return g_hash_table_contains(findings->by_key, key);
}

const char *meta_finding_cause(const GError *failure, const char *path)
{
    gsize size = strlen(path);
    return g_str_has_prefix(failure->message, path) && g_str_has_prefix(failure->message + size, ": ")
               ? failure->message + size + strlen(": ")
               : failure->message;
}

void meta_findings_add_failure(MetaFindings *findings, const char *path, const char *what,
                               const GError *failure, MetaRootSet roots, const char *advice)
{
    MetaStat stat;
    gboolean damaged = g_error_matches(failure, META_ERROR, META_DAMAGED);
    gboolean empty =
        damaged && meta_storage_stat(findings->walk->table->storage, path, &stat, NULL) && stat.size == 0;
    gboolean has_cause = !empty && !meta_error_is_missing(failure);
    const char *state = empty        ? "empty"
                        : !has_cause ? META_FOUND_MISSING
                        : damaged    ? "damaged"
                                     : "unreadable";
    meta_findings_add(findings, &(MetaSubject){META_PROBLEM, state, path, roots, path},
                      "the %s is %s%s%s%s%s", what, state, has_cause ? ": " : "",
                      has_cause ? meta_finding_cause(failure, path) : "", advice != NULL ? "; " : "",
                      advice != NULL ? advice : "");
}

gboolean meta_findings_absorb(MetaFindings *findings, const char *path, const char *what,
                              const GError *failure, MetaRootSet roots, GError **error)
{
    if (!meta_walk_keep_going(findings->walk, error) ||
        (!g_error_matches(failure, META_ERROR, EACCES) && !meta_forgive_loss(failure, error)))
        return FALSE;
    meta_findings_add_failure(findings, path, what, failure, roots, NULL);
    return TRUE;
}

MetaSchema *meta_findings_schema(const MetaFindings *findings, guint32 root)
{
    for (guint i = 0; i < findings->walk->branches->len; i++)
        if (meta_set_has(meta_walk_branch(findings->walk, i)->roots, root))
            return findings->schemas->pdata[i];
    return NULL;
}

gboolean meta_findings_hide_values(const MetaFindings *findings)
{
    gboolean hides = meta_table_hides_values(findings->walk->table);
    for (guint i = 0; i < findings->schemas->len; i++)
        hides |= findings->schemas->pdata[i] != NULL &&
                 meta_schema_flag(findings->schemas->pdata[i], "query-auth.enabled", FALSE);
    return hides;
}

char *meta_describe_commits(const MetaWalk *walk, MetaRootSet roots)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    gint64 last = META_ABSENT;
    META_SET_FOREACH (index, roots) {
        gint64 id = meta_walk_root(walk, index)->id;
        if (id != last)
            g_ptr_array_add(ids, g_strdup_printf("%" G_GINT64_FORMAT, id));
        last = id;
    }
    if (ids->len == 0)
        return g_strdup("a commit that has expired");
    GString *text = g_string_new(ids->len > 1 ? "snapshots" : "snapshot");
    for (guint i = 0; i < ids->len; i++)
        g_string_append_printf(text, "%s %s",
                               i == 0             ? ""
                               : i + 1 < ids->len ? ","
                                                  : " and",
                               (char *)ids->pdata[i]);
    const MetaBranch *branch = meta_walk_last_branch(walk, roots);
    if (!meta_branch_is_main(branch))
        g_string_append_printf(text, " of branch %s", branch->name);
    return g_string_free(text, FALSE);
}
