#include "fs/base/options.h"

#include "meta/table/schema.h"

#define MAX_REFRESH_SECONDS 1e9

const char fs_options_help[] =
    "Options for -o, separated by commas:\n"
    "  table=DB.TABLE      one table of a catalog or a warehouse\n"
    "  ro                  never write to the table\n"
    "  state=DIR           keep the results of analyze there, and not in the table's paimonfs/\n"
    "  refresh=SECONDS     how old a view of the table may be (default 1)\n"
    "  cache_size=SIZE     memory for caches (default 256M)\n"
    "  spill_size=SIZE     space in $TMPDIR for large rendered files (default 4G)\n"
    "  external=PREFIX     a place outside the table that its metadata may lead to; repeatable\n"
    "  direct_commit       let commands add snapshots where no catalog guards them\n"
    "  partial_backup      offer backup/ even where the copy would not stand alone";

static gboolean parse_size(const char *option, const char *value, gint64 *size, GError **error)
{
    return meta_size_parse(value, size) ||
           meta_fail(error, EINVAL, "-o %s: expected a size such as 256M", option);
}

static gboolean parse_refresh(FsOptions *options, const char *option, const char *value, GError **error)
{
    char *end = NULL;
    double seconds = g_ascii_strtod(value, &end);
    if (end == value || (*end != '\0' && !g_str_equal(end, "s")) ||
        !(seconds >= 0 && seconds <= MAX_REFRESH_SECONDS))
        return meta_fail(error, EINVAL, "-o %s: expected a number of seconds", option);
    options->refresh = (gint64)(seconds * G_USEC_PER_SEC);
    return TRUE;
}

char *fs_options_escape(const char *option)
{
    GString *escaped = g_string_new(option);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, ",", "\\,", 0);
    return g_string_free(escaped, FALSE);
}

/* A child is given the absolute form, since the daemon leaves the working directory. */
static char *parse_location(FsOptions *options, const char *name, const char *value, GError **error)
{
    /* No shell expands a tilde in the middle of a word. */
    g_autofree char *expanded =
        g_str_has_prefix(value, "~/") ? g_strconcat(g_get_home_dir(), value + 1, NULL) : g_strdup(value);
    char *location = meta_location_normalize(expanded, error);
    if (location == NULL) {
        g_prefix_error(error, "-o %s: ", name);
        return NULL;
    }
    g_autofree char *option = g_strconcat(name, "=", location, NULL);
    g_ptr_array_add(options->ours, fs_options_escape(option));
    return location;
}

/* Takes a name off `*at`: quoted as in SQL, or else up to one of `ends`. NULL if it is empty. */
static char *take_name(const char **at, const char *ends)
{
    g_autoptr(GString) name = g_string_new(NULL);
    *at += strspn(*at, " ");
    char quote = **at;
    if (quote != '`' && quote != '"') {
        g_string_append_len(name, *at, (gssize)strcspn(*at, ends));
        *at += name->len;
        return *g_strchomp(name->str) != '\0' ? g_strdup(name->str) : NULL;
    }
    for (++*at; **at != '\0' && (**at != quote || *++*at == quote); ++*at)
        g_string_append_c(name, **at);
    if (**at == '\0' && (*at)[-1] != quote)
        return NULL;
    *at += strspn(*at, " ");
    return name->len > 0 ? g_strdup(name->str) : NULL;
}

/* Splits at a slash, as in the mount's paths; without one, at the first dot, as Java does. */
static gboolean parse_table(FsOptions *options, const char *value, GError **error)
{
    const char *at = value;
    const char *slash = strchr(value, '/');
    g_free(options->database);
    g_clear_pointer(&options->table, g_free);
    options->database = take_name(&at, slash != NULL && slash[1] != '\0' ? "/" : ".");
    if (*at == '.' || *at == '/') {
        at++;
        options->table = take_name(&at, "/");
    }
    return (options->database != NULL && options->table != NULL && at[strspn(at, "/")] == '\0') ||
           meta_fail(error, EINVAL, "-o table=%s: expected DATABASE.TABLE", value);
}

static void append_quoted(GString *text, const char *name)
{
    g_autoptr(GString) doubled = g_string_new(name);
    g_string_replace(doubled, "`", "``", 0);
    g_string_append_printf(text, "`%s`", doubled->str);
}

char *fs_options_name_table(const char *database, const char *table)
{
    g_autoptr(GString) option = g_string_new("table=");
    append_quoted(option, database);
    append_quoted(g_string_append_c(option, '.'), table);
    return fs_options_escape(option->str);
}

static gboolean parse_option(FsOptions *options, const char *option, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(option, "=", 2);
    const char *name = g_strstrip(parts[0]);
    const char *value = parts[1] != NULL ? g_strstrip(parts[1]) : "";
    gboolean ok = TRUE;
    if (g_str_equal(name, "external")) {
        char *prefix = parse_location(options, name, value, error);
        g_ptr_array_add(options->external, prefix);
        return prefix != NULL;
    }
    if (g_str_equal(name, "state")) {
        g_free(options->state);
        options->state = parse_location(options, name, value, error);
        return options->state != NULL;
    }
    if (g_str_equal(option, "ro") || g_str_equal(option, "rw"))
        options->read_only = g_str_equal(option, "ro");
    else if (g_str_equal(option, "direct_commit"))
        options->direct_commit = TRUE;
    else if (g_str_equal(option, "partial_backup"))
        options->partial_backup = TRUE;
    else if (g_str_equal(name, "table"))
        ok = parse_table(options, value, error);
    else if (g_str_equal(name, "refresh"))
        ok = parse_refresh(options, option, value, error);
    else if (g_str_equal(name, "cache_size"))
        ok = parse_size(option, value, &options->cache_size, error);
    else if (g_str_equal(name, "spill_size"))
        ok = parse_size(option, value, &options->spill_size, error);
    else {
        g_ptr_array_add(options->others, fs_options_escape(option));
        return TRUE;
    }
    g_ptr_array_add(options->ours, fs_options_escape(option));
    return ok;
}

static gboolean parse_list(FsOptions *options, const char *at, GError **error)
{
    while (*at != '\0') {
        g_autoptr(GString) option = g_string_new(NULL);
        for (; *at != '\0' && *at != ','; at++) {
            at += *at == '\\' && at[1] != '\0';
            g_string_append_c(option, *at);
        }
        at += *at == ',';
        if (*g_strstrip(option->str) != '\0' && !parse_option(options, option->str, error))
            return FALSE;
    }
    return TRUE;
}

FsOptions *fs_options_parse(const char *const *lists, GError **error)
{
    g_autoptr(FsOptions) options = g_new(FsOptions, 1);
    *options = (FsOptions){.refresh = G_USEC_PER_SEC,
                           .cache_size = G_GINT64_CONSTANT(256) << 20,
                           .spill_size = G_GINT64_CONSTANT(4) << 30,
                           .external = g_ptr_array_new_with_free_func(g_free),
                           .ours = g_ptr_array_new_with_free_func(g_free),
                           .others = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GError) failure = NULL;
    for (; lists != NULL && *lists != NULL; lists++)
        if (!parse_list(options, *lists, &failure)) {
            g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, failure->message);
            return NULL;
        }
    g_ptr_array_add(options->external, NULL);
    return g_steal_pointer(&options);
}

void fs_options_free(FsOptions *options)
{
    g_free(options->database);
    g_free(options->table);
    g_free(options->state);
    g_ptr_array_unref(options->external);
    g_ptr_array_unref(options->ours);
    g_ptr_array_unref(options->others);
    g_free(options);
}
