meta_sources += files(
  'avro-values.c',
  'avro.c',
  'blob-file.c',
  'claim.c',
  'entry-claims.c',
  'orc-values.c',
  'orc.c',
  'parquet-values.c',
  'parquet.c',
  'reader.c',
  'witness.c',
)
