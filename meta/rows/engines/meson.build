meta_sources += files(
  'aggregation.c',
  'deduplicate.c',
  'first-row.c',
  'fold.c',
  'functions/aggregator.c',
  'functions/arithmetic.c',
  'functions/choice.c',
  'functions/listagg.c',
  'options.c',
  'partial-update.c',
  'sequence-groups.c',
)
