#include "fs/display/results.h"

#include "fs/display/findings.h"
#include "fs/display/grid.h"
#include "fs/display/outline.h"
#include "fs/display/plan.h"

static gint64 total_size(const MetaJson *files)
{
    gint64 total = 0;
    META_JSON_FOREACH (file, files)
        total += fs_get_int(file, "size");
    return total;
}

static void show_files(FsScreen *screen, const MetaJson *files)
{
    g_autoptr(FsGrid) grid = fs_grid_new(screen, "rl");
    int count = 0;
    META_JSON_FOREACH (file, files)
        if (count++ < FS_SHOWN_ITEMS)
            fs_grid_add_all(grid, FS_PLAIN,
                            FS_WORDS(fs_size(fs_get_int(file, "size")).text, fs_get_text(file, "path")));
    fs_grid_show(grid, 2);
    fs_screen_more(screen, count, FS_SHOWN_ITEMS);
}

static FsStyle summarize_check(const MetaJson *result, GString *line)
{
    gint64 problems = fs_get_int(result, "problemCount");
    gint64 warnings = fs_get_int(result, "warningCount");
    g_string_append(line, problems > 0 ? fs_counted(problems, "problem").text : "no problems");
    if (warnings > 0)
        g_string_append_printf(line, ", %s", fs_counted(warnings, "warning").text);
    if (fs_get_length(result, "orphans") > 0)
        g_string_append_printf(line, ", %s", fs_counted(fs_get_length(result, "orphans"), "orphan").text);
    return problems > 0 ? FS_BAD : warnings > 0 ? FS_WARN : FS_GOOD;
}

static void show_file_section(FsScreen *screen, const MetaJson *files, const char *noun)
{
    if (files == NULL)
        return;
    fs_screen_gap(screen);
    if (meta_json_first(files) == NULL)
        fs_screen_wrap(screen, FS_PLAIN, "no %ss", noun);
    else
        fs_screen_wrap(screen, FS_BOLD, "%s, %s", fs_counted(meta_json_count(files), noun).text,
                       fs_size(total_size(files)).text);
    show_files(screen, files);
}

static void detail_check(FsScreen *screen, const FsArguments *arguments, const MetaJson *result)
{
    gint64 problems = fs_get_int(result, "problemCount");
    gint64 readable = fs_get_int(result, "newestReadableSnapshotId");
    if (readable != META_ABSENT)
        fs_screen_wrap(screen, FS_PLAIN, "The newest readable snapshot is %s.", fs_id(readable).text);
    else if (problems > 0)
        fs_screen_wrap(screen, FS_PLAIN, "No snapshot is readable.");
    fs_show_outline(screen, result, 0,
                    FS_WORDS("branch", "problems", "warnings", "orphans", "foreign", "problemCount",
                             "warningCount", "newestReadableSnapshotId"));
    fs_show_findings(screen, meta_json_get(result, "problems"), problems, "problem", FS_BAD);
    fs_show_findings(screen, meta_json_get(result, "warnings"), fs_get_int(result, "warningCount"), "warning",
                     FS_WARN);
    show_file_section(screen, meta_json_get(result, "orphans"), "orphan");
    show_file_section(screen, meta_json_get(result, "foreign"), "foreign file");
    if (problems > 0)
        fs_screen_next(screen, "To see what can be mended, without changing anything", NULL,
                       FS_WORDS("repair", fs_arguments_flag(arguments, "data") ? "--data" : NULL));
}

static FsStyle summarize_analyze(const MetaJson *result, GString *line)
{
    if (meta_json_get(result, "analyzedSnapshotId") == NULL) {
        g_string_append(line, "no snapshot to analyze");
        return FS_PLAIN;
    }
    g_string_append_printf(line, "%s in snapshot %s, %s read, ",
                           fs_counted(fs_get_int(result, "mergedRecordCount"), "row").text,
                           fs_id(fs_get_int(result, "analyzedSnapshotId")).text,
                           fs_counted(fs_get_int(result, "filesRead"), "file").text);
    if (fs_get_flag(result, "committed"))
        g_string_append_printf(line, "published as snapshot %s",
                               fs_id(fs_get_int(result, "snapshotId")).text);
    else
        g_string_append(line, "nothing committed");
    return FS_GOOD;
}

static void detail_analyze(FsScreen *screen, const FsArguments *arguments G_GNUC_UNUSED,
                           const MetaJson *result)
{
    g_autoptr(FsGrid) grid = fs_grid_new(screen, "lrl");
    fs_grid_add_all(grid, FS_DIM, FS_WORDS("column", "distinct", ""));
    META_JSON_FOREACH (column, meta_json_get(result, "ndv")) {
        const char *withheld = meta_json_text(meta_json_get(result, "withheld"), column->key);
        g_autofree char *note = g_strconcat("withheld ", withheld, NULL);
        /* An estimate can exceed the rows. */
        gint64 distinct = MIN((gint64)(fs_real_of(column) + 0.5), fs_get_int(result, "mergedRecordCount"));
        fs_grid_add_all(grid, FS_PLAIN, FS_WORDS(column->key, fs_count(distinct).text));
        fs_grid_add(grid, FS_DIM, withheld != NULL ? note : "");
    }
    META_JSON_FOREACH (column, meta_json_get(result, "skipped")) {
        g_autofree char *note = g_strconcat("skipped: ", meta_json_as_text(column), NULL);
        fs_grid_add_all(grid, FS_PLAIN, FS_WORDS(column->key, "-"));
        fs_grid_add(grid, FS_DIM, note);
    }
    if (fs_get_length(result, "ndv") + fs_get_length(result, "skipped") > 0)
        fs_grid_show(grid, 2);
    fs_show_outline(screen, result, 0,
                    FS_WORDS("branch", "committed", "snapshotId", "analyzedSnapshotId", "mergedRecordCount",
                             "filesRead", "columnsRead", "ndv", "skipped", "withheld"));
}

