meta_sources += files(
  'codec.c',
  'container.c',
  'decode.c',
  'plan.c',
  'writer-schema.c',
)
