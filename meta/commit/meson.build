meta_sources += files(
  'commit.c',
  'hint.c',
  'lists.c',
  'loss.c',
  'refusal.c',
  'successor.c',
  'tip.c',
  'widen.c',
)
