/* Rows as .jsonl: an object a line. */
#include "fs/rows/format.h"

/* Small enough to stay in the processor's cache until it is written. */
#define PIECE_SIZE (256 << 10)

typedef struct {
    FsRowFile file;
    const GPtrArray *fields;
    FsOutput *out;
} Lines;

typedef struct {
    FsRowEncoder encoder;
    const GPtrArray *fields;
    GString *text;
} Encoder;

static gboolean add(FsRowEncoder *base, const MetaValue *row, GError **error G_GNUC_UNUSED)
{
    Encoder *encoder = (Encoder *)base;
    GString *text = encoder->text;
    meta_out_append(text, "{", 1);
    fs_out_row_members(text, encoder->fields, row);
    meta_out_close_line(text);
    base->is_full = text->len >= PIECE_SIZE;
    return TRUE;
}

static gboolean take_piece(FsRowEncoder *base, MetaSlice *piece, GError **error G_GNUC_UNUSED)
{
    GString *text = ((Encoder *)base)->text;
    *piece = meta_slice_of_text(text);
    text->len = 0; /* g_string_truncate() would put a NUL in the piece */
    return TRUE;
}

static void encoder_free(FsRowEncoder *encoder)
{
    g_string_free(((Encoder *)encoder)->text, TRUE);
    g_free(encoder);
}

static FsRowEncoder *new_encoder(const FsRowFile *file)
{
    Encoder *encoder = g_new(Encoder, 1);
    *encoder =
        (Encoder){{add, take_piece, encoder_free, FALSE}, ((const Lines *)file)->fields, g_string_new(NULL)};
    return &encoder->encoder;
}

static gboolean append(FsRowFile *file, MetaSlice piece, GError **error)
{
    return fs_output_write(((Lines *)file)->out, piece, error);
}

static gboolean finish(FsRowFile *file G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return TRUE;
}

static const char *shortest_value(const MetaType *type)
{
    if (meta_type_has_bytes(type))
        return "\"\"";
    if (type->kind == META_DECIMAL)
        return "\"0\"";
    return type->kind == META_BOOLEAN || type->kind == META_DATE || type->kind == META_TIME ||
                   meta_type_is_timestamp(type)
               ? "null"
               : "0";
}

static void lines_free(FsRowFile *file)
{
    g_free(file);
}

FsRowFile *fs_json_lines_new(const GPtrArray *fields, FsOutput *out, GError **error G_GNUC_UNUSED)
{
    Lines *lines = g_new(Lines, 1);
    *lines =
        (Lines){{new_encoder, append, finish, lines_free, .min_row_size = sizeof "{\n" - 1}, fields, out};
    for (guint i = 0; i < fields->len; i++) {
        const MetaField *field = fields->pdata[i];
        lines->file.min_row_size +=
            (gint64)(field->quoted_name.size + strlen(":,") + strlen(shortest_value(&field->type)));
    }
    return &lines->file;
}
