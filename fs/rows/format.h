/* How rows become a file. Encoders make pieces of it on any threads, and the file is given those in order. */
#pragma once

#include "fs/tree/output.h"
#include "meta/table/schema.h"
#include "meta/types/value.h"

/* A format embeds these first. */
typedef struct FsRowEncoder FsRowEncoder;
struct FsRowEncoder {
    /* `row` has a value for each of the file's fields. */
    gboolean (*add)(FsRowEncoder *encoder, const MetaValue *row, GError **error);
    /* The rows since the last piece, which must be some. It lasts until the next call. */
    gboolean (*take_piece)(FsRowEncoder *encoder, MetaSlice *piece, GError **error);
    void (*free)(FsRowEncoder *encoder);
    gboolean is_full; /* it is time to take a piece */
};

typedef struct FsRowFile FsRowFile;
struct FsRowFile {
    FsRowEncoder *(*new_encoder)(const FsRowFile *file);
    gboolean (*append)(FsRowFile *file, MetaSlice piece, GError **error);
    gboolean (*finish)(FsRowFile *file, GError **error);
    void (*free)(FsRowFile *file);
    gint64 min_row_size; /* 0 if the rows are compressed */
    gint64 piece_rows;   /* pieces of fewer rows are wasteful */
};

/* `fields` (const MetaField *) and `out` are borrowed. */
typedef FsRowFile *(*FsRowFormat)(const GPtrArray *fields, FsOutput *out, GError **error);

/* A member for each of `fields`, into the JSON object that is open. */
static inline void fs_out_row_members(GString *text, const GPtrArray *fields, const MetaValue *row)
{
    for (guint i = 0; i < fields->len; i++) {
        const MetaField *field = fields->pdata[i];
        meta_out_raw(text, NULL, field->quoted_name);
        meta_out_append(text, ":", 1);
        meta_out_value(text, NULL, &field->type, &row[i]);
    }
}

FsRowFile *fs_json_lines_new(const GPtrArray *fields, FsOutput *out, GError **error);
FsRowFile *fs_parquet_file_new(const GPtrArray *fields, FsOutput *out, GError **error);
