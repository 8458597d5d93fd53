meta_sources += files(
  'cast-text.c',
  'cast.c',
  'literal.c',
  'nested.c',
  'row.c',
  'type.c',
  'value.c',
  'values.c',
)
