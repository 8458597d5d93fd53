meta_sources += files(
  'deduplicate.c',
  'first-row.c',
  'fold.c',
  'partial-update.c',
)
