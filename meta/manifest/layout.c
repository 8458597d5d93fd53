#include "meta/manifest/layout.h"

#include "meta/types/row.h"

static void add_column(GArray *columns, const MetaField *written, const MetaSchema *current)
{
    MetaColumn column = {written, written != NULL ? meta_schema_field_with_id(current, written->id) : NULL};
    g_array_append_val(columns, column);
}

static GArray *columns_of(const GPtrArray *fields, const MetaSchema *current, gboolean skip_dedicated)
{
    GArray *columns = g_array_sized_new(FALSE, FALSE, sizeof(MetaColumn), fields->len);
    for (guint i = 0; i < fields->len; i++)
        if (!skip_dedicated || !((const MetaField *)fields->pdata[i])->dedicated)
            add_column(columns, fields->pdata[i], current);
    return columns;
}

/* With nested-field evolution, "address.city" and "address.zip" share one position: that of "address". */
static GArray *columns_named(const MetaArray *names, const MetaSchema *written, const MetaSchema *current,
                             gboolean with_system_fields)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(MetaColumn));
    gboolean nested = meta_schema_flag(written, "data-evolution.nested-field.enabled", FALSE);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    MetaSlice stored;
    for (MetaArrayIter iter = meta_array_iter(names); meta_array_next(&iter, &stored);) {
        g_autofree char *name = meta_slice_dup(stored);
        const MetaField *field = meta_schema_field_named(written, name);
        if (field == NULL && nested)
            field = meta_schema_field_named(written, g_strdelimit(name, ".", '\0'));
        if (field != NULL ? !nested || g_hash_table_add(seen, (gpointer)field) : with_system_fields)
            add_column(columns, field, current);
    }
    return columns;
}

/* Gives a column of which `names` has only some members, as in "address.city", a ROW type of just those. */
static void keep_written_members(MetaLayout *layout, MetaColumn *column, const MetaArray *names)
{
    const MetaType *whole = &column->written->type;
    g_autofree char *prefix = g_strconcat(column->written->name, ".", NULL);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(MetaMember));
    MetaSlice stored;
    for (MetaArrayIter iter = meta_array_iter(names); meta_array_next(&iter, &stored);) {
        g_autofree char *name = meta_slice_dup(stored);
        if (!g_str_has_prefix(name, prefix) || meta_schema_field_named(layout->schema, name) != NULL)
            continue;
        for (guint i = 0; i < whole->member_count; i++)
            if (g_str_equal(name + strlen(prefix), whole->members[i].name))
                g_array_append_val(members, whole->members[i]);
    }
    if (members->len == 0)
        return;
    MetaField *part = g_memdup2(column->written, sizeof *part);
    part->type.member_count = members->len;
    part->type.members = g_array_steal(members, NULL);
    layout->memory = g_slist_prepend(g_slist_prepend(layout->memory, part), (gpointer)part->type.members);
    column->written = part;
}

/* Paimon 1.3 stores no writeCols for all columns followed by _ROW_ID and _SEQUENCE_NUMBER. */
static GArray *with_unnamed_system_fields(GArray *columns, const MetaEntry *entry, const MetaSchema *written)
{
    const guint count = 2;
    if (meta_row_arity(entry->value_stats.min) != columns->len + count ||
        !meta_schema_flag(written, "row-tracking.enabled", FALSE))
        return g_array_ref(columns);
    GArray *longer = g_array_copy(columns);
    for (guint i = 0; i < count; i++)
        add_column(longer, NULL, NULL);
    return longer;
}

MetaLayout *meta_layout_new(const MetaEntry *entry, MetaSchema *written, const MetaSchema *current)
{
    MetaLayout *layout = g_new0(MetaLayout, 1);
    layout->schema = g_atomic_rc_box_acquire(written);
    layout->counts_rows =
        written->version <= 1 && written->primary_keys->len == 0 && meta_row_arity(entry->min_key) > 0;
    layout->keys = columns_of(layout->counts_rows ? written->fields : written->trimmed_keys, current, FALSE);

    /* From Paimon 2.1 on, this option makes a null writeCols mean "all but the blob and vector columns". */
    gboolean implied = meta_schema_flag(written, "data-evolution.enabled", FALSE) &&
                       meta_schema_flag(written, "data-evolution.write-cols-optimization.enabled", FALSE);
    gboolean has_write_cols = entry->write_cols.encoded.data != NULL;
    layout->columns = has_write_cols ? columns_named(&entry->write_cols, written, current, FALSE)
                                     : columns_of(written->fields, current, implied);
    for (guint i = 0; has_write_cols && i < layout->columns->len; i++)
        if (g_array_index(layout->columns, MetaColumn, i).written->type.kind == META_ROW)
            keep_written_members(layout, &g_array_index(layout->columns, MetaColumn, i), &entry->write_cols);

    if (entry->value_stats_cols.encoded.data != NULL)
        layout->stats = columns_named(&entry->value_stats_cols, written, current, TRUE);
    else
        layout->stats = has_write_cols ? columns_named(&entry->write_cols, written, current, TRUE)
                                       : with_unnamed_system_fields(layout->columns, entry, written);
    return layout;
}

void meta_layout_free(MetaLayout *layout)
{
    meta_schema_unref(layout->schema);
    g_array_unref(layout->columns);
    g_array_unref(layout->stats);
    g_array_unref(layout->keys);
    g_slist_free_full(layout->memory, g_free);
    g_free(layout);
}

const char *meta_sequence_source_name(MetaSequenceSource source)
{
    static const char *const names[] = {[META_SEQUENCES_ARRAY] = "array",
                                        [META_SEQUENCES_FILE] = "file",
                                        [META_SEQUENCES_MALFORMED] = "malformed"};
    return names[source];
}

MetaSequenceSource meta_entry_sequences(const MetaEntry *entry, const MetaLayout *layout, GArray *sequences)
{
    const MetaArray *stored = &entry->write_cols_sequences;
    guint count = layout->columns->len;
    gint64 *values = (gint64 *)(void *)g_array_set_size(sequences, count)->data;

    guint found = 0;
    if (stored->encoded.data != NULL && stored->count == count) {
        MetaArrayIter iter = meta_array_iter(stored);
        while (found < count && meta_array_next(&iter, &values[found]) && values[found] != META_ABSENT)
            found++;
        if (found == count)
            return META_SEQUENCES_ARRAY;
    }
    for (guint i = 0; i < count; i++)
        values[i] = entry->max_sequence;
    return stored->encoded.data != NULL ? META_SEQUENCES_MALFORMED : META_SEQUENCES_FILE;
}
