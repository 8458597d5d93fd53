// Writing Parquet.
#include "meta/data/arrow/module.h"
