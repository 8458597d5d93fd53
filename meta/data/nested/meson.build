meta_sources += files(
  'avro.c',
  'orc.c',
  'packed.c',
  'parquet-shape.c',
  'parquet.c',
  'shredded-map.c',
)
