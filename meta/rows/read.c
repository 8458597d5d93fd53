#include "meta/rows/read.h"

const MetaField meta_row_id_field = {.id = G_MAXINT32 - 5,
                                     .name = "_ROW_ID",
                                     .type = {.kind = META_BIGINT, .nullable = TRUE},
                                     .type_name = "BIGINT"};

GPtrArray *meta_read_copy_fields(const MetaRead *read)
{
    GPtrArray *fields = g_ptr_array_sized_new(read->field_count);
    for (guint i = 0; i < read->field_count; i++)
        g_ptr_array_add(fields, (gpointer)read->fields[i]);
    return fields;
}

guint meta_fields_include(GPtrArray *fields, const MetaField *field)
{
    guint place = 0;
    if (g_ptr_array_find(fields, field, &place))
        return place;
    g_ptr_array_add(fields, (gpointer)field);
    return fields->len - 1;
}

const MetaField *meta_read_stored_field(const MetaDataFile *file, const MetaField *field)
{
    return field != &meta_row_id_field && meta_data_file_partition_position(file, field) < 0
               ? meta_data_file_field(file, field)
               : NULL;
}

MetaValue meta_read_unstored_value(const MetaReadPlan *plan, const MetaPartition *partition,
                                   const MetaField *field)
{
    guint position = 0;
    return g_ptr_array_find(plan->schema->partition_keys, field, &position) ? partition->values[position]
                                                                            : (MetaValue){.is_null = TRUE};
}

void meta_row_buffer_init(MetaRowBuffer *row, const MetaRead *read)
{
    GPtrArray *fields = meta_read_copy_fields(read);
    if (read->condition != NULL)
        meta_condition_add_fields(read->condition, fields);
    *row =
        (MetaRowBuffer){meta_read_of(read->plan, fields, read->condition), g_new(MetaValue, fields->len + 1),
                        fields, g_new0(const MetaValue *, read->plan->schema->fields->len)};
    for (guint i = 0; i < fields->len; i++)
        if (row->read.fields[i] != &meta_row_id_field)
            row->by_position[row->read.fields[i]->position] = &row->values[i];
}

void meta_row_buffer_clear(MetaRowBuffer *row)
{
    g_free(row->values);
    g_ptr_array_unref(row->fields);
    g_free(row->by_position);
}
