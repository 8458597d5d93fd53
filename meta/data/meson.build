meta_sources += files(
  'avro.c',
  'claim.c',
  'entry-claims.c',
  'orc.c',
  'parquet-values.c',
  'parquet.c',
  'reader.c',
  'witness.c',
)
