#include "meta/base/terminal.h"

char *meta_printable(MetaSlice text)
{
    g_autofree char *valid = g_utf8_make_valid((const char *)text.data, (gssize)text.size);
    GString *printable = g_string_sized_new(text.size);
    for (const char *at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character))
            g_string_append_printf(printable, "\\u%04x", character);
        else
            g_string_append_unichar(printable, character);
    }
    return g_string_free(printable, FALSE);
}