static FsStyle summarize_cleanup(const MetaJson *result, GString *line)
{
    const MetaJson *removed = meta_json_get(result, "removed");
    if (meta_json_first(removed) == NULL)
        g_string_append(line, "nothing to delete");
    else
        g_string_append_printf(line, "%s %s, %s", fs_get_flag(result, "dryRun") ? "would delete" : "deleted",
                               fs_counted(meta_json_count(removed), "file").text,
                               fs_size(total_size(removed)).text);
    g_string_append_printf(line, "; %s kept", fs_counted(fs_get_int(result, "keptCount"), "file").text);
    return FS_GOOD;
}

static void detail_cleanup(FsScreen *screen, const FsArguments *arguments G_GNUC_UNUSED,
                           const MetaJson *result)
{
    show_files(screen, meta_json_get(result, "removed"));
}

static FsStyle summarize_any(const MetaJson *result G_GNUC_UNUSED, GString *line)
{
    g_string_append(line, "done");
    return FS_GOOD;
}

static void detail_any(FsScreen *screen, const FsArguments *arguments G_GNUC_UNUSED, const MetaJson *result)
{
    fs_show_outline(screen, result, 2, FS_WORDS("branch"));
}

typedef struct {
    const char *command;
    FsStyle (*summarize)(const MetaJson *result, GString *line);
    void (*detail)(FsScreen *screen, const FsArguments *arguments, const MetaJson *result);
} Layout;

static const Layout *layout_of(const FsCommand *command)
{
    static const Layout layouts[] = {
        {"check", summarize_check, detail_check},          {"analyze", summarize_analyze, detail_analyze},
        {"cleanup", summarize_cleanup, detail_cleanup},    {"repair", fs_summarize_plan, fs_detail_plan},
        {"rollback", fs_summarize_change, fs_detail_plan}, {"tag", fs_summarize_change, fs_detail_plan},
        {"untag", fs_summarize_change, fs_detail_plan},    {NULL, summarize_any, detail_any},
    };
    const Layout *layout = layouts;
    while (layout->command != NULL && !g_str_equal(layout->command, command->name))
        layout++;
    return layout;
}

void fs_show_result(FsScreen *screen, const FsArguments *arguments, const MetaJson *result)
{
    const Layout *layout = layout_of(arguments->command);
    const char *branch = meta_json_text(result, "branch");
    g_autoptr(GString) line = g_string_new(arguments->command->name);
    if (branch != NULL)
        g_string_append_printf(line, " on branch %s", branch);
    FsStyle style = layout->summarize(result, g_string_append(line, ": "));
    fs_screen_wrap(screen, style, "%s", line->str);
    layout->detail(screen, arguments, result);
}

static void show_sum(FsScreen *screen, const char *command, const MetaJson *result)
{
    static const char *const counts[][2] = {{"succeededCount", "succeeded"},
                                            {"withProblemsCount", "with problems"},
                                            {"failedCount", "failed"},
                                            {"skippedCount", "skipped"}};
    g_autoptr(GString) line = g_string_new(fs_counted(fs_get_int(result, "tableCount"), "table").text);
    for (gsize i = 0; i < G_N_ELEMENTS(counts); i++)
        if (fs_get_int(result, counts[i][0]) > 0)
            g_string_append_printf(line, ", %s %s", fs_count(fs_get_int(result, counts[i][0])).text,
                                   counts[i][1]);
    gboolean is_well = fs_get_int(result, "succeededCount") + fs_get_int(result, "skippedCount") ==
                       fs_get_int(result, "tableCount");
    fs_screen_gap(screen);
    fs_screen_wrap(screen, is_well ? FS_GOOD : FS_BAD, "%s: %s", command, line->str);
}

void fs_show_all_tables(FsScreen *screen, const FsArguments *arguments, const MetaJson *result)
{
    const MetaJson *troubled = NULL;
    g_autoptr(FsGrid) grid = fs_grid_new(screen, "ll");
    META_JSON_FOREACH (table, meta_json_get(result, "tables")) {
        const MetaJson *own = meta_json_get(table, "result");
        const char *state = fs_get_text(table, "state");
        g_autofree char *name = fs_table_name(table);
        g_autoptr(GString) line = g_string_new(NULL);
        FsStyle style = g_str_equal(state, "failed") ? FS_BAD : FS_DIM;
        if (own != NULL)
            style = layout_of(arguments->command)->summarize(own, line);
        else
            g_string_printf(line, "%s: %s", state, fs_get_text(table, "error"));
        fs_grid_add(grid, FS_PLAIN, name);
        fs_grid_add(grid, style, line->str);
        if (style == FS_BAD && troubled == NULL && meta_json_get(table, "table") != NULL)
            troubled = table;
    }
    fs_grid_show(grid, 0);
    show_sum(screen, arguments->command->name, result);
    if (troubled != NULL) {
        g_autofree char *option = fs_table_option(troubled);
        fs_screen_next(screen, "For the details of a table", option,
                       FS_WORDS("check", fs_arguments_flag(arguments, "data") ? "--data" : NULL));
    }
}
