meta_sources += files(
  'branches.c',
  'check.c',
  'directories.c',
  'entries.c',
  'files.c',
  'findings.c',
  'levels.c',
  'reads.c',
  'sequences.c',
  'statistics.c',
  'vectors.c',
)
