#include "meta/rows/joined.h"

#include "meta/rows/condition-part.h"
#include "meta/rows/layers.h"
#include "meta/rows/selection.h"

/* A file that gives every row some of its columns. */
typedef struct {
    GPtrArray *fields;        /* const MetaField * */
    GArray *columns;          /* guint: where each is in the row */
    MetaCondition *condition; /* what the read's says of those */
    MetaLayer *layer;         /* NULL if it gives none */
} Holder;

struct MetaJoined {
    MetaRead read;
    const MetaUnit *unit;
    Holder *holders; /* one for each source */
    GPtrArray *open; /* Holder, those that have a layer */
    GArray *unheld;  /* guint: the columns that come from blob or vector files, or from no file */
    MetaLayerStack dedicated;
    gint64 next_place;
};

/* Sources are newest first. */
static Holder *find_holder(const MetaJoined *joined, const MetaField *field)
{
    const MetaUnit *unit = joined->unit;
    if (unit->kind == META_UNIT_FILE)
        return joined->holders;
    for (guint i = 0; i < unit->source_count; i++)
        if (meta_read_stored_field(unit->sources[i].file, field) != NULL)
            return &joined->holders[i];
    return NULL;
}

static void assign_columns(MetaJoined *joined)
{
    for (guint i = 0; i < joined->unit->source_count; i++)
        joined->holders[i] =
            (Holder){.fields = g_ptr_array_new(), .columns = g_array_new(FALSE, FALSE, sizeof(guint))};
    for (guint column = 0; column < joined->read.field_count; column++) {
        Holder *holder = find_holder(joined, joined->read.fields[column]);
        if (holder != NULL)
            g_ptr_array_add(holder->fields, (gpointer)joined->read.fields[column]);
        g_array_append_val(holder != NULL ? holder->columns : joined->unheld, column);
    }
}

/* A unit has at most one deletion vector, for all its files. The first that is opened applies it. */
static gboolean open_holders(MetaJoined *joined, GError **error)
{
    const MetaUnit *unit = joined->unit;
    const MetaSource *anchor = meta_unit_vector_source(unit);
    const MetaDeletionRef *deletions = anchor != NULL ? anchor->deletions : NULL;
    for (guint i = 0; i < unit->source_count; i++) {
        Holder *holder = &joined->holders[i];
        if (holder->fields->len == 0 && (joined->open->len > 0 || i + 1 < unit->source_count))
            continue;
        holder->condition = meta_condition_part(joined->read.condition, holder->fields);
        MetaRead read = meta_read_of(joined->read.plan, holder->fields, holder->condition);
        MetaSource source = unit->sources[i];
        source.deletions = g_steal_pointer(&deletions);
        if ((holder->layer = meta_layer_open(&read, source, 0, error)) == NULL)
            return FALSE;
        g_ptr_array_add(joined->open, holder);
    }
    return TRUE;
}

MetaJoined *meta_joined_open(const MetaRead *read, const MetaUnit *unit, GError **error)
{
    g_autoptr(MetaJoined) joined = g_new(MetaJoined, 1);
    *joined = (MetaJoined){.read = *read,
                           .unit = unit,
                           .holders = g_new(Holder, unit->source_count),
                           .open = g_ptr_array_new(),
                           .unheld = g_array_new(FALSE, FALSE, sizeof(guint))};
    assign_columns(joined);
    meta_layer_stack_init(&joined->dedicated, read, unit->range, FALSE);
    return open_holders(joined, error) ? g_steal_pointer(&joined) : NULL;
}

void meta_joined_free(MetaJoined *joined)
{
    for (guint i = 0; i < joined->unit->source_count; i++) {
        Holder *holder = &joined->holders[i];
        g_clear_pointer(&holder->layer, meta_layer_free);
        g_clear_pointer(&holder->condition, meta_condition_free);
        g_ptr_array_unref(holder->fields);
        g_array_unref(holder->columns);
    }
    meta_layer_stack_clear(&joined->dedicated);
    g_free(joined->holders);
    g_ptr_array_unref(joined->open);
    g_array_unref(joined->unheld);
    g_free(joined);
}

/* Each holder leaves out rows of its own, so they overtake each other until all have the same. */
static gboolean find_common_place(MetaJoined *joined, gint64 *place, GError **error)
{
    guint count = joined->open->len;
    for (guint i = 0, agreed = 0; agreed < count && *place != META_LAYER_END; i = i + 1 < count ? i + 1 : 0) {
        gint64 wanted = *place;
        if (!meta_layer_seek(((Holder *)joined->open->pdata[i])->layer, place, error))
            return FALSE;
        agreed = *place == wanted ? agreed + 1 : 1;
    }
    return TRUE;
}

static gboolean fill_unheld(MetaJoined *joined, gint64 place, MetaValue *values, GError **error)
{
    if (!meta_keep_going(error) || !meta_layer_stack_move(&joined->dedicated, place, error))
        return FALSE;
    for (guint i = 0; i < joined->unheld->len; i++) {
        guint column = g_array_index(joined->unheld, guint, i);
        const MetaField *field = joined->read.fields[column];
        const MetaLayer *supplier = meta_layer_stack_supplier(&joined->dedicated, column);
        if (field == &meta_row_id_field)
            values[column] = (MetaValue){.integer = meta_add(joined->unit->range->first_row_id, place)};
        else
            values[column] = supplier != NULL ? *meta_record_value(supplier->record, column)
                                              : meta_read_unstored_value(joined->read.plan,
                                                                         joined->unit->partition, field);
    }
    return TRUE;
}

gboolean meta_joined_next(MetaJoined *joined, MetaValue *values, gint64 *place, GError **error)
{
    *place = joined->next_place;
    if (!find_common_place(joined, place, error))
        return FALSE;
    if (*place >= joined->unit->stored_rows) {
        *place = META_ABSENT;
        return TRUE;
    }
    joined->next_place = *place + 1;
    for (guint i = 0; i < joined->open->len; i++) {
        const Holder *holder = joined->open->pdata[i];
        const guint *columns = (const guint *)(void *)holder->columns->data;
        MetaRecord record = holder->layer->record;
        for (guint column = 0, count = holder->columns->len; column < count; column++)
            values[columns[column]] = *meta_record_value(record, column);
    }
    return joined->unheld->len == 0 || fill_unheld(joined, *place, values, error);
}
