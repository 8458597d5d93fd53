/* A manifest entry as JSON. Each function writes members into the object that is open. */
#pragma once

#include "fs/tree/node.h"
#include "meta/manifest/bounds.h"
#include "meta/manifest/resolver.h"
#include "meta/manifest/scan.h"

/* One thread's means of writing records. */
typedef struct {
    GString *text;
    MetaResolver *resolver;
    const MetaSchema *schema;
    /* Set by META_RESOLVE_OWN_NAMES: a row that does not fit its schema is shown as {"raw": base64}. */
    gboolean shows_raw;
    gboolean hides_keys;
    gconstpointer user;

    GString *path;
    GArray *sequences;
} FsRecordWriter;

void fs_record_writer_init(FsRecordWriter *writer, MetaBranch *branch, MetaSchema *schema,
                           MetaResolveFlags flags);
void fs_record_writer_clear(FsRecordWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FsRecordWriter, fs_record_writer_clear)

/* `path` alone, and the whole file record. */
gboolean fs_write_path(FsRecordWriter *writer, const MetaEntry *entry, GError **error);
gboolean fs_write_file(FsRecordWriter *writer, const MetaEntry *entry, GError **error);
void fs_write_kind(GString *text, gint64 kind);
gboolean fs_write_partition(FsRecordWriter *writer, MetaSlice row, GError **error);

/* Objects by column name, under `key`. `source`, unless NULL, is the key for the sequences' origin. */
gboolean fs_write_value_stats(FsRecordWriter *writer, const char *key, const MetaEntry *entry,
                              GError **error);
gboolean fs_write_key_stats(FsRecordWriter *writer, const char *key, const MetaEntry *entry, GError **error);
gboolean fs_write_sequences(FsRecordWriter *writer, const char *source, const char *key,
                            const MetaEntry *entry, GError **error);

/* Statistics over `columns`, an array of MetaColumn; raw if they do not fit, or if `columns` is NULL. */
void fs_write_stats_or_raw(GString *text, const char *key, const MetaStats *stats, const GArray *columns);

/* Opens an object under the column's name, and writes its `fieldId`. */
static inline void fs_open_column(GString *text, const MetaField *field)
{
    meta_out_raw(text, NULL, field->quoted_name);
    meta_out_append(text, ":{", 2);
    meta_out_int(text, "fieldId", field->id);
}

/* null for a null array. */
void fs_write_string_array(GString *text, const char *key, const MetaArray *array);
void fs_write_int_array(GString *text, const char *key, const MetaArray *array);

/* Writes a whole line for an entry, or nothing. It runs on several threads, each with a writer of its own. */
typedef gboolean (*FsLineFunc)(FsRecordWriter *writer, const MetaEntry *entry, GError **error);

/* The line of files.jsonl. */
gboolean fs_write_file_line(FsRecordWriter *writer, const MetaEntry *entry, GError **error);

typedef struct {
    FsLineFunc line;
    gconstpointer user; /* becomes each writer's */
    MetaResolveFlags flags;
} FsLines;

/* Lines for the node's live files, or for all entries of `refs`: in manifest order, under its schema. */
gboolean fs_render_live_lines(const FsNode *node, FsLines lines, FsOutput *out, GError **error);
gboolean fs_render_entry_lines(const FsNode *node, const GPtrArray *refs, FsLines lines, FsOutput *out,
                               GError **error);
