fs_sources += files(
  'export.c',
  'in-order.c',
  'json-lines.c',
  'parquet-columns.c',
  'parquet-file.c',
  'parquet-schema.c',
  'query.c',
  'reads.c',
  'size-bound.c',
)
