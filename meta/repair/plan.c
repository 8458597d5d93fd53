#include "meta/repair/plan.h"

#include "meta/base/name.h"
#include "meta/repair/amendment.h"
#include "meta/repair/workshop.h"

static void step_free(gpointer data)
{
    MetaStep *step = data;
    if (step->loses != NULL) {
        g_ptr_array_unref(step->loses->partitions);
        g_ptr_array_unref(step->loses->files);
        g_free(step->loses->min_key);
        g_free(step->loses->max_key);
    }
    g_free(step->loses);
    g_free(step->path);
    g_free(step->reason);
    g_free(step);
}

MetaPlan *meta_plan_new(MetaTable *table)
{
    MetaPlan *plan = g_new(MetaPlan, 1);
    *plan = (MetaPlan){.table = g_atomic_rc_box_acquire(table),
                       .uuid = g_uuid_string_random(),
                       .steps = g_ptr_array_new_with_free_func(step_free),
                       .overlay = meta_overlay_new(table->storage),
                       .commits = g_ptr_array_new_with_free_func((GDestroyNotify)meta_amendment_free),
                       .pinned = g_ptr_array_new_with_free_func((GDestroyNotify)meta_snapshot_unref),
                       .branches = g_string_new(NULL),
                       .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       .watch = meta_mishap_watch_open(),
                       .unmended = g_ptr_array_new(),
                       .history = g_ptr_array_new()};
    plan->draft = meta_table_with(table, table->config, &plan->overlay->storage);
    return plan;
}

void meta_plan_free(MetaPlan *plan)
{
    g_ptr_array_unref(plan->commits);
    g_ptr_array_unref(plan->pinned);
    g_ptr_array_unref(plan->steps);
    g_ptr_array_unref(plan->unmended);
    g_ptr_array_unref(plan->history);
    meta_report_clear(&plan->report);
    meta_table_unref(plan->draft);
    meta_storage_unref(&plan->overlay->storage);
    meta_table_unref(plan->table);
    g_string_free(plan->branches, TRUE);
    g_hash_table_unref(plan->seen);
    g_clear_pointer(&plan->watch, meta_mishap_watch_close);
    g_free(plan->id);
    g_free(plan->uuid);
    g_free(plan);
}

MetaStep *meta_plan_step(MetaPlan *plan, const char *action, const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    MetaStep *step = g_new(MetaStep, 1);
    *step = (MetaStep){action, g_strdup(path), g_strdup_vprintf(format, arguments), NULL};
    va_end(arguments);
    g_ptr_array_add(plan->steps, step);
    return step;
}

MetaLoss *meta_step_lose(MetaStep *step, gint64 records)
{
    step->loses = g_new(MetaLoss, 1);
    *step->loses = (MetaLoss){.partitions = g_ptr_array_new_with_free_func(g_free),
                              .records = records,
                              .files = g_ptr_array_new_with_free_func(g_free)};
    return step->loses;
}

/* An object of the values by name; NULL if the row does not fit the fields. */
static char *describe_row(const GPtrArray *fields, MetaSlice serialized)
{
    g_autoptr(GString) out = g_string_new("{");
    MetaRow row;
    if (!meta_row_open(&row, serialized, fields->len, "", NULL))
        return NULL;
    for (guint i = 0; i < fields->len; i++) {
        const MetaField *field = fields->pdata[i];
        MetaValue value;
        if (!meta_row_get(&row, i, &field->type, &value, NULL))
            return NULL;
        meta_out_name(out, field->name);
        meta_out_value(out, NULL, &field->type, &value);
    }
    meta_out_close(out);
    return g_strdup(out->str);
}

void meta_loss_add_partition(MetaLoss *loss, const MetaSchema *schema, MetaSlice partition)
{
    g_autofree char *text = describe_row(schema->partition_keys, partition);
    if (text != NULL && !g_ptr_array_find_with_equal_func(loss->partitions, text, g_str_equal, NULL))
        g_ptr_array_add(loss->partitions, g_steal_pointer(&text));
}

void meta_loss_set_keys(MetaLoss *loss, const MetaSchema *schema, const MetaEntry *entry)
{
    /* Under that option, an entry's range is not one of primary keys. */
    if (schema->trimmed_keys->len == 0 || meta_schema_overrides_key_order(schema))
        return;
    loss->min_key = describe_row(schema->trimmed_keys, entry->min_key);
    loss->max_key = describe_row(schema->trimmed_keys, entry->max_key);
}

char *meta_plan_new_name(MetaPlan *plan, const char *prefix, const char *suffix)
{
    return g_strdup_printf("%s%s-%u%s", prefix, plan->uuid, plan->name_count++, suffix);
}

void meta_plan_put_text(MetaPlan *plan, const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
    meta_overlay_put(plan->overlay, path, bytes);
}

void meta_plan_expect(MetaPlan *plan, const MetaBranch *branch, const char *path)
{
    if (g_hash_table_contains(plan->seen, path))
        return;
    g_autoptr(MetaStored) stored = meta_table_read(branch->table, path, NULL);
    g_hash_table_insert(plan->seen, g_strdup(path),
                        stored != NULL ? meta_content_digest(stored->bytes) : g_strdup(""));
}

void meta_plan_put_hint(MetaPlan *plan, const MetaBranch *branch, const char *path, gint64 id)
{
    meta_plan_expect(plan, branch, path);
    meta_plan_put_text(plan, path, "%" G_GINT64_FORMAT, id);
}

