#include "meta/rows/history/sortable.h"

#include "meta/base/out.h"
#include "meta/types/nested.h"

#include <math.h>

#define SIGN_BIT (G_GUINT64_CONSTANT(1) << 63)

static void append_word(GString *out, guint64 word)
{
    meta_out_append(out, &(guint64){GUINT64_TO_BE(word)}, sizeof word);
}

static void append_real(GString *out, double real)
{
    guint64 bits = ~SIGN_BIT;
    if (!isnan(real))
        memcpy(&bits, &real, sizeof bits);
    append_word(out, bits & SIGN_BIT ? ~bits : bits | SIGN_BIT);
}

/* A zero byte is followed by 1, and two of them end the value. */
static void append_bytes(GString *out, MetaSlice bytes)
{
    char *at = meta_out_reserve(out, 2 * bytes.size + 2);
    for (gsize i = 0; i < bytes.size; i++) {
        *at++ = (char)bytes.data[i];
        if (bytes.data[i] == 0)
            *at++ = 1;
    }
    meta_out_advance(out, mempcpy(at, "\0", 2));
}

static void append_nested(GString *out, const MetaType *type, MetaSlice packed)
{
    g_autoptr(GString) sorted = g_string_new(NULL);
    meta_nested_append_sorted(sorted, type, packed);
    append_bytes(out, meta_slice_of_text(sorted));
}

void meta_sortable_append(GString *out, const MetaType *type, const MetaValue *value)
{
    g_string_append_c(out, !value->is_null);
    if (value->is_null)
        return;
    switch (meta_value_form(type)) {
    case META_FORM_INTEGERS:
        append_word(out, (guint64)value->integer ^ SIGN_BIT);
        break;
    case META_FORM_REALS:
        append_real(out, value->real);
        break;
    case META_FORM_UNSCALED:
        append_word(out, (guint64)((MetaUint128)value->unscaled >> 64) ^ SIGN_BIT);
        append_word(out, (guint64)value->unscaled);
        break;
    case META_FORM_TIMESTAMPS:
        append_word(out, (guint64)value->timestamp.millis ^ SIGN_BIT);
        append_word(out, (guint64)value->timestamp.nanos);
        break;
    case META_FORM_BYTES:
        if (meta_type_has_members(type))
            append_nested(out, type, value->bytes);
        else
            append_bytes(out, value->bytes);
    }
}
