/* rows/: the rows that a batch read returns. */
#include "fs/rows/export.h"
#include "fs/rows/reads.h"
#include "fs/views/views.h"

static const char readme[] =
    "QUERY.jsonl or QUERY.parquet here has the table's rows, merged as an engine reads them. It is not "
    "listed;\n"
    "ask by name:\n"
    "\n"
    "  cat 'limit 10.jsonl'\n"
    "  cat id=12345.jsonl\n"
    "  cat \"select id,price where dt='2024-01-31' and price>=12.50 limit 100.jsonl\"\n"
    "  cp all.parquet /tmp\n"
    "\n"
    "../where/README has the conditions, and ../records/ the stored versions of a row.\n"
    "After \"Input/output error\", errors.jsonl at the top of the mount says what is wrong.\n";

static gboolean render_json_lines(const FsNode *node, FsOutput *out, GError **error)
{
    return fs_export_rows(node, fs_json_lines_new, out, error);
}

static gboolean render_parquet(const FsNode *node, FsOutput *out, GError **error)
{
    return fs_export_rows(node, fs_parquet_file_new, out, error);
}

#define QUERY .flags = FS_FIXED | FS_NEEDS_SNAPSHOT | FS_READS_ROWS, .bind = fs_bind_query

static const FsSpec query_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = readme},
    {.suffix = ".jsonl", QUERY, .render = render_json_lines},
    {.suffix = ".parquet", QUERY, .render = render_parquet},
    {0},
};

const FsSpec fs_row_rows[] = {
    {.name = "rows",
     .kind = FS_DIRECTORY,
     .flags = FS_UNLISTED,
     .bind = fs_bind_if_has_files,
     .children = query_rows},
    {0},
};