const MetaStep *meta_plan_first_loss(const MetaPlan *plan)
{
    for (guint i = 0; i < plan->steps->len; i++)
        if (((const MetaStep *)plan->steps->pdata[i])->loses != NULL)
            return plan->steps->pdata[i];
    return NULL;
}

static void write_json(GString *out, const char *key, const char *json)
{
    meta_out_raw(out, key, meta_slice_of_string(json != NULL ? json : "null"));
}

static void write_loss(GString *out, const MetaLoss *loss)
{
    meta_out_open(out, "loses");
    if (loss->partitions->len == 0) {
        meta_out_null(out, "partitions");
    } else {
        meta_out_open_array(out, "partitions");
        for (guint i = 0; i < loss->partitions->len; i++)
            write_json(out, NULL, loss->partitions->pdata[i]);
        meta_out_close_array(out);
    }
    write_json(out, "minKey", loss->min_key);
    write_json(out, "maxKey", loss->max_key);
    meta_out_optional(out, "records", loss->records);
    meta_out_open_array(out, "unreferenced");
    for (guint i = 0; i < loss->files->len; i++)
        meta_out_string(out, NULL, loss->files->pdata[i]);
    meta_out_close_array(out);
    meta_out_close(out);
}

static void write_steps(GString *out, const MetaPlan *plan)
{
    meta_out_open_array(out, "steps");
    for (guint i = 0; i < plan->steps->len; i++) {
        const MetaStep *step = plan->steps->pdata[i];
        meta_out_open(out, NULL);
        meta_out_string(out, "action", step->action);
        meta_out_string(out, "path", step->path);
        meta_out_string(out, "reason", step->reason);
        if (step->loses != NULL)
            write_loss(out, step->loses);
        else
            meta_out_null(out, "loses");
        meta_out_close(out);
    }
    meta_out_close_array(out);
}

void meta_out_plan(GString *out, const MetaPlan *plan)
{
    meta_out_string(out, "id", plan->id);
    write_steps(out, plan);
}

static gboolean describe_branch(GString *out, MetaBranch *branch, GError **error)
{
    g_autoptr(MetaIds) ids = meta_branch_ids(branch, META_SNAPSHOTS, error);
    if (ids == NULL)
        return FALSE;
    gint64 latest_id = ids->count > 0 ? ids->ids[ids->count - 1] : 0;
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSnapshot) latest = ids->count > 0 ? meta_snapshot_load(branch, latest_id, &failure) : NULL;
    meta_out_open(out, NULL);
    meta_out_string(out, "branch", branch->name);
    meta_out_int(out, "earliestId", ids->count > 0 ? ids->ids[0] : 0);
    meta_out_int(out, "latestId", latest_id);
    meta_out_string(out, "deltaManifestList", latest != NULL ? latest->lists[META_DELTA_LIST].name : NULL);
    meta_out_close_line(out);
    return meta_forgive_loss(failure, error);
}

/*
 * What could not be read may have allowed a better remedy, or a second answer. Only a verified copy is right
 * regardless, and not that of a snapshot, whose id several commits can have had.
 */
static gboolean rule_out_mishap(MetaPlan *plan, GError **error)
{
    g_autoptr(MetaMishapWatch) watch = g_steal_pointer(&plan->watch);
    gboolean only_restores = TRUE;
    for (guint i = 0; i < plan->steps->len; i++) {
        const MetaStep *step = plan->steps->pdata[i];
        g_autoptr(MetaBranch) branch = meta_snapshot_path_parse(plan->table, step->path, &(gint64){0});
        only_restores &= g_str_equal(step->action, "restore") && branch == NULL;
    }
    if (only_restores || meta_mishap_rule_out(watch, error))
        return TRUE;
    g_prefix_error(error, "no plan is safe until this is put right: ");
    return FALSE;
}

gboolean meta_plan_seal(MetaPlan *plan, GError **error)
{
    g_autoptr(GPtrArray) branches = meta_branches_list(plan->draft, error);
    if (branches == NULL)
        return FALSE;
    for (guint i = 0; i < branches->len; i++)
        if (!describe_branch(plan->branches, branches->pdata[i], error))
            return FALSE;
    if (!rule_out_mishap(plan, error))
        return FALSE;
    g_autoptr(GString) text = g_string_new(plan->branches->str);
    write_steps(text, plan);
    MetaHash hash = meta_hash(meta_slice_of_text(text));
    for (guint i = 0; i < plan->overlay->edits->len; i++) {
        const MetaEdit *edit = plan->overlay->edits->pdata[i];
        if (edit->bytes != NULL)
            hash = meta_hash_extend(hash, meta_slice_of_bytes(edit->bytes));
    }
    plan->id = g_strdup_printf("%0*" G_GINT64_MODIFIER "x", META_PLAN_ID_LENGTH, hash.low);
    return TRUE;
}

MetaBranch *meta_snapshot_path_parse(MetaTable *table, const char *path, gint64 *id)
{
    static const char prefix[] = META_BRANCH_DIRECTORY "/" META_BRANCH_PREFIX;
    const char *series = g_strrstr(path, "snapshot/");
    if (series == NULL || !meta_name_parse_id(series, "snapshot/snapshot-", id))
        return NULL;
    if (series == path)
        return meta_branch_new(table, META_MAIN_BRANCH);
    if (!g_str_has_prefix(path, prefix) || series <= path + strlen(prefix) || series[-1] != '/')
        return NULL;
    g_autofree char *name = g_strndup(path + strlen(prefix), series - 1 - path - strlen(prefix));
    return meta_branch_new(table, name);
}
