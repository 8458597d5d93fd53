meta_sources += files(
  'column-scan.c',
  'column-values.c',
  'cursor.c',
  'narrow.c',
  'plan.c',
  'rows.c',
  'rules.c',
  'selection.c',
)
