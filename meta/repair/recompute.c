/*
 * Computing indexes from the keys in data files.
 *
 * A compaction marks a record as deleted when a later one of its key leaves level 0. That later record is
 * then at a lower level, unless it is a retract: those are dropped, and survive only in the level-0 file.
 */
#include "meta/repair/ledger.h"
#include "meta/repair/stored-rows.h"
#include "meta/repair/vectors.h"
#include "meta/rows/rules.h"
#include "meta/types/java-hash.h"

typedef struct {
    MetaHash key;
    gint64 retracted_in; /* the last snapshot that compacted a retract of it, or 0 */
    gint64 retract_sequence;
    gboolean is_stored; /* in a live file that has been read */
} Key;

typedef struct {
    MetaPackedMap keys;
    GHashTable *arrivals;   /* by file name, the snapshot in which it left level 0, if known */
    gint64 snapshot_id;     /* the one in hand; for a live file, that of its arrival */
    MetaPositions *deleted; /* of the live file in hand */
} Marking;

static Key *find_key(Marking *marking, const MetaStoredRows *rows, const MetaStoredRow *row)
{
    g_autoptr(GBytes) key =
        meta_java_serialize_row(rows->key_types, row->keys, rows->schema->trimmed_keys->len);
    return meta_packed_map_get(&marking->keys, meta_hash(meta_slice_of_bytes(key)), NULL);
}

static void note_retract(gpointer user, const MetaStoredRows *rows, const MetaStoredRow *row)
{
    if (!row->retracts)
        return;
    Marking *marking = user;
    Key *key = find_key(marking, rows, row);
    key->retract_sequence = key->retracted_in > 0 ? MAX(key->retract_sequence, row->sequence) : row->sequence;
    key->retracted_in = MAX(key->retracted_in, marking->snapshot_id);
}

static void mark_if_superseded(gpointer user, const MetaStoredRows *rows, const MetaStoredRow *row)
{
    Marking *marking = user;
    Key *key = find_key(marking, rows, row);
    /* The number of a retract that was dropped can be given out again, so the order of commits counts too. */
    if (key->is_stored || (key->retracted_in > marking->snapshot_id && key->retract_sequence > row->sequence))
        roaring_bitmap_add(marking->deleted, row->position);
    key->is_stored = TRUE;
}

static gboolean visit_file(MetaBranch *branch, const MetaEntry *entry, MetaStoredRowFunc visit, gpointer user,
                           GError **error)
{
    g_autoptr(MetaStoredRows) rows = meta_stored_rows_open(branch, entry, NULL, error);
    return rows != NULL && meta_stored_rows_visit(rows, visit, user, error);
}

static void note_arrivals(Marking *marking, const MetaLedger *delta)
{
    g_autoptr(GHashTable) moved = g_hash_table_new(meta_slice_key_hash, meta_slice_key_equal);
    for (guint i = 0; i < meta_ledger_size(delta); i++)
        if (meta_ledger_line(delta, i)->count < 0 && meta_ledger_line(delta, i)->entry->level > 0)
            g_hash_table_add(moved, &meta_ledger_line(delta, i)->entry->file_name);
    for (guint i = 0; i < meta_ledger_size(delta); i++) {
        const MetaLedgerLine *line = meta_ledger_line(delta, i);
        if (line->count > 0 && !g_hash_table_contains(moved, &line->entry->file_name))
            g_hash_table_insert(marking->arrivals, meta_slice_dup(line->entry->file_name),
                                g_memdup2(&marking->snapshot_id, sizeof(gint64)));
    }
}

/* The level-0 files that this compaction took in. */
static gboolean note_compacted_retracts(Marking *marking, const MetaSnapshot *snapshot, MetaBucketId bucket)
{
    g_autoptr(MetaLedger) delta = meta_ledger_new_filtered(meta_bucket_admits, &bucket);
    gboolean ok = meta_ledger_enter_delta(delta, snapshot);
    marking->snapshot_id = snapshot->id;
    note_arrivals(marking, delta);
    for (guint i = 0; i < meta_ledger_size(delta); i++) {
        const MetaLedgerLine *line = meta_ledger_line(delta, i);
        if (line->count < 0 && line->entry->level == 0 && line->entry->delete_row_count != 0)
            ok &= visit_file(snapshot->branch, line->entry, note_retract, marking, NULL);
    }
    return ok;
}

