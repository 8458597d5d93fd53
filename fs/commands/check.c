#include "fs/commands/findings.h"
#include "fs/jobs/command.h"

/* Returns how many there are, including any that did not fit. */
static guint write_findings(GString *out, const char *key, const MetaReport *report, MetaSeverity severity)
{
    gsize limit = out->len + FS_MAX_FINDINGS_SIZE;
    guint count = 0;
    meta_out_open_array(out, key);
    for (guint i = 0; i < report->findings->len; i++) {
        const MetaFinding *finding = report->findings->pdata[i];
        count += finding->severity == severity;
        if (finding->severity == severity && out->len <= limit)
            fs_out_finding(out, report, finding);
    }
    meta_out_close_array(out);
    return count;
}

static void write_files(GString *out, const char *key, const GPtrArray *files)
{
    if (files == NULL) {
        meta_out_null(out, key);
        return;
    }
    meta_out_open_array(out, key);
    for (guint i = 0; i < files->len; i++) {
        const MetaDirEntry *file = files->pdata[i];
        meta_out_open(out, NULL);
        meta_out_string(out, "path", file->name);
        meta_out_int(out, "size", file->stat.size);
        meta_out_instant(out, "modifiedAt", file->stat.mtime / G_TIME_SPAN_MILLISECOND);
        meta_out_close(out);
    }
    meta_out_close_array(out);
}

static gboolean run(const FsCall *call, GError **error)
{
    MetaCheckOptions options = {.branch = call->branch,
                                .orphans = fs_arguments_flag(call->arguments, "orphans"),
                                .reads_data = fs_arguments_flag(call->arguments, "data"),
                                .progress = call->progress};
    g_auto(MetaReport) report = {0};
    if (!fs_arguments_snapshot(call->arguments, &options.snapshot_id, error) ||
        !meta_check_run(&report, &options, error))
        return FALSE;
    guint problems = write_findings(call->result, "problems", &report, META_PROBLEM);
    guint warnings = write_findings(call->result, "warnings", &report, META_WARNING);
    write_files(call->result, "orphans", report.orphans);
    write_files(call->result, "foreign", report.foreign);
    meta_out_int(call->result, "problemCount", problems);
    meta_out_int(call->result, "warningCount", warnings);
    meta_out_optional(call->result, "newestReadableSnapshotId", report.newest_readable_id);
    meta_out_optional(call->result, "filesRead", options.reads_data ? report.files_read : META_ABSENT);
    meta_out_optional(call->result, "recordsRead", options.reads_data ? report.records_read : META_ABSENT);
    for (guint i = 0; i < report.findings->len; i++) {
        const MetaFinding *first = report.findings->pdata[i];
        if (first->severity == META_PROBLEM)
            return meta_fail(error, FS_FOUND_PROBLEMS, "found %u problem%s: %s: %s", problems,
                             problems > 1 ? "s, the first" : "", first->path, first->message);
    }
    return TRUE;
}

static const FsCommandOption check_options[] = {
    {"snapshot", "ID", "check this snapshot alone"},
    {"orphans", NULL, "also list the files that nothing holds, and those that are not Paimon's"},
    {"data", NULL, "also read the data files, and check their rows"},
    {0},
};

const FsCommand fs_command_check = {.name = "check",
                                    .help = "report what is missing, damaged or inconsistent",
                                    .options = check_options,
                                    .flags = FS_COMMAND_ON_BRANCH | FS_COMMAND_ON_TABLES,
                                    .validate = fs_arguments_check_snapshot,
                                    .run = run};
