#include "meta/base/name.h"
#include "meta/base/parallel.h"
#include "meta/check/rules.h"

/* An entry whose array is wrong in itself. */
typedef struct {
    MetaHash identity;
    MetaRootSet roots; /* of its manifest */
    const char *path;
    const char *message;
} Flaw;

struct MetaSequenceRule {
    GMutex lock; /* guards the rest during the walk */
    GArray *flaws;
    GStringChunk *strings;
    MetaRootSet compactions; /* one root for each that stored an array */
    MetaFindings *findings;
};

MetaSequenceRule *meta_sequence_rule_new(void)
{
    MetaSequenceRule *rule = g_new0(MetaSequenceRule, 1);
    g_mutex_init(&rule->lock);
    rule->flaws = g_array_new(FALSE, FALSE, sizeof(Flaw));
    rule->strings = g_string_chunk_new(1 << 12);
    return rule;
}

void meta_sequence_rule_free(MetaSequenceRule *rule)
{
    g_array_unref(rule->flaws);
    g_string_chunk_free(rule->strings);
    g_mutex_clear(&rule->lock);
    g_free(rule);
}

static const MetaField *column_at(const MetaLayout *layout, guint index)
{
    return g_array_index(layout->columns, MetaColumn, index).written;
}

/* Fills `sequences`, and returns what is wrong with the entry's array, or NULL. */
static char *find_flaw(const MetaEntry *entry, const MetaLayout *layout, GArray *sequences)
{
    if (meta_entry_sequences(entry, layout, sequences) == META_SEQUENCES_MALFORMED)
        return entry->write_cols_sequences.count == sequences->len
                   ? g_strdup("_WRITE_COLS_SEQUENCES is malformed: it holds a null")
                   : g_strdup_printf("_WRITE_COLS_SEQUENCES is malformed: it has %zu numbers for %u columns",
                                     entry->write_cols_sequences.count, sequences->len);
    for (guint i = 0; i < sequences->len; i++)
        if (g_array_index(sequences, gint64, i) > entry->max_sequence)
            return g_strdup_printf("column %s has sequence number %" G_GINT64_FORMAT
                                   ", which exceeds the file's maximum of %" G_GINT64_FORMAT,
                                   column_at(layout, i)->name, g_array_index(sequences, gint64, i),
                                   entry->max_sequence);
    return NULL;
}

void meta_sequence_rule_watch(MetaSequenceRule *rule, const MetaWalkEntry *at)
{
    if (at->entry->kind != META_ADD || at->entry->write_cols_sequences.encoded.data == NULL)
        return;
    const MetaLayout *layout = meta_resolver_layout(at->resolver, at->entry, NULL);
    if (layout == NULL)
        return;
    g_autoptr(GArray) sequences = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autofree char *message = find_flaw(at->entry, layout, sequences);
    guint32 commit = meta_set_last(at->manifest->delta.set);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&rule->lock);
    if (message != NULL) {
        Flaw flaw = {at->identity, at->manifest->data.set, g_string_chunk_insert(rule->strings, at->path),
                     g_string_chunk_insert_const(rule->strings, message)};
        g_array_append_val(rule->flaws, flaw);
    } else if (commit != META_NO_ROOT &&
               g_str_equal(meta_walk_root(at->walk, commit)->commit_kind, "COMPACT")) {
        meta_walk_add(at->walk, rule->compactions, meta_set_of(commit));
    }
}

typedef struct {
    gint64 field_id;
    gint64 sequence;
    const char *name;
} Column;

/* An input or an output of one compaction. */
typedef struct {
    gint64 first_row_id;
    gint64 last_row_id;
    gint64 max_sequence;
    MetaHash identity;
    const char *path;
    GArray *columns;
} Part;

typedef struct {
    GArray *parts[2]; /* by MetaEntryKind: outputs, then inputs */
    GStringChunk *strings;
    gboolean unsure;
} Compaction;

static void part_clear(gpointer part)
{
    g_array_unref(((Part *)part)->columns);
}

static gboolean add_part(gpointer user, const MetaWalkEntry *at, GError **error G_GNUC_UNUSED)
{
    Compaction *compaction = user;
    const MetaEntry *entry = at->entry;
    if (entry->first_row_id == META_ABSENT || meta_file_name_is_dedicated(meta_path_name(at->path)) ||
        (entry->kind == META_ADD && entry->write_cols_sequences.encoded.data == NULL))
        return TRUE;
    const MetaLayout *layout = meta_resolver_layout(at->resolver, entry, NULL);
    compaction->unsure |= layout == NULL;
    if (layout == NULL)
        return TRUE;
    g_autoptr(GArray) sequences = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autofree char *flaw = find_flaw(entry, layout, sequences);
    if (flaw != NULL && entry->kind == META_ADD)
        return TRUE;

    Part part = {entry->first_row_id,
                 meta_add(meta_add(entry->first_row_id, entry->row_count), -1),
                 entry->max_sequence,
                 at->identity,
                 g_string_chunk_insert(compaction->strings, at->path),
                 g_array_sized_new(FALSE, FALSE, sizeof(Column), sequences->len)};
    for (guint i = 0; i < sequences->len; i++) {
        Column column = {column_at(layout, i)->id, g_array_index(sequences, gint64, i),
                         g_string_chunk_insert_const(compaction->strings, column_at(layout, i)->name)};
        g_array_append_val(part.columns, column);
    }
    g_array_append_val(compaction->parts[entry->kind], part);
    return TRUE;
}

