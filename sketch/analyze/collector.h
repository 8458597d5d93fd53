/* Boils batches of one column's values down to a summary. For one thread at a time. */
#pragma once

#include "meta/types/values.h"
#include "sketch/analyze/summary.h"

typedef struct SketchCollector SketchCollector;

/* `theta` is as for sketch_builder_init(). A collector takes up to 200 kB. */
SketchCollector *sketch_collector_new(const MetaType *type, guint64 theta);

void sketch_collector_add(SketchCollector *collector, const MetaValues *values);

/* Frees the collector. */
SketchSummary *sketch_collector_finish(SketchCollector *collector);
