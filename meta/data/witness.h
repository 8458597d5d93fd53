/* Checks the blocks that a reader returns against the claims for their columns. For this folder only. */
#pragma once

#include "meta/data/reader.h"

/* Takes `entry_claims`, which are as meta_entry_claims() returns them. */
MetaWitness *meta_witness_new(const MetaDataFile *file, MetaColumnClaim *entry_claims);
void meta_witness_free(MetaWitness *witness);

/* Call it after the reader has entered a group. */
void meta_witness_enter(MetaWitness *witness, const MetaDataReader *reader);
/* Fails if the reader's blocks contradict a claim. Counts and sums are checked once a group is read whole. */
gboolean meta_witness_watch(MetaWitness *witness, const MetaDataReader *reader, GError **error);
