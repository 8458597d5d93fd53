/* Text from a table or a user, on its way to a terminal, which it must not drive. */
#pragma once

#include "meta/base/slice.h"

/* A copy that is valid UTF-8, with each control character, C1 included, written as JSON would: \u001b. */
char *meta_printable(MetaSlice text);
