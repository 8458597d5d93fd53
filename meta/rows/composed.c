#include "meta/rows/composed.h"

static const MetaType *stored_row(const MetaSource *source, const MetaField *field)
{
    const MetaField *stored = meta_read_stored_field(source->file, field);
    return stored != NULL && stored->type.kind == META_ROW ? &stored->type : NULL;
}

/* Sources are newest first. */
static const MetaSource *source_of_member(const MetaUnit *unit, const MetaField *field, gint64 member_id)
{
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++) {
        const MetaType *row = stored_row(source, field);
        for (guint i = 0; row != NULL && i < row->member_count; i++)
            if (row->members[i].id == member_id)
                return source;
    }
    return NULL;
}

/* As in Java, a member that was dropped later counts too: its file can keep the column from being null. */
static gboolean gives_members(const MetaUnit *unit, const MetaSource *source, const MetaField *field)
{
    const MetaType *row = stored_row(source, field);
    for (guint i = 0; row != NULL && i < row->member_count; i++)
        if (source_of_member(unit, field, row->members[i].id) == source)
            return TRUE;
    return FALSE;
}

MetaComposition *meta_composition_new(const MetaReadPlan *plan, const MetaUnit *unit, const MetaField *field)
{
    if (field->type.kind != META_ROW ||
        !meta_schema_flag(plan->schema, "data-evolution.nested-field.enabled", FALSE))
        return NULL;
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint i = 0; i < unit->source_count; i++)
        if (gives_members(unit, &unit->sources[i], field))
            g_ptr_array_add(sources, (gpointer)&unit->sources[i]);
    if (sources->len < 2)
        return NULL;
    MetaComposition *composition = g_new(MetaComposition, 1);
    *composition = (MetaComposition){.type = &field->type,
                                     .sources = g_ptr_array_ref(sources),
                                     .parts = g_new(MetaValue, sources->len),
                                     .member_sources = g_new(guint, field->type.member_count),
                                     .members = g_new(MetaNestedIter, sources->len),
                                     .packed = g_string_new(NULL)};
    for (guint i = 0; i < field->type.member_count; i++)
        if (!g_ptr_array_find(sources, source_of_member(unit, field, field->type.members[i].id),
                              &composition->member_sources[i]))
            composition->member_sources[i] = sources->len;
    return composition;
}

void meta_composition_free(MetaComposition *composition)
{
    g_ptr_array_unref(composition->sources);
    g_free(composition->parts);
    g_free(composition->member_sources);
    g_free(composition->members);
    g_string_free(composition->packed, TRUE);
    g_free(composition);
}

MetaValue meta_composition_value(MetaComposition *composition)
{
    const MetaType *type = composition->type;
    gboolean is_null = TRUE;
    for (guint i = 0; i < composition->sources->len; i++) {
        const MetaValue *part = &composition->parts[i];
        composition->members[i] =
            (MetaNestedIter){.type = type, .rest = part->is_null ? (MetaSlice){0} : part->bytes};
        is_null &= part->is_null != FALSE;
    }
    g_string_truncate(composition->packed, 0);
    for (guint member = 0; member < type->member_count; member++) {
        MetaValue chosen = {.is_null = TRUE};
        for (guint i = 0; i < composition->sources->len; i++) {
            MetaValue item;
            if (meta_nested_next(&composition->members[i], &item) && i == composition->member_sources[member])
                chosen = item;
        }
        meta_nested_append(composition->packed, &type->members[member].type, &chosen);
    }
    return (MetaValue){is_null, .bytes = meta_slice_of_text(composition->packed)};
}
