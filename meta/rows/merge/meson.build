meta_sources += files(
  'key-groups.c',
  'merge.c',
  'run.c',
  'sections.c',
)
