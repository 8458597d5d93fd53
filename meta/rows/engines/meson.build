meta_sources += files(
  'fold.c',
)
