meta_sources += files(
  'parquet.c',
)
