/*
 * A MAP column under fields.NAME.map.storage-layout=shared-shredding. The file has a ROW in its place: which
 * key each of some columns holds in this row, those columns, and a map of the entries that found no column.
 * Keys are numbers there, and the footer has their text.
 */
#pragma once

#include "meta/data/arrow/columnar.h"

typedef struct MetaShreddedMap MetaShreddedMap;

/* `*map` is NULL unless the file stores the field in this way. */
gboolean meta_shredded_map_find(MetaColumnar *columnar, const MetaField *field, MetaShreddedMap **map,
                                GError **error);
void meta_shredded_map_free(MetaShreddedMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaShreddedMap, meta_shredded_map_free)

const MetaType *meta_shredded_map_stored_type(const MetaShreddedMap *map);

/* Appends the keys and values of a row that is packed by that type. */
gboolean meta_shredded_map_restore(const MetaShreddedMap *map, MetaSlice stored, GString *out,
                                   GError **error);
