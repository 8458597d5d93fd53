meta_sources += files(
  'blob.c',
  'cast-text.c',
  'cast.c',
  'java-hash.c',
  'literal.c',
  'nested.c',
  'row.c',
  'type.c',
  'value.c',
  'values.c',
)
