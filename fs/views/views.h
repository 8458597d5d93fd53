/* The rows of the tree's directories, and what several of them share. */
#pragma once

#include "fs/tree/node.h"

extern const FsSpec fs_table_rows[];         /* root.c */
extern const FsSpec fs_branch_rows[];        /* branch.c */
extern const FsSpec fs_latest_rows[];        /* latest.c */
extern const FsSpec fs_snapshot_rows[];      /* snapshot.c */
extern const FsSpec fs_analysis_rows[];      /* sketches.c */
extern const FsSpec fs_sidecars_rows[];      /* sidecars.c */
extern const FsSpec fs_row_rows[];           /* rows.c */
extern const FsSpec fs_stored_record_rows[]; /* stored-records.c */
extern const FsSpec fs_index_content_rows[]; /* index-contents.c */
extern const FsSpec fs_manifest_rows[];      /* manifests.c */
extern const FsSpec fs_command_rows[];       /* jobs.c */
extern const FsSpec fs_backup_rows[];        /* backup.c */
extern const FsSpec fs_diff_rows[];          /* diff.c */
extern const FsSpec fs_diff_rows_rows[];     /* diff-rows.c */
extern const FsSpec fs_log_rows[];           /* log.c */
extern const FsSpec fs_where_rows[];         /* where.c */
extern const FsSpec fs_audit_rows[];         /* audit.c */
extern const FsSpec fs_file_rows[];          /* files.c */
extern const FsSpec fs_statistics_rows[];    /* statistics.c: the root's, and a snapshot's */
extern const FsSpec fs_snapshot_statistics_rows[];

/* For `list`. Takes `names`, which is NULL if loading it failed. `bind` needs meta_name_decode(). */
gboolean fs_list_names(MetaNames *names, MetaNameSink *stems);
void fs_list_number(gint64 number, MetaNameSink *stems);

/* For `render`: a JSON file or a hint of the table, byte for byte. */
gboolean fs_render_stored(const FsNode *node, const char *path, FsOutput *out, GError **error);

/* For `bind`: makes the node a snapshot directory, or stand in one. ENOENT if there is no such file. */
gboolean fs_bind_snapshot(FsNode *node, MetaSeries series, const char *name, GError **error);

/* The same for a snapshot's id. */
gboolean fs_bind_snapshot_id(FsNode *node, const char *stem, GError **error);

/* The same for a snapshot's id, or "tag-" and a tag's name. */
gboolean fs_bind_version(FsNode *node, const char *stem, GError **error);

/* For `bind`: in the root, opens the default branch. */
gboolean fs_bind_branch(FsNode *node, const char *stem, GError **error);

/* For a link to `id` between `prefix` and `suffix`. ENOENT for META_ABSENT. */
gboolean fs_bind_link(FsNode *node, const char *prefix, gint64 id, const char *suffix, GError **error);
gboolean fs_render_link(const FsNode *node, FsOutput *out, GError **error);

/* For `bind`: ENOENT in a decoupled changelog that no longer has its snapshot's files. */
gboolean fs_bind_if_has_files(FsNode *node, const char *stem, GError **error);
/* The same, and also if it no longer has the index manifest. */
gboolean fs_bind_if_has_indexes(FsNode *node, const char *stem, GError **error);

/* For `bind`: takes a file's time. ENOENT if it is gone; other failures are left for the read to report. */
gboolean fs_bind_stored_file(FsNode *node, MetaTable *files, const char *path, GError **error);

gboolean fs_render_errors(const FsNode *node, FsOutput *out, GError **error); /* root.c */

/* The files of a branch's directory, in listings.c. */
void fs_write_schema_keys(GString *text, const MetaSchema *schema); /* schemaId, partitionKeys, primaryKeys */
gboolean fs_render_table(const FsNode *node, FsOutput *out, GError **error);
gboolean fs_render_snapshots(const FsNode *node, FsOutput *out, GError **error);
gboolean fs_render_tags(const FsNode *node, FsOutput *out, GError **error);
gboolean fs_render_consumers(const FsNode *node, FsOutput *out, GError **error);

/* The files of a snapshot directory, by the source file that has them. */
gboolean fs_render_files(const FsNode *node, FsOutput *out, GError **error); /* files.c */
gboolean fs_render_file_stats(const FsNode *node, FsOutput *out, GError **error);
gboolean fs_render_column_sequences(const FsNode *node, FsOutput *out, GError **error);
gboolean fs_render_changes(const FsNode *node, FsOutput *out, GError **error);
gboolean fs_render_manifests(const FsNode *node, FsOutput *out, GError **error); /* manifests.c */
gboolean fs_render_summary(const FsNode *node, FsOutput *out, GError **error);   /* totals.c */
gboolean fs_render_partitions(const FsNode *node, FsOutput *out, GError **error);
gboolean fs_render_buckets(const FsNode *node, FsOutput *out, GError **error);
gboolean fs_render_row_ranges(const FsNode *node, FsOutput *out, GError **error); /* row-ranges.c */
gboolean fs_render_indexes(const FsNode *node, FsOutput *out, GError **error);    /* indexes.c */

/* manifests/<name>.jsonl for an index manifest, in indexes.c. */
gboolean fs_render_index_manifest(const FsNode *node, FsOutput *out, GError **error);
