meta_sources += files(
)
