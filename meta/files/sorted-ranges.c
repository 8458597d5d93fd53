#include "meta/files/sorted-ranges.h"

#include "meta/files/sorted-files.h"

/* About what is rendered for each column of a range. */
#define COLUMN_TEXT_SIZE 150

typedef struct {
    MetaRowRangesFunc visit;
    gpointer user;
} Visiting;

static gboolean visit_ranges(gpointer data, MetaFileSet *files, MetaSlice text G_GNUC_UNUSED, GError **error)
{
    const Visiting *visiting = data;
    g_autoptr(GArray) ranges = meta_row_ranges(files);
    return visiting->visit(visiting->user, ranges, error);
}

gboolean meta_row_ranges_visit(const MetaSnapshot *snapshot, MetaSchema *schema, MetaRowRangesFunc visit,
                               gpointer user, GError **error)
{
    static const MetaBatchWork work = {meta_place_by_row_ids, .deliver = visit_ranges};
    return meta_files_in_batches(snapshot, schema, &work, &(Visiting){visit, user}, error);
}

typedef struct {
    MetaRowRangeWriter write;
    MetaTextFunc take_text;
    gpointer user;
} Rendering;

static gboolean write_ranges(gpointer data, MetaFileSet *files, GString *text, GError **error G_GNUC_UNUSED)
{
    const Rendering *rendering = data;
    g_autoptr(GArray) ranges = meta_row_ranges(files);
    for (guint i = 0; i < ranges->len; i++)
        rendering->write(text, &g_array_index(ranges, MetaRowRange, i), files->schema);
    return TRUE;
}

static gboolean pass_text(gpointer data, MetaFileSet *files G_GNUC_UNUSED, MetaSlice text, GError **error)
{
    const Rendering *rendering = data;
    return rendering->take_text(rendering->user, text, error);
}

gboolean meta_row_ranges_render(const MetaSnapshot *snapshot, MetaSchema *schema, MetaRowRangeWriter write,
                                MetaTextFunc take_text, gpointer user, GError **error)
{
    const MetaBatchWork work = {meta_place_by_row_ids, write_ranges, pass_text,
                                (gsize)schema->fields->len * COLUMN_TEXT_SIZE};
    return meta_files_in_batches(snapshot, schema, &work, &(Rendering){write, take_text, user}, error);
}
