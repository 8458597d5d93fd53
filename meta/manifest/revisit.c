/* Decoding one entry again. Its block is cached, since its neighbours are mostly wanted next. */
#include "meta/manifest/scan.h"

typedef struct {
    MetaDecoder *decoder;
    gint64 count;
    gsize size;
    guint8 inflated[];
} Block;

static void block_clear(gpointer block)
{
    meta_decoder_unref(((Block *)block)->decoder);
}

static void block_unref(Block *block)
{
    g_atomic_rc_box_release_full(block, block_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Block, block_unref)

typedef struct {
    MetaTable *table;
    const char *name;
    gint64 offset;
} Request;

static gboolean fail_as_changed(GError **error)
{
    return meta_damaged(error, "it has changed since it was last read");
}

static gpointer load_block(gpointer user, gsize *cost, GError **error)
{
    Request *request = user;
    g_autoptr(MetaAvroFile) avro = meta_manifest_open(request->table, request->name, error);
    g_autoptr(MetaDecoder) decoder = avro != NULL ? meta_entry_decoder(avro, error) : NULL;
    g_auto(MetaAvroBatch) batch = {0};
    g_auto(MetaInflater) inflater = {0};
    if (decoder == NULL || !meta_avro_read_batch(avro, &request->offset, 0, &batch, error) ||
        !(batch.blocks->len > 0 || fail_as_changed(error)))
        return NULL;
    const MetaAvroBlock *stored = &g_array_index(batch.blocks, MetaAvroBlock, 0);
    MetaSlice inflated;
    if (!meta_inflate(&inflater, avro->codec, stored->stored, &inflated, error))
        return NULL;

    *cost = sizeof(Block) + inflated.size;
    Block *block = g_atomic_rc_box_alloc(*cost);
    *block = (Block){g_steal_pointer(&decoder), stored->count, inflated.size};
    memcpy(block->inflated, inflated.data, inflated.size);
    return block;
}

static gboolean decode_entry(const Block *block, guint32 index, MetaEntry *entry, GError **error)
{
    MetaCursor cursor = meta_cursor_of((MetaSlice){block->inflated, block->size});
    if (index >= block->count)
        return fail_as_changed(error);
    for (guint32 i = 0; i <= index; i++)
        if (!meta_decoder_read(block->decoder, &cursor, entry, error))
            return FALSE;
    return meta_entry_check(entry, error);
}

gboolean meta_manifest_visit_at(MetaTable *table, const MetaManifestRef *ref, MetaEntryPosition position,
                                MetaEntryFunc visit, gpointer user, GError **error)
{
    static const MetaCacheKind kind = {load_block, (GDestroyNotify)block_unref};
    g_autofree char *key = g_strdup_printf("%s/%u", ref->name, position.block);
    g_autoptr(Block) block = meta_table_cached(table, &kind, key, META_FOREVER,
                                               &(Request){table, ref->name, position.block}, error);
    MetaEntry entry;
    if (block != NULL && decode_entry(block, position.index, &entry, error)) {
        entry.manifest = ref;
        entry.position = position;
        if (visit(user, &entry, error))
            return TRUE;
    }
    g_autofree char *path = meta_manifest_path(ref->name);
    return meta_blame(error, path);
}
