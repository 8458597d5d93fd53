meta_sources += files(
  'bit-slice.c',
  'bitmap.c',
  'bloom-filter.c',
  'container.c',
  'file-index.c',
  'keys.c',
  'range-bitmap.c',
  'slices.c',
)
