meta_sources += files(
  'blob.c',
  'check.c',
  'draft.c',
  'engines.c',
  'sidecar.c',
  'statistics.c',
)
