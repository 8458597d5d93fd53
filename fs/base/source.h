/* What the first argument of either program names, and how a child is told the same. */
#pragma once

#include "fs/base/options.h"
#include "meta/base/properties.h"

/* Set in the environment of a child. */
#define FS_CHILD_VARIABLE "PAIMONFS_CHILD"

#define FS_SOURCE_HELP                                                                                  \
    "TABLE is a table or a warehouse, as a directory or an s3://, oss://, hdfs:// or webhdfs:// URI;\n" \
    "or the YAML file of a REST, Hive, JDBC or filesystem catalog."

typedef struct {
    const FsOptions *options;
    char *location;          /* normalized: a table, a warehouse, or a catalog's file */
    MetaProperties *catalog; /* the options in that file; else NULL */
} FsSource;

/* A child reads the catalog's options from its environment: the file may have changed, or been a pipe. */
gboolean fs_source_init(FsSource *source, const FsOptions *options, const char *location, GError **error);
void fs_source_clear(FsSource *source);

/* Secrets reach a child this way, where other users cannot see them. */
GStrv fs_source_child_environment(const FsSource *source);
