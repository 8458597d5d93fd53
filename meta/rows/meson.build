meta_sources += files(
  'column-scan.c',
  'column-values.c',
  'plan.c',
  'rules.c',
  'selection.c',
)
