meta_sources += files(
  'by-key.c',
  'by-plan.c',
  'by-timeline.c',
  'changes.c',
  'filter.c',
  'history.c',
  'record-lives.c',
  'sortable.c',
  'timeline.c',
)
