/* The formats that Arrow reads, for manifests and data files alike. */
#pragma once

/* NOLINTNEXTLINE(modernize-*, performance-enum-size): C++ includes this too. */
typedef enum { META_PARQUET, META_ORC } MetaColumnarFormat;
