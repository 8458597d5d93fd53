#include "fs/rows/size-bound.h"

/* Files at higher levels count singly, which only lowers the bound. */
#define MAX_LEVELS 32

static gint64 deleted_rows(const MetaSource *source)
{
    if (source->deletions == NULL)
        return 0;
    gint64 cardinality = source->deletions->cardinality;
    return cardinality >= 0 ? MIN(cardinality, source->file->row_count) : source->file->row_count;
}

/* A sorted run has each key once, and only a retract removes one; any record in its file may be one. */
static double merged_rows(const MetaUnit *unit)
{
    double levels[MAX_LEVELS] = {0};
    double longest_run = 0;
    double retracts = 0;
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++) {
        const MetaDataFile *file = source->file;
        double run = (double)(file->row_count - deleted_rows(source));
        if (file->has_retracts || file->retracts_unknown)
            retracts += (double)file->row_count;
        if (file->level > 0 && file->level < MAX_LEVELS)
            run = levels[file->level] += run;
        if (file->bucket >= 0)
            longest_run = MAX(longest_run, run);
    }
    return MAX(longest_run - retracts, 0);
}

static void add_unit(FsSizeBound *bound, const MetaUnit *unit)
{
    double undeleted = (double)unit->stored_rows;
    double bytes = 0;
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++) {
        undeleted -= (double)deleted_rows(source);
        bytes += (double)source->file->file_size;
    }
    double rows = unit->kind == META_UNIT_MERGE ? merged_rows(unit) : undeleted;
    if (rows > 0) {
        bound->rows += rows;
        bound->stored_bytes += bytes * rows / (double)unit->stored_rows;
    }
}

FsSizeBound fs_size_bound(const FsReads *reads)
{
    FsSizeBound bound = {0};
    for (guint i = 0; reads->query->condition == NULL && i < reads->reads->len; i++) {
        const GArray *units = g_array_index(reads->reads, MetaRead, i).plan->units;
        for (guint unit = 0; unit < units->len; unit++)
            add_unit(&bound, &g_array_index(units, MetaUnit, unit));
    }
    double limit = (double)reads->query->limit;
    return bound.rows > limit ? (FsSizeBound){limit, bound.stored_bytes * limit / bound.rows} : bound;
}
