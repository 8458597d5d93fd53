meta_sources += files(
  'backup.c',
)
