/* What decoder.c compiles and decode.c runs. */
#pragma once

#include "meta/avro/decoder.h"

typedef enum {
    STEP_LONG,
    STEP_BYTES,
    STEP_FIXED,
    STEP_RECORD,
    STEP_ARRAY,
    STEP_MAP,
    STEP_UNION,
    STEP_ENCODED /* keeps the bytes of its one child */
} MetaStepKind;

/* The schema in preorder: a step's children follow it. */
struct MetaDecoderStep {
    MetaStepKind kind;
    int null_branch;            /* 0 or 1 if the value is in a union with null, else -1 */
    guint span;                 /* steps in this subtree, itself included */
    gsize size;                 /* of a STEP_FIXED */
    const MetaBinding *binding; /* NULL to skip the value */
};

struct MetaDecoder {
    GArray *steps;
    gsize record_size;
    void *null_record;
};

/* Sets what `binding` describes, within `parent`, to null. */
void meta_binding_set_null(const MetaBinding *binding, void *parent);
