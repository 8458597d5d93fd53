meta_sources += files(
  'format.c',
  'theta.c',
)
