meta_sources += files(
  'cast-text.c',
  'cast.c',
  'literal.c',
  'row.c',
  'type.c',
  'value.c',
  'values.c',
)
