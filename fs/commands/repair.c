#include "fs/commands/findings.h"
#include "fs/commands/plans.h"
#include "meta/commit/authority.h"
#include "meta/repair/journal.h"

static gboolean validate(const FsArguments *arguments, GError **error)
{
    const char *undo = fs_arguments_value(arguments, "undo");
    const char *id = undo != NULL ? undo : fs_arguments_value(arguments, "plan");
    gboolean applies = fs_arguments_flag(arguments, "apply");
    if (undo != NULL &&
        (applies || fs_arguments_flag(arguments, "from") || fs_arguments_flag(arguments, "data")))
        return meta_fail(error, EINVAL, "--undo takes no other option");
    if (!applies && (fs_arguments_flag(arguments, "accept-loss") || fs_arguments_flag(arguments, "plan")))
        return meta_fail(error, EINVAL, "--accept-loss and --plan need --apply");
    return id == NULL || meta_plan_id_is_valid(id) ||
           meta_fail(error, EINVAL, "\"%s\" is not the id of a plan, which has %d hexadecimal digits", id,
                     META_PLAN_ID_LENGTH);
}

static gboolean undo(const FsCall *call, const char *id, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!meta_plan_undo(call->table, id, paths, error))
        return FALSE;
    g_ptr_array_add(paths, NULL);
    meta_out_string(call->result, "id", id);
    meta_out_strv(call->result, "undone", (const char *const *)paths->pdata);
    return TRUE;
}

static void write_findings(GString *out, const char *key, const MetaPlan *plan, const GPtrArray *findings)
{
    gsize limit = out->len + FS_MAX_FINDINGS_SIZE;
    meta_out_open_array(out, key);
    for (guint i = 0; i < findings->len && out->len < limit; i++)
        fs_out_finding(out, &plan->report, findings->pdata[i]);
    meta_out_close_array(out);
}

static gboolean run(const FsCall *call, GError **error)
{
    const FsArguments *arguments = call->arguments;
    if (fs_arguments_flag(arguments, "undo"))
        return undo(call, fs_arguments_value(arguments, "undo"), error);
    gboolean applies = fs_arguments_flag(arguments, "apply");
    g_auto(GStrv) sources = fs_arguments_values(arguments, "from");
    const MetaRepairOptions options = {(const char *const *)sources, call->progress,
                                       fs_arguments_flag(arguments, "data")};
    g_autoptr(MetaPlan) plan = !applies || meta_commit_check_authority(call->table, error)
                                   ? meta_plan_repair(call->table, &options, error)
                                   : NULL;
    if (plan == NULL)
        return FALSE;
    const char *agreed = fs_arguments_value(arguments, "plan");
    if (agreed != NULL && !g_str_equal(agreed, plan->id))
        return meta_fail(error, ESTALE,
                         "plan %s no longer holds; `repair` without --apply shows the one that does", agreed);
    const MetaStep *loss =
        applies && !fs_arguments_flag(arguments, "accept-loss") ? meta_plan_first_loss(plan) : NULL;
    if (applies && loss == NULL && !meta_plan_apply(plan, error))
        return FALSE;

    fs_out_plan(call->result, plan, applies && loss == NULL);
    write_findings(call->result, "unmended", plan, plan->unmended);
    write_findings(call->result, "leftInHistory", plan, plan->history);
    if (loss != NULL)
        return meta_fail(
            error, FS_FOUND_PROBLEMS,
            "nothing was changed, since a step loses rows and --accept-loss is not given: %s: %s", loss->path,
            loss->reason);
    const MetaFinding *first = plan->unmended->len > 0 ? plan->unmended->pdata[0] : NULL;
    return first == NULL ||
           meta_fail(error, FS_FOUND_PROBLEMS, "no remedy for %u problem%s: %s: %s", plan->unmended->len,
                     plan->unmended->len > 1 ? "s, the first" : "", first->path, first->message);
}

static const FsCommandOption options[] = {
    {"from", "BACKUP" FS_REPEATABLE, "restore lost files from this copy of the table"},
    {"data", NULL, "also read the data files, and mend what check --data finds"},
    {"apply", NULL, "carry the plan out; needs a catalog or -o direct_commit"},
    {"accept-loss", NULL, "even if a step loses rows"},
    {"plan", "ID", "only if it is still this plan"},
    {"undo", "ID", "take back a repair, a rollback, a tag or an untag"},
    {0},
};

const FsCommand fs_command_repair = {.name = "repair",
                                     .help = "plan how to mend what check finds, with the least loss",
                                     .options = options,
                                     .validate = validate,
                                     .run = run};
