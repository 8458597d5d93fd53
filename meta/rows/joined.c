#include "meta/rows/joined.h"

#include "meta/rows/composed.h"
#include "meta/rows/condition-part.h"
#include "meta/rows/layers.h"
#include "meta/rows/selection.h"

/* A ROW column whose members are in several files. */
typedef struct {
    guint column;
    MetaComposition *composition;
} Composed;

/* A file that gives every row some of its columns. */
typedef struct {
    GPtrArray *fields;        /* const MetaField * */
    GPtrArray *places;        /* MetaValue: where each goes */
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
    GArray *composed;
    MetaValue *values;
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

static void hold(Holder *holder, const MetaField *field, MetaValue *place)
{
    g_ptr_array_add(holder->fields, (gpointer)field);
    g_ptr_array_add(holder->places, place);
}

static void assign_column(MetaJoined *joined, guint column)
{
    const MetaField *field = joined->read.fields[column];
    Composed composed = {column, meta_composition_new(joined->read.plan, joined->unit, field)};
    Holder *holder = find_holder(joined, field);
    if (composed.composition != NULL)
        g_array_append_val(joined->composed, composed);
    else if (holder != NULL)
        hold(holder, field, &joined->values[column]);
    else
        g_array_append_val(joined->unheld, column);
}

static void assign_columns(MetaJoined *joined)
{
    const MetaUnit *unit = joined->unit;
    for (guint i = 0; i < unit->source_count; i++)
        joined->holders[i] = (Holder){.fields = g_ptr_array_new(), .places = g_ptr_array_new()};
    for (guint column = 0; column < joined->read.field_count; column++)
        assign_column(joined, column);
    /* Before the parts of columns are added, on which no condition can be tried. */
    for (guint i = 0; i < unit->source_count; i++)
        joined->holders[i].condition = meta_condition_part(joined->read.condition, joined->holders[i].fields);
    for (guint i = 0; i < joined->composed->len; i++) {
        Composed composed = g_array_index(joined->composed, Composed, i);
        const GPtrArray *sources = composed.composition->sources;
        for (guint part = 0; part < sources->len; part++)
            hold(&joined->holders[(const MetaSource *)sources->pdata[part] - unit->sources],
                 joined->read.fields[composed.column], &composed.composition->parts[part]);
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
        MetaRead read = meta_read_of(joined->read.plan, holder->fields, holder->condition);
        MetaSource source = unit->sources[i];
        source.deletions = g_steal_pointer(&deletions);
        if ((holder->layer = meta_layer_open(&read, source, 0, error)) == NULL)
            return FALSE;
        g_ptr_array_add(joined->open, holder);
    }
    return TRUE;
}

MetaJoined *meta_joined_open(const MetaRead *read, const MetaUnit *unit, MetaValue *values, GError **error)
{
    g_autoptr(MetaJoined) joined = g_new(MetaJoined, 1);
    *joined = (MetaJoined){.read = *read,
                           .unit = unit,
                           .holders = g_new(Holder, unit->source_count),
                           .open = g_ptr_array_new(),
                           .unheld = g_array_new(FALSE, FALSE, sizeof(guint)),
                           .composed = g_array_new(FALSE, FALSE, sizeof(Composed)),
                           .values = values};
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
        g_ptr_array_unref(holder->places);
    }
    for (guint i = 0; i < joined->composed->len; i++)
        meta_composition_free(g_array_index(joined->composed, Composed, i).composition);
    g_array_unref(joined->composed);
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

static gboolean fill_unheld(MetaJoined *joined, gint64 place, GError **error)
{
    MetaValue *values = joined->values;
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

gboolean meta_joined_next(MetaJoined *joined, gint64 *place, GError **error)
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
        MetaValue **places = (MetaValue **)holder->places->pdata;
        MetaRecord record = holder->layer->record;
        for (guint column = 0, count = holder->places->len; column < count; column++)
            *places[column] = *meta_record_value(record, column);
    }
    for (guint i = 0; i < joined->composed->len; i++) {
        Composed composed = g_array_index(joined->composed, Composed, i);
        joined->values[composed.column] = meta_composition_value(composed.composition);
    }
    return joined->unheld->len == 0 || fill_unheld(joined, *place, error);
}
