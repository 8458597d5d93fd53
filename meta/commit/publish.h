/* Making a snapshot appear: through a server, under a lock, or with neither. For this folder only. */
#pragma once

#include "meta/commit/commit.h"

/* Creates a file only if it is absent, where the storage can; else the name must be known to be free. */
MetaCreation meta_commit_create(const MetaCommit *commit, const MetaNewFile *file, GError **error);

/* META_OVERTAKEN if another writer has come first. */
gboolean meta_commit_publish(MetaCommit *commit, MetaChange *change, const MetaSuccessor *successor,
                             GError **error);
