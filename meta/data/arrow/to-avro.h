/* Manifests that are ORC or Parquet files, as the Avro that everything else reads. */
#pragma once

#include "meta/data/arrow/interface.h"
#include "meta/storage/storage.h"

/*
 * An uncompressed Avro container with the same records. Every field may be
 * null, and a timestamp is its writer's wall clock in milliseconds. It can crash: see converter.h.
 */
GBytes *meta_columnar_to_avro(MetaFile *file, MetaColumnarFormat format, GError **error);