static int compare_parts(gconstpointer a, gconstpointer b)
{
    return META_ORDER(((const Part *)a)->first_row_id, ((const Part *)b)->first_row_id);
}

/* Each column should have the highest number among the inputs that hold it, or else the file's maximum. */
static void judge_output(MetaFindings *findings, guint32 commit, const Part *output, const Part *inputs,
                         guint count)
{
    g_autoptr(GHashTable) highest = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (const Part *input = inputs; input < inputs + count; input++) {
        for (guint i = 0; i < input->columns->len; i++) {
            Column *column = &g_array_index(input->columns, Column, i);
            const Column *known = g_hash_table_lookup(highest, column);
            if (known == NULL || column->sequence > known->sequence)
                g_hash_table_add(highest, column);
        }
    }
    MetaRootSet live = meta_walk_live(findings->walk, output->identity);
    g_autofree char *where = meta_describe_commits(findings->walk, meta_set_of(commit));
    for (guint i = 0; i < output->columns->len && !meta_set_is_empty(live); i++) {
        const Column *column = &g_array_index(output->columns, Column, i);
        const Column *known = g_hash_table_lookup(highest, column);
        gint64 expected = known != NULL ? known->sequence : output->max_sequence;
        if (column->sequence != expected)
            meta_findings_add(findings,
                              &(MetaSubject){META_PROBLEM, "column-sequences", output->path, live, NULL},
                              "column %s has sequence number %" G_GINT64_FORMAT
                              ", but the inputs of the compaction in %s give %" G_GINT64_FORMAT,
                              column->name, column->sequence, where, expected);
    }
}

static void judge_outputs(MetaFindings *findings, guint32 commit, GArray *outputs, GArray *inputs)
{
    g_array_sort(outputs, compare_parts);
    g_array_sort(inputs, compare_parts);
    guint first = 0;
    for (guint i = 0; i < outputs->len; i++) {
        const Part *output = &g_array_index(outputs, Part, i);
        while (first < inputs->len && g_array_index(inputs, Part, first).first_row_id < output->first_row_id)
            first++;
        guint end = first;
        gint64 reach = G_MININT64;
        for (; end < inputs->len && g_array_index(inputs, Part, end).first_row_id <= output->last_row_id;
             end++)
            reach = MAX(reach, g_array_index(inputs, Part, end).last_row_id);
        /* A compaction that gives rows new ids leaves no way to match its inputs. */
        if (end > first && reach == output->last_row_id &&
            g_array_index(inputs, Part, first).first_row_id == output->first_row_id)
            judge_output(findings, commit, output, &g_array_index(inputs, Part, first), end - first);
    }
}

static gboolean judge_compaction(gsize commit, gpointer user, GError **error)
{
    const MetaSequenceRule *rule = user;
    MetaWalk *walk = rule->findings->walk;
    if (!meta_set_has(rule->compactions, commit) || meta_set_has(walk->incomplete, commit))
        return TRUE;
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(Part));
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(Part));
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 12);
    g_array_set_clear_func(outputs, part_clear);
    g_array_set_clear_func(inputs, part_clear);
    Compaction compaction = {{outputs, inputs}, strings, FALSE};
    for (guint i = 0; i < meta_packed_map_count(&walk->manifests) && !compaction.unsure; i++) {
        const MetaWalkManifest *manifest = meta_packed_map_at(&walk->manifests, MetaWalkManifest, i);
        if (meta_set_has(manifest->delta.set, commit))
            compaction.unsure |= !meta_walk_revisit_one(walk, manifest, add_part, &compaction);
    }
    if (!compaction.unsure)
        judge_outputs(rule->findings, commit, outputs, inputs);
    return meta_keep_going(error);
}

gboolean meta_sequence_rule_judge(MetaSequenceRule *rule, MetaFindings *findings, GError **error)
{
    MetaWalk *walk = findings->walk;
    rule->findings = findings;
    for (guint i = 0; i < rule->flaws->len; i++) {
        const Flaw *flaw = &g_array_index(rule->flaws, Flaw, i);
        MetaRootSet roots = meta_set_and(walk->pool, flaw->roots, meta_walk_live(walk, flaw->identity));
        if (!meta_set_is_empty(roots))
            meta_findings_add(findings,
                              &(MetaSubject){META_PROBLEM, "column-sequences", flaw->path, roots, NULL}, "%s",
                              flaw->message);
    }
    return meta_parallel_for(walk->roots->len, meta_storage_parallelism(walk->table->storage),
                             judge_compaction, rule, error);
}
