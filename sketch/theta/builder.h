/* Collects hashes into a sketch. For one thread at a time. */
#pragma once

#include "sketch/theta/sketch.h"

typedef struct {
    guint64 theta;  /* hashes from here up are dropped */
    guint64 *slots; /* an open-addressed set; 0 is a free slot, and DataSketches too ignores that hash */
    gsize mask;
    gsize count;
} SketchBuilder;

/* A `theta` below META_THETA_EXACT saves work, if the result will be united with a sketch of that theta. */
void sketch_builder_init(SketchBuilder *builder, guint64 theta);
void sketch_builder_clear(SketchBuilder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SketchBuilder, sketch_builder_clear)

void sketch_builder_add(SketchBuilder *builder, const guint64 *hashes, gsize count);

/* The sketch of what was added so far. */
MetaTheta *sketch_builder_result(const SketchBuilder *builder);
