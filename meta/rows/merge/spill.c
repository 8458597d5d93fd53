#include "meta/rows/merge/spill.h"

#include "meta/base/descriptor.h"
#include "meta/base/limits.h"
#include "meta/base/out.h"
#include "meta/base/spool.h"
#include "meta/types/nested.h"

#include <fcntl.h>

/* For one block of every run together. A block has at least one record, since a key can have one in each. */
#define BLOCKS_MEMORY (16 * META_MIB)
/* A smaller spill never reaches the disk. */
#define PENDING_SIZE (4 * META_MIB)

/* A block is this, and then its records as the items of one nested value. */
typedef struct {
    const MetaSource *source;
    gsize count;
    gsize size;
} BlockHeader;

/* The first item of a record. The second is its failure, and the others are its values. */
typedef struct {
    gint64 position;
    gint64 sequence;
    gint64 integer_key;
    guint8 kind;
    guint8 deleted;
} __attribute__((packed)) RecordHeader;
enum { HEADER_ITEM, FAILURE_ITEM, FIRST_VALUE_ITEM };

struct MetaSpill {
    MetaType record_type;
    guint field_count;
    gsize block_memory;
    int fd;
    gint64 written;
    GString *pending;       /* what follows that */
    BlockHeader last_block; /* of the run that is being written; it is pending */
};

struct MetaSpilledRun {
    MetaSpill *spill;
    gint64 offset;
    gint64 end;
    gsize most_records; /* in a block */
    MetaRecordBatch *batch;
    guint8 *block;
};

MetaSpill *meta_spill_new(const MetaField *const *fields, guint field_count, gsize run_count)
{
    MetaMember *items = g_new0(MetaMember, FIRST_VALUE_ITEM + field_count);
    items[HEADER_ITEM].type.kind = items[FAILURE_ITEM].type.kind = META_VARBINARY;
    for (guint i = 0; i < field_count; i++)
        items[FIRST_VALUE_ITEM + i].type = fields[i]->type;
    MetaSpill *spill = g_new(MetaSpill, 1);
    *spill = (MetaSpill){
        .record_type = {.kind = META_ROW, .members = items, .member_count = FIRST_VALUE_ITEM + field_count},
        .field_count = field_count,
        .block_memory = MIN(BLOCKS_MEMORY / run_count, PENDING_SIZE / 16),
        .fd = -1,
        .pending = g_string_new(NULL)};
    return spill;
}

void meta_spill_free(MetaSpill *spill)
{
    if (spill->fd >= 0)
        close(spill->fd);
    g_free((gpointer)spill->record_type.members);
    g_string_free(spill->pending, TRUE);
    g_free(spill);
}

static gboolean fail_on_disk(const char *cause, GError **error)
{
    return meta_fail(error, EIO,
                     "a merge of this many runs needs room in %s: %s; set TMPDIR to another directory",
                     g_get_tmp_dir(), cause);
}

static gboolean flush(MetaSpill *spill, GError **error)
{
    if (spill->fd < 0 && (spill->fd = meta_temporary_file(error)) < 0)
        return FALSE;
    if (!meta_write_all(spill->fd, meta_slice_of_text(spill->pending)))
        return fail_on_disk(g_strerror(errno), error);
    spill->written += (gint64)spill->pending->len;
    g_string_truncate(spill->pending, 0);
    return TRUE;
}

MetaSpilledRun *meta_spilled_run_new(MetaSpill *spill)
{
    gint64 start = spill->written + (gint64)spill->pending->len;
    spill->last_block.source = NULL;
    MetaSpilledRun *run = g_new(MetaSpilledRun, 1);
    *run = (MetaSpilledRun){.spill = spill, .offset = start, .end = start};
    return run;
}

void meta_spilled_run_free(MetaSpilledRun *run)
{
    g_free(run->batch);
    g_free(run->block);
    g_free(run);
}

