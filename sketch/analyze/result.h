/* What a run of analyze has done, and the same as its job's result. */
#pragma once

#include "sketch/analyze/analyze.h"
#include "sketch/analyze/previous.h"
#include "sketch/analyze/scan.h"

typedef struct {
    SketchAnalysis *analysis; /* NULL if the branch has no snapshot */
    SketchPrevious previous;
    SketchReading reading;
    GPtrArray *listed;     /* const MetaField *: the columns of the new statistics */
    MetaAudience audience; /* of a commit, if the run was to make one */
    gint64 committed_id;
    char *part;
} SketchResult;

void sketch_result_clear(SketchResult *result);

/* Appends members to the object that is open. */
void sketch_out_result(GString *out, const SketchRequest *request, const SketchResult *result);