/* Goes back to the last vectors that can be read, but not past an overwrite, which can revive rows. */
static GHashTable *trace_history(const MetaMender *mender, const MetaSnapshot *start, MetaSchema *schema,
                                 MetaBucketId bucket, Marking *marking, gboolean *is_complete)
{
    g_autoptr(MetaSnapshot) snapshot = g_atomic_rc_box_acquire((gpointer)start);
    while (snapshot != NULL && !g_str_equal(snapshot->commit_kind, "OVERWRITE")) {
        if (marking != NULL && g_str_equal(snapshot->commit_kind, "COMPACT") &&
            !note_compacted_retracts(marking, snapshot, bucket)) {
            /* Arrivals may have gone unseen, so earlier retracts prove nothing. */
            *is_complete = FALSE;
            marking = NULL;
        }
        if (snapshot->id == 1)
            return meta_vectors_new();
        MetaSnapshot *earlier = meta_mender_load_id(mender, snapshot->branch, snapshot->id - 1);
        meta_snapshot_unref(snapshot);
        snapshot = earlier;
        GHashTable *vectors = snapshot != NULL ? meta_vectors_load(snapshot, schema, bucket, NULL) : NULL;
        if (vectors != NULL)
            return vectors;
    }
    *is_complete = FALSE;
    return meta_vectors_new();
}

static int compare_levels(gconstpointer a, gconstpointer b)
{
    return META_ORDER((*(const MetaEntry *const *)a)->level, (*(const MetaEntry *const *)b)->level);
}

GHashTable *meta_vectors_recompute(const MetaMender *mender, const MetaSnapshot *snapshot, MetaSchema *schema,
                                   MetaBucketId bucket, const GPtrArray *live, gboolean *is_complete)
{
    MetaReadRules rules;
    meta_read_rules_init(&rules, schema);
    gboolean has_keys = schema->primary_keys->len > 0 && !meta_schema_overrides_key_order(schema);
    /* Under other rules a retract need not remove the row. */
    gboolean heeds_retracts = has_keys && rules.engine == META_DEDUPLICATE && !rules.ignores_retracts &&
                              rules.sequence_fields->len == 0;
    meta_read_rules_clear(&rules);
    g_autoptr(GHashTable) arrivals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Marking marking = {.arrivals = arrivals};
    meta_packed_map_init(&marking.keys, sizeof(Key));
    *is_complete = heeds_retracts;
    g_autoptr(GHashTable) earlier =
        trace_history(mender, snapshot, schema, bucket, heeds_retracts ? &marking : NULL, is_complete);

    GHashTable *vectors = meta_vectors_new();
    g_autoptr(GPtrArray) files = meta_refs_slice(live, 0, live->len);
    g_ptr_array_sort(files, compare_levels);
    for (guint i = 0; i < files->len; i++) {
        const MetaEntry *entry = files->pdata[i];
        g_autofree char *name = meta_slice_dup(entry->file_name);
        const MetaPositions *known = g_hash_table_lookup(earlier, name);
        g_autoptr(MetaPositions) deleted = marking.deleted =
            known != NULL ? roaring_bitmap_copy(known) : roaring_bitmap_create();
        const gint64 *arrival = g_hash_table_lookup(arrivals, name);
        marking.snapshot_id = arrival != NULL ? *arrival : 0;
        if (has_keys && entry->level > 0)
            *is_complete &= visit_file(snapshot->branch, entry, mark_if_superseded, &marking, NULL);
        if (!roaring_bitmap_is_empty(deleted))
            g_hash_table_insert(vectors, g_steal_pointer(&name), g_steal_pointer(&deleted));
    }
    meta_packed_map_clear(&marking.keys);
    return vectors;
}

static void note_hash(gpointer hashes, const MetaStoredRows *rows, const MetaStoredRow *row)
{
    roaring_bitmap_add(
        hashes, (guint32)meta_java_hash_row(rows->key_types, row->keys, rows->schema->trimmed_keys->len));
}

GBytes *meta_hash_index_compute(MetaBranch *branch, const GPtrArray *live, GError **error)
{
    g_autoptr(MetaPositions) hashes = roaring_bitmap_create();
    for (guint i = 0; i < live->len; i++)
        if (!visit_file(branch, live->pdata[i], note_hash, hashes, error))
            return NULL;
    gsize count = roaring_bitmap_get_cardinality(hashes);
    guint32 *words = g_new(guint32, count + 1);
    roaring_bitmap_to_uint32_array(hashes, words);
    for (gsize i = 0; i < count; i++)
        words[i] = GUINT32_TO_BE(words[i]);
    return g_bytes_new_take(words, count * sizeof *words);
}