static void pack_record(MetaSpill *spill, const MetaRecordBatch *batch, gsize at)
{
    const MetaMember *items = spill->record_type.members;
    RecordHeader header = {batch->positions[at], batch->sequences[at], batch->integer_keys[at],
                           (guint8)batch->kinds[at], batch->deleted[at]};
    const char *failure = batch->failures[at];
    meta_nested_append(spill->pending, &items[HEADER_ITEM].type,
                       &(MetaValue){.bytes = {(const guint8 *)&header, sizeof header}});
    meta_nested_append(spill->pending, &items[FAILURE_ITEM].type,
                       &(MetaValue){failure == NULL, .bytes = {(const guint8 *)failure,
                                                               failure != NULL ? strlen(failure) + 1 : 0}});
    for (guint i = 0; i < spill->field_count; i++)
        meta_nested_append(spill->pending, &items[FIRST_VALUE_ITEM + i].type, &batch->columns[i][at]);
}

gboolean meta_spilled_run_append(MetaSpilledRun *run, MetaRecord record, gboolean stays_with_last,
                                 GError **error)
{
    MetaSpill *spill = run->spill;
    BlockHeader *last = &spill->last_block;
    gboolean is_full =
        last->count * meta_record_batch_cost(spill->field_count) + last->size >= spill->block_memory;
    if (last->source != record.batch->source || (is_full && !stays_with_last)) {
        if (spill->pending->len >= PENDING_SIZE && !flush(spill, error))
            return FALSE;
        *last = (BlockHeader){record.batch->source, 0, 0};
        meta_out_append(spill->pending, last, sizeof *last);
    }
    gsize start = spill->pending->len - last->size;
    pack_record(spill, record.batch, record.at);
    *last = (BlockHeader){last->source, last->count + 1, spill->pending->len - start};
    memcpy(spill->pending->str + start - sizeof *last, last, sizeof *last);
    run->end = spill->written + (gint64)spill->pending->len;
    run->most_records = MAX(run->most_records, last->count);
    return TRUE;
}

/* A block is wholly on the disk, or wholly pending. */
static gboolean take(MetaSpilledRun *run, void *out, gsize size, GError **error)
{
    const MetaSpill *spill = run->spill;
    gint64 offset = run->offset;
    run->offset += (gint64)size;
    if (offset >= spill->written) {
        memcpy(out, spill->pending->str + (offset - spill->written), size);
        return TRUE;
    }
    for (gsize done = 0; done < size;) {
        gssize count = pread(spill->fd, (guint8 *)out + done, size - done, offset + (gint64)done);
        if (count == 0 || (count < 0 && errno != EINTR))
            return fail_on_disk(g_strerror(count == 0 ? EIO : errno), error);
        done += MAX(count, 0);
    }
    return TRUE;
}

static void unpack_record(MetaNestedIter *items, MetaRecordBatch *batch, guint field_count, gsize at)
{
    MetaValue item;
    RecordHeader header;
    meta_nested_next(items, &item);
    memcpy(&header, item.bytes.data, sizeof header);
    batch->positions[at] = header.position;
    batch->sequences[at] = header.sequence;
    batch->integer_keys[at] = header.integer_key;
    batch->kinds[at] = header.kind;
    batch->deleted[at] = header.deleted;
    meta_nested_next(items, &item);
    batch->failures[at] = item.is_null ? NULL : (const char *)item.bytes.data;
    for (guint i = 0; i < field_count; i++)
        meta_nested_next(items, &batch->columns[i][at]);
}

const MetaRecordBatch *meta_spilled_run_next(MetaSpilledRun *run, GError **error)
{
    const MetaSpill *spill = run->spill;
    if (run->batch == NULL)
        run->batch = meta_record_batch_new(spill->field_count, run->most_records);
    run->batch->count = 0;
    if (run->offset == run->end)
        return run->batch;
    BlockHeader header;
    if (!meta_keep_going(error) || !take(run, &header, sizeof header, error))
        return NULL;
    run->block = g_realloc(run->block, header.size);
    if (!take(run, run->block, header.size, error))
        return NULL;
    run->batch->source = header.source;
    run->batch->count = header.count;
    MetaNestedIter items = {.type = &spill->record_type, .rest = {run->block, header.size}};
    for (gsize at = 0; at < header.count; at++)
        unpack_record(&items, run->batch, spill->field_count, at);
    return run->batch;
}
