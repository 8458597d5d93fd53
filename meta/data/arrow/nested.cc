// Nested Parquet columns.
#include "meta/data/arrow/module.h"
