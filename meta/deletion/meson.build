meta_sources += files(
  'deletions.c',
  'vector.c',
)
