#include "meta/base/name.h"
#include "meta/commit/authority.h"
#include "meta/repair/amendment.h"
#include "meta/repair/journal.h"
#include "meta/repair/workshop.h"

gboolean meta_plan_id_is_valid(const char *id)
{
    return strlen(id) == META_PLAN_ID_LENGTH && id[strspn(id, "0123456789abcdef")] == '\0';
}

/* Keeps what the edit replaces, and adds its line to the journal and the old digest to `digests`. */
static gboolean prepare_edit(const MetaWorkshop *workshop, const MetaEdit *edit, GString *journal,
                             GPtrArray *digests, GError **error)
{
    g_autoptr(GBytes) old = NULL;
    if (!meta_keep_going(error) || !meta_workshop_read(workshop, edit->path, &old, error) ||
        (old != NULL && !meta_workshop_keep(workshop, edit->path, old, error)))
        return FALSE;
    char *before = meta_content_digest(old);
    g_autofree char *after = meta_content_digest(edit->bytes);
    g_ptr_array_add(digests, before);
    meta_out_open(journal, NULL);
    meta_out_string(journal, "path", edit->path);
    meta_out_string(journal, "before", before);
    meta_out_string(journal, "after", after);
    meta_out_optional(journal, "size", meta_edit_removes(edit) ? META_ABSENT : edit->size);
    meta_out_close_line(journal);
    return TRUE;
}

static gboolean write_record(const MetaWorkshop *workshop, const char *name, const GString *text,
                             GError **error)
{
    g_autofree char *path = meta_path_join(workshop->directory, name);
    g_autoptr(GBytes) bytes = g_bytes_new(text->str, text->len);
    return meta_workshop_write(workshop, path, bytes, error);
}

static gboolean write_journal(const MetaWorkshop *workshop, const MetaPlan *plan, GPtrArray *digests,
                              GError **error)
{
    g_autoptr(GString) summary = g_string_new("{");
    meta_out_plan(summary, plan);
    meta_out_close(summary);
    meta_out_indent(summary);

    g_autoptr(GString) journal = g_string_new("{");
    meta_out_int(journal, "version", META_JOURNAL_VERSION);
    meta_out_string(journal, "uuid", plan->uuid);
    meta_out_instant(journal, "startedAt", g_get_real_time() / G_TIME_SPAN_MILLISECOND);
    meta_out_close_line(journal);
    g_string_append(journal, plan->branches->str);
    for (guint i = 0; i < plan->overlay->edits->len; i++)
        if (!prepare_edit(workshop, plan->overlay->edits->pdata[i], journal, digests, error))
            return FALSE;
    return write_record(workshop, "plan.json", summary, error) &&
           write_record(workshop, META_JOURNAL_NAME, journal, error);
}

/* A commit that has come since the planning can have taken the id of a snapshot that was to be edited. */
static gboolean check_still_faulty(const MetaPlan *plan, const MetaEdit *edit, const char *digest,
                                   GError **error)
{
    const char *planned = g_hash_table_lookup(plan->seen, edit->path);
    if (planned == NULL || g_str_equal(planned, digest != NULL ? digest : ""))
        return TRUE;
    meta_fail(error, ESTALE, "it has changed since the plan was made; run the command again");
    return meta_blame(error, edit->path);
}

/* An expiry that had begun before a tag appeared does not spare its files. */
static gboolean check_still_there(const MetaSnapshot *snapshot, GError **error)
{
    gboolean exists = TRUE;
    g_autofree char *list = meta_manifest_path(snapshot->lists[META_DELTA_LIST].name);
    return meta_storage_exists(snapshot->branch->table->storage, list, &exists, error) &&
           (exists || meta_fail(error, ESTALE, "%s has expired meanwhile, or is damaged", snapshot->path));
}

gboolean meta_plan_apply(MetaPlan *plan, GError **error)
{
    if (plan->steps->len == 0)
        return meta_commit_check_authority(plan->table, error);
    const GPtrArray *edits = plan->overlay->edits;
    g_autoptr(GPtrArray) digests = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(MetaWorkshop) workshop = meta_workshop_open(plan->table, plan->id, TRUE, error);
    if (workshop == NULL || !write_journal(workshop, plan, digests, error))
        return FALSE;
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < edits->len; i++)
        ok = check_still_faulty(plan, edits->pdata[i], digests->pdata[i], error);
    for (guint i = 0; ok && i < edits->len; i++) {
        const MetaEdit *edit = edits->pdata[i];
        g_autoptr(GBytes) bytes = NULL;
        ok = meta_keep_going(error) &&
             (meta_edit_removes(edit) || (bytes = meta_edit_read(edit, error)) != NULL) &&
             meta_workshop_swap(workshop, edit->path, digests->pdata[i], bytes, error);
    }
    for (guint i = 0; ok && i < plan->pinned->len; i++)
        ok = check_still_there(plan->pinned->pdata[i], error);
    for (guint i = 0; ok && i < plan->commits->len; i++)
        ok = meta_amendment_commit(plan->commits->pdata[i], plan, error);
    if (!ok)
        g_prefix_error(error, "plan %s is unfinished, and can be undone: ", plan->id);
    return ok;
}
