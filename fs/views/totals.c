/* Totals of the live files: for the snapshot, for each partition and for each bucket. */
#include "meta/files/totals.h"
#include "fs/views/views.h"

/* A run of the sorted levels. */
typedef struct {
    const MetaLevelTotals *first;
    const MetaLevelTotals *end;
} Span;

typedef enum { BY_PARTITION, BY_BUCKET } Grouping;

/* Takes the first partition or bucket off `rest`. */
static Span take_group(Span *rest, Grouping grouping)
{
    Span group = {rest->first, rest->first};
    while (group.end < rest->end && group.end->partition == group.first->partition &&
           (grouping == BY_PARTITION || group.end->bucket == group.first->bucket))
        group.end++;
    rest->first = group.end;
    return group;
}

static MetaTotals sum_of(Span span)
{
    MetaTotals sum = META_NO_TOTALS;
    for (const MetaLevelTotals *level = span.first; level < span.end; level++)
        meta_totals_add(&sum, &level->totals);
    return sum;
}

static int compare_level_numbers(gconstpointer a, gconstpointer b)
{
    return META_ORDER(GPOINTER_TO_INT(a), GPOINTER_TO_INT(b));
}

static gboolean write_level(gpointer level, gpointer count, gpointer text)
{
    char name[META_NUMBER_SIZE + 1];
    *meta_format_int(name, GPOINTER_TO_INT(level)) = '\0';
    meta_out_int(text, name, (gint64)GPOINTER_TO_SIZE(count));
    return FALSE;
}

static void write_totals(GString *text, Span span)
{
    MetaTotals sum = sum_of(span);
    meta_out_int(text, "fileCount", sum.file_count);
    meta_out_int(text, "fileSize", sum.file_size);
    meta_out_int(text, "rowCount", sum.row_count);
    meta_out_int(text, "smallFileCount", sum.small_file_count);

    g_autoptr(GTree) counts = g_tree_new(compare_level_numbers);
    for (const MetaLevelTotals *level = span.first; level < span.end; level++) {
        gpointer key = GINT_TO_POINTER(level->level);
        g_tree_insert(
            counts, key,
            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_tree_lookup(counts, key)) + level->totals.file_count));
    }
    meta_out_open(text, "levels");
    g_tree_foreach(counts, write_level, text);
    meta_out_close(text);

    meta_out_wall_clock(text, "lastUpdateTime", sum.last_update);
    meta_out_wall_clock(text, "lastCompactionTime", sum.last_compaction);
}

static gint64 count_groups(Span span, Grouping grouping)
{
    gint64 count = 0;
    for (; span.first < span.end; count++)
        take_group(&span, grouping);
    return count;
}

static gboolean write_summary(Span all, FsOutput *out, GError **error G_GNUC_UNUSED)
{
    gint64 size = sum_of(all).file_size;
    gint64 buckets = count_groups(all, BY_BUCKET);
    gint64 largest = 0;
    for (Span rest = all; rest.first < rest.end;) {
        gint64 bucket_size = sum_of(take_group(&rest, BY_BUCKET)).file_size;
        largest = MAX(largest, bucket_size);
    }
    meta_out_open(out->text, NULL);
    write_totals(out->text, all);
    meta_out_int(out->text, "partitionCount", count_groups(all, BY_PARTITION));
    meta_out_int(out->text, "bucketCount", buckets);
    if (size > 0)
        meta_out_double(out->text, "skew", (double)largest * (double)buckets / (double)size);
    else
        meta_out_null(out->text, "skew");
    meta_out_close(out->text);
    return TRUE;
}

static gboolean write_partitions(Span rest, FsOutput *out, GError **error)
{
    while (rest.first < rest.end) {
        Span partition = take_group(&rest, BY_PARTITION);
        meta_out_open(out->text, NULL);
        meta_out_raw(out->text, "partition", partition.first->partition->json);
        write_totals(out->text, partition);
        meta_out_int(out->text, "bucketCount", count_groups(partition, BY_BUCKET));
        meta_out_close_line(out->text);
        if (!fs_output_flush_if_large(out, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_buckets(Span rest, FsOutput *out, GError **error)
{
    while (rest.first < rest.end) {
        Span bucket = take_group(&rest, BY_BUCKET);
        /* Level-0 files overlap, so each is a run of its own; every higher level is one. */
        gint64 sorted_runs = 0;
        for (const MetaLevelTotals *level = bucket.first; level < bucket.end; level++)
            sorted_runs += level->level == 0 ? level->totals.file_count : 1;
        meta_out_open(out->text, NULL);
        meta_out_raw(out->text, "partition", bucket.first->partition->json);
        meta_out_int(out->text, "bucket", bucket.first->bucket);
        write_totals(out->text, bucket);
        meta_out_int(out->text, "sortedRuns", sorted_runs);
        meta_out_close_line(out->text);
        if (!fs_output_flush_if_large(out, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean render(const FsNode *node, gboolean (*write)(Span, FsOutput *, GError **), FsOutput *out,
                       GError **error)
{
    g_autoptr(MetaResolver) resolver = meta_resolver_new(node->branch, node->schema, META_RESOLVE_KEEP);
    g_autoptr(GArray) levels = meta_snapshot_totals(node->snapshot, node->schema, resolver, error);
    if (levels == NULL)
        return FALSE;
    const MetaLevelTotals *first = (const MetaLevelTotals *)(void *)levels->data;
    return write((Span){first, levels->len > 0 ? first + levels->len : first}, out, error);
}

gboolean fs_render_summary(const FsNode *node, FsOutput *out, GError **error)
{
    return render(node, write_summary, out, error);
}

gboolean fs_render_partitions(const FsNode *node, FsOutput *out, GError **error)
{
    return render(node, write_partitions, out, error);
}

gboolean fs_render_buckets(const FsNode *node, FsOutput *out, GError **error)
{
    return render(node, write_buckets, out, error);
}
