meta_sources += files(
  'condition-rows.c',
  'condition-words.c',
  'condition.c',
  'digest.c',
  'extent.c',
  'file-set.c',
  'file-tree.c',
  'lineage.c',
  'pruner.c',
  'row-range.c',
  'row-windows.c',
  'totals.c',
)
