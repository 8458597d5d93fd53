#include "meta/data/nested/parquet.h"

MetaParquetNested *meta_parquet_nested_new(MetaColumnar *columnar G_GNUC_UNUSED, guint group G_GNUC_UNUSED,
                                           const MetaField *field, GError **error)
{
    meta_fail(error, ENOTSUP, "the column %s is nested", field->name);
    return NULL;
}

void meta_parquet_nested_free(MetaParquetNested *nested G_GNUC_UNUSED)
{
}

gboolean meta_parquet_nested_read(MetaParquetNested *nested G_GNUC_UNUSED, gsize max_rows G_GNUC_UNUSED,
                                  MetaColumnBlock *block G_GNUC_UNUSED, gsize *rows G_GNUC_UNUSED,
                                  GError **error G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

gboolean meta_parquet_nested_skip(MetaParquetNested *nested G_GNUC_UNUSED, gint64 rows G_GNUC_UNUSED,
                                  GError **error G_GNUC_UNUSED)
{
    g_assert_not_reached();
}
