/* A Parquet or ORC file, read by Apache Arrow through a MetaFile. For one thread at a time. */
#pragma once

#include "meta/data/arrow/nested.h"
#include "meta/data/arrow/orc-view.h"
#include "meta/table/schema.h"

/* One opening of the file by Arrow. */
typedef struct {
    MetaFile *file;
    MetaArrowFile *handle;
    GError *read_error; /* what the storage said, which is a better reason than Arrow's */
} MetaArrowReader;

typedef struct {
    MetaFile *file;
    const MetaArrow *arrow;
    gboolean reads_ahead;
    MetaOrcLayout *orc;    /* NULL for Parquet */
    MetaOrcStripe *stripe; /* the one last entered */
    MetaArrowReader reader;
    MetaArrowReader lone_stripe; /* in its place for a stripe whose maps may have null keys */
    MetaArrowReader fractions;   /* of the ORC timestamps last asked for */
    GArray *group_starts;        /* gint64: the first row of each row group or stripe, then the row count */
} MetaColumnar;

/* Errors here do not blame the file. `request_size` is 0 for a local file: see read-ahead.h. */
MetaColumnar *meta_columnar_open(MetaFile *file, MetaColumnarFormat format, MetaOrcTimestamps timestamps,
                                 gsize request_size, GError **error);
void meta_columnar_free(MetaColumnar *columnar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaColumnar, meta_columnar_free)

/* Those of the top-level columns, in order. The strings are borrowed. */
GPtrArray *meta_columnar_names(const MetaColumnar *columnar);

static inline guint meta_columnar_group_count(const MetaColumnar *columnar)
{
    return columnar->group_starts->len - 1;
}

/* With the count of groups, this is the file's count of rows. */
static inline gint64 meta_columnar_group_start(const MetaColumnar *columnar, guint group)
{
    return g_array_index(columnar->group_starts, gint64, group);
}

/* Call one of these before reading a group. The second returns the numbers of the columns of `fields`. */
gboolean meta_columnar_enter(MetaColumnar *columnar, guint group, const int *columns, gsize column_count,
                             GError **error);
int *meta_columnar_enter_fields(MetaColumnar *columnar, guint group, const MetaField *const *fields,
                                gsize field_count, GError **error);

/* Parquet only. A field that is not scalar has no number, and is found in this way. */
gboolean meta_columnar_find_node(MetaColumnar *columnar, const MetaField *field, MetaParquetNode *node,
                                 GError **error);

/* Fails with the reason why the last call of `columnar->arrow` did. */
gboolean meta_columnar_fail(MetaColumnar *columnar, GError **error);

/* A group's rows in batches. Zero it to start. */
typedef struct {
    MetaColumnar *columnar;
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray batch;
} MetaBatches;

/* With no columns, all are read. */
gboolean meta_batches_open(MetaBatches *batches, MetaColumnar *columnar, guint group, const int *columns,
                           gsize column_count, int batch_rows, GError **error);
/* The timestamps in these columns of the stripe last entered, as meta_orc_view_stripe() has them. One at a
 * time.
 */
gboolean meta_batches_open_fractions(MetaBatches *batches, MetaColumnar *columnar, const int *columns,
                                     gsize column_count, int batch_rows, GError **error);
/* Replaces `batch`. Running out of rows is damage: the caller knows how many the group has. */
gboolean meta_batches_next(MetaBatches *batches, GError **error);
void meta_batches_clear(MetaBatches *batches);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaBatches, meta_batches_clear)

static inline gboolean meta_arrow_bit(const void *bits, gint64 index)
{
    return ((const guint8 *)bits)[index / 8] >> (index % 8) & 1;
}

/* Here and below `row` does not include the array's own offset. */
static inline gboolean meta_arrow_is_null(const struct ArrowArray *array, gint64 row)
{
    return array->null_count != 0 && array->buffers[0] != NULL &&
           !meta_arrow_bit(array->buffers[0], array->offset + row);
}

/* `format` is that of a boolean or of a signed integer; any other stands for 64 bits. */
static inline gint64 meta_arrow_integer(const struct ArrowArray *array, char format, gint64 row)
{
    const void *values = array->buffers[1];
    row += array->offset;
    switch (format) {
    case 'b':
        return meta_arrow_bit(values, row);
    case 'c':
        return ((const gint8 *)values)[row];
    case 's':
        return ((const gint16 *)values)[row];
    case 'i':
        return ((const gint32 *)values)[row];
    default:
        return ((const gint64 *)values)[row];
    }
}

static inline MetaSlice meta_arrow_bytes(const struct ArrowArray *array, gint64 row)
{
    const gint32 *offsets = (const gint32 *)array->buffers[1] + array->offset + row;
    return offsets[1] > offsets[0]
               ? (MetaSlice){(const guint8 *)array->buffers[2] + offsets[0], offsets[1] - offsets[0]}
               : meta_slice_of_string("");
}
