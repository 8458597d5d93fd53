/* Checks the blocks that a reader returns against the claims for their columns. For this folder only. */
#pragma once

#include "sketch/rows/files/reader.h"

/* Takes `entry_claims`, which are as sketch_entry_claims() returns them. */
SketchWitness *sketch_witness_new(const MetaDataFile *file, SketchClaim *entry_claims);
void sketch_witness_free(SketchWitness *witness);

/* Call it after the reader has entered a group. */
void sketch_witness_enter(SketchWitness *witness, const SketchReader *reader);
/* Takes in the reader's blocks. With the last of a group, fails if the group contradicts a claim. */
gboolean sketch_witness_watch(SketchWitness *witness, const SketchReader *reader, GError **error);
