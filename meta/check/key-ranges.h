/* The least and the greatest key that a data file's entry gives. */
#pragma once

#include "meta/files/file-set.h"

typedef enum { META_LEAST_KEY, META_GREATEST_KEY } MetaKeyEnd;

/* Sets `key`, which has room for the layout's keys. FALSE if it has none, or one that cannot be compared. */
gboolean meta_file_key(const MetaDataFile *file, MetaKeyEnd end, MetaValue *key);

/* `layout` gives the types. */
int meta_keys_compare(const MetaLayout *layout, const MetaValue *a, const MetaValue *b);
/* The same for two keys as an entry stores them. 0 if one cannot be read. */
int meta_key_rows_compare(const MetaSchema *schema, MetaSlice left, MetaSlice right);

typedef enum { META_KEYS_APART, META_KEYS_MAY_MEET, META_KEYS_MEET } MetaKeyMeeting;

/* Whether two files have a key in common. Those whose keys cannot be compared count as apart. */
MetaKeyMeeting meta_files_meet(const MetaDataFile *a, const MetaDataFile *b);

/* Where the files of the bucket end that starts at `first`, among the sorted files of a plan. */
guint meta_files_bucket_end(const GArray *files, guint first);

/* The path by which a finding names the file. */
char *meta_file_finding_path(const MetaDataFile *file);
