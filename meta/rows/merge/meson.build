meta_sources += files(
  'merge.c',
  'run.c',
  'sections.c',
)
