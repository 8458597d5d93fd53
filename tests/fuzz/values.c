/* Rows, deletion vectors, sketches, commands and options, which need no table. */
#include "fs/base/options.h"
#include "fs/jobs/arguments.h"
#include "fs/jobs/input.h"
#include "meta/deletion/vector.h"
#include "meta/types/row.h"
#include "sketch/theta/sketch.h"
#include "tests/fuzz/harness.h"

#include <zlib.h>

void fuzz_row(char **arguments G_GNUC_UNUSED, MetaSlice body)
{
    static const int precisions[] = {0, 3, 9, 18, 38};
    MetaRow row;
    if (!meta_row_open(&row, body, meta_row_arity(body), "the row", NULL))
        return;
    g_autoptr(GString) out = g_string_new("{");
    /* The first two fields and the last: those between differ only in taking more time. */
    for (gsize field = 0; field < row.arity; field = field == 1 ? MAX(row.arity - 1, 2) : field + 1) {
        for (MetaTypeKind kind = 0; kind <= META_BLOB; kind++) {
            gboolean is_time = kind >= META_TIME;
            gsize count = kind == META_DECIMAL ? G_N_ELEMENTS(precisions) : is_time ? 3 : 1;
            for (gsize i = 0; i < count; i++) {
                MetaType type = {kind, precisions[i], is_time ? 0 : precisions[i], .nullable = TRUE};
                MetaValue value;
                if (!meta_row_get(&row, field, &type, &value, NULL))
                    continue;
                g_assert_cmpint(meta_value_compare(&type, &value, &value), ==, 0);
                meta_out_value(out, "value", &type, &value);
            }
        }
    }
    meta_out_close_line(out);
    fuzz_assert_json_lines(meta_slice_of_text(out));
}

/* The body is framed with its size and checksum, which a fuzzer would never guess. */
void fuzz_vector(char **arguments G_GNUC_UNUSED, MetaSlice body)
{
    const gint64 frame_size = 8;
    g_autoptr(GString) framed = g_string_new("\x01");
    fuzz_append_be32(framed, body.size);
    meta_out_append(framed, body.data, body.size);
    fuzz_append_be32(framed, crc32_z(0, body.data, body.size));
    g_autoptr(MetaFile) file = fuzz_file_of(meta_slice_of_text(framed));

    for (gint64 counted = 0; counted <= frame_size; counted += frame_size) {
        MetaDeletionRef ref = {
            .offset = 1, .length = (gint64)body.size + counted, .cardinality = META_ABSENT};
        g_autoptr(MetaDeletionVector) vector = meta_deletion_vector_read(file, &ref, NULL);
        if (vector == NULL)
            continue;
        gint64 last = meta_deletion_vector_last(vector);
        guint64 kept = G_MAXUINT64;
        g_assert_cmpint(meta_deletion_vector_cardinality(vector) - 1, <=, last);
        if (last < 0 || last > 1 << 20)
            continue;
        meta_deletion_vector_apply(vector, last, 64, &kept);
        g_assert_cmphex(kept, ==, G_MAXUINT64 << 1);
    }
}

void fuzz_sketch(char **arguments G_GNUC_UNUSED, MetaSlice body)
{
    g_autoptr(MetaTheta) sketch = meta_theta_parse(body, NULL);
    if (sketch == NULL)
        return;
    g_autoptr(GString) out = g_string_new("{");
    sketch_out_estimate(out, sketch);
    meta_out_close_line(out);
    fuzz_assert_json_lines(meta_slice_of_text(out));

    g_autoptr(MetaTheta) united = meta_theta_union(sketch, sketch);
    g_autoptr(MetaTheta) common = sketch_theta_intersection(sketch, united);
    g_assert_cmpuint(common->count, ==, MIN(sketch->count, META_THETA_K));
    g_autoptr(GBytes) bytes = meta_theta_serialize(sketch);
    g_autoptr(MetaTheta) again = meta_theta_parse(meta_slice_of_bytes(bytes), NULL);
    g_assert_nonnull(again);
    g_assert_cmpmem(again->hashes, again->count * sizeof(guint64), sketch->hashes,
                    sketch->count * sizeof(guint64));
}

void fuzz_command(char **arguments G_GNUC_UNUSED, MetaSlice body)
{
    g_auto(GStrv) words = memchr(body.data, '\n', body.size) == NULL ? fs_line_split(body, NULL) : NULL;
    g_auto(FsArguments) parsed = {0};
    g_autoptr(GError) error = NULL;
    if (words == NULL || words[0] == NULL || !fs_arguments_parse(&parsed, words, &error))
        return;
    g_autofree char *line = fs_line_join(words);
    g_auto(GStrv) again = fs_line_split(meta_slice_of_string(line), NULL);
    g_assert_cmpstrv(again, words);
}

static GString *submitted;

FUZZ_REPLACEMENT(fs_jobs_submit, note_line);
gboolean note_line(FsJobs *jobs G_GNUC_UNUSED, MetaSlice line, GError **error G_GNUC_UNUSED)
{
    meta_out_append(submitted, line.data, line.size);
    g_string_append_c(submitted, '\n');
    return TRUE;
}

/* The first byte of each write sets its size. However they fall, the lines must be the body's. */
void fuzz_control(char **arguments G_GNUC_UNUSED, MetaSlice body)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    FsInput input = {0};
    submitted = lines;
    for (gsize at = 0, size = 0; at < body.size; at += size) {
        size = MIN(body.data[at] + 1U, body.size - at);
        g_assert_true(fs_input_write(&input, NULL, (MetaSlice){body.data + at, size}, NULL));
    }
    if (fs_input_is_unfinished(&input))
        meta_out_append(lines, input.unfinished->str, input.unfinished->len);
    g_assert_true(meta_slice_equal(meta_slice_of_text(lines), body));
    fs_input_clear(&input);
}

/* A job gets its mount's options spelled anew, and must read the same ones. */
void fuzz_options(char **arguments G_GNUC_UNUSED, MetaSlice body)
{
    g_autofree char *list = meta_slice_dup(body);
    g_autoptr(FsOptions) options = fs_options_parse((const char *[]){list, NULL}, NULL);
    if (options == NULL)
        return;
    g_ptr_array_add(options->ours, NULL);
    g_autoptr(FsOptions) again = fs_options_parse((const char *const *)options->ours->pdata, NULL);
    g_assert_nonnull(again);
    g_assert_cmpint(again->read_only, ==, options->read_only);
    g_assert_cmpint(again->cache_size, ==, options->cache_size);
    g_assert_cmpstrv((GStrv)again->external->pdata, (GStrv)options->external->pdata);
}
