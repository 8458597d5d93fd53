/* The part of cast.h for types that are not scalar. The members of a ROW are matched by their ids. */
#pragma once

#include "meta/types/cast.h"

MetaCastKind meta_cast_nested_kind(const MetaType *from, const MetaType *to);

gboolean meta_cast_nested(const MetaType *from, const MetaType *to, MetaValue *value, GStringChunk *strings,
                          GError **error);
