/* where/: the files of a snapshot that may hold certain rows. */
#include "fs/views/record.h"
#include "fs/views/views.h"
#include "meta/files/pruner.h"

static const char readme[] =
    "CONDITION.jsonl here has the record of each file that may hold such a row. It is not listed; ask by "
    "name:\n"
    "\n"
    "  jq -r .path id=12345.jsonl\n"
    "  jq -r .path \"dt IN ('2024-01-30', '2024-01-31') AND price>=12.50.jsonl\"\n"
    "\n"
    "As in SQL, there are = != < <= > >= IN, BETWEEN, IS NULL, NOT, AND, OR and parentheses.\n"
    "Spell a value as files.jsonl would, in 'quotes' if it could be misread; write %2F for a slash\n"
    "and %25 for a percent sign. A file with unknown bounds is kept.\n"
    "After \"Input/output error\", errors.jsonl at the top of the mount says what is wrong.\n";

static gboolean bind_condition(FsNode *node, const char *stem, GError **error)
{
    fs_node_set_item(node, stem);
    if (node->schema == NULL)
        return TRUE;
    g_autoptr(MetaCondition) condition = meta_condition_parse(stem, node->schema, error);
    return condition != NULL;
}

static gboolean matching_line(FsRecordWriter *writer, const MetaEntry *entry, GError **error)
{
    MetaVerdict verdict = META_FILE_MAY_MATCH;
    return meta_pruner_judge(writer->user, writer->resolver, entry, &verdict, error) &&
           (verdict != META_FILE_MAY_MATCH || fs_write_file_line(writer, entry, error));
}

static gboolean render_matches(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaCondition) condition = meta_condition_parse(node->item, node->schema, error);
    g_autoptr(MetaPruner) pruner =
        condition != NULL ? meta_pruner_new(condition, node->branch, node->schema) : NULL;
    return pruner != NULL &&
           fs_render_live_lines(node, (FsLines){.line = matching_line, .user = pruner}, out, error);
}

const FsSpec fs_where_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = readme},
    {.suffix = ".jsonl",
     .flags = FS_FIXED | FS_NEEDS_SCHEMA,
     .bind = bind_condition,
     .render = render_matches},
    {0},
};
