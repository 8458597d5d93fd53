/* An ORC column whose type is not scalar, from the arrays that Arrow makes of it. */
#pragma once

#include "meta/data/orc-values.h"

typedef struct MetaOrcNested MetaOrcNested;

/* `schema` is the column's, and `number` that of its type in the file. All but `schema` stay borrowed. */
MetaOrcNested *meta_orc_nested_new(MetaColumnar *columnar, const struct ArrowSchema *schema, guint64 number,
                                   const MetaField *field, GError **error);
void meta_orc_nested_free(MetaOrcNested *nested);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaOrcNested, meta_orc_nested_free)

/* The block lasts until the next call. */
gboolean meta_orc_nested_read(MetaOrcNested *nested, MetaOrcReading *reading, MetaOrcArrays arrays,
                              MetaColumnBlock *block, GError **error);
