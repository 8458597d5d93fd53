sketch_sources = files(
  'analyze/analysis.c',
  'analyze/analyze.c',
  'analyze/collector.c',
  'analyze/fingerprint.c',
  'analyze/fingerprint-scans.c',
  'analyze/hashing.c',
  'analyze/newest.c',
  'analyze/parts.c',
  'analyze/previous.c',
  'analyze/publish.c',
  'analyze/result.c',
  'analyze/reuse.c',
  'analyze/scan.c',
  'analyze/staleness.c',
  'analyze/state.c',
  'analyze/summary.c',

  'store/entry.c',
  'store/store.c',
  'store/sweep.c',

  'theta/builder.c',
  'theta/dispatch.c',
  'theta/estimate.c',
  'theta/sketch.c',
)

# theta/dispatch.c chooses among these at run time.
kernel_targets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  kernel_targets += {'avx2': ['-mavx2', '-mbmi2']}
endif
kernels = []
foreach target, flags : kernel_targets
  kernels += static_library('kernels-' + target, 'theta/kernels.c', implicit_include_directories: false,
    c_args: ['-O3', '-DSKETCH_TARGET=' + target] + flags, dependencies: meta)
endforeach

sketch = declare_dependency(
  link_with: static_library('sketch', sketch_sources, implicit_include_directories: false,
    c_args: loop_options, link_whole: kernels, dependencies: meta),
  dependencies: meta)
