/*
 * The files are in the dialect of Python's configparser. GKeyFile cannot read them: it rejects `;` comments,
 * loses the nesting that tells S3's endpoint from another service's, and quotes a bad line, secret and all.
 */
#include "meta/storage/s3/profile.h"

#include "meta/base/slice.h"

#define DEFAULT_PROFILE "default"
#define MAX_COUNT 3600

typedef struct {
    GHashTable *sections; /* title -> its table */
    GHashTable *section;
    const char *outer; /* the last key that was not nested */
    gsize outer_indent;
} Parser;

static GHashTable *section_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* Titles are kept with one space between their words, and without quotes. */
static gboolean parse_title(Parser *parser, char *line)
{
    char *end = strchr(line, ']');
    if (end == NULL)
        return FALSE;
    *end = '\0';
    g_auto(GStrv) words = NULL;
    char *title =
        g_shell_parse_argv(line + 1, NULL, &words, NULL) ? g_strjoinv(" ", words) : g_strdup(line + 1);
    parser->section = section_new();
    parser->outer = NULL;
    g_hash_table_insert(parser->sections, title, parser->section);
    return TRUE;
}

static gboolean parse_line(Parser *parser, char *line)
{
    gsize indent = strspn(line, " \t");
    g_strstrip(line);
    if (*line == '\0' || *line == '#' || *line == ';')
        return TRUE;
    if (*line == '[')
        return parse_title(parser, line);
    char *value = line;
    const char *key = g_strchomp(strsep(&value, "=:"));
    if (value == NULL || parser->section == NULL)
        return FALSE;
    gboolean nested = parser->outer != NULL && indent > parser->outer_indent;
    g_autofree char *name = nested ? g_strconcat(parser->outer, ".", key, NULL) : g_strdup(key);
    if (!nested) {
        parser->outer = key;
        parser->outer_indent = indent;
    }
    if (*g_strchug(value) != '\0')
        g_hash_table_insert(parser->section, g_ascii_strdown(name, -1), g_strdup(value));
    return TRUE;
}

static GHashTable *read_sections(const MetaS3Profile *profile, const char *variable, const char *usual_path,
                                 GError **error)
{
    const char *given = meta_s3_profile_get(profile, variable, NULL);
    g_autofree char *path = meta_s3_profile_expand(profile, given != NULL ? given : usual_path);
    g_autoptr(GHashTable) sections =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, NULL, &failure)) {
        if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT))
            return g_steal_pointer(&sections);
        meta_fail(error, EIO, "%s", failure->message);
        return NULL;
    }
    Parser parser = {.sections = sections};
    char *rest = text + meta_byte_order_mark_size(meta_slice_of_string(text));
    for (guint number = 1; rest != NULL; number++) {
        if (!parse_line(&parser, strsep(&rest, "\n"))) {
            meta_fail(error, EINVAL, "%s: line %u is neither a [section] nor a key = value in one", path,
                      number);
            return NULL;
        }
    }
    return g_steal_pointer(&sections);
}

static gboolean take_section(GHashTable **section, GHashTable *sections, const char *kind, const char *name)
{
    g_autofree char *title = g_strconcat(kind, name, NULL);
    GHashTable *found = g_hash_table_lookup(sections, title);
    if (found == NULL)
        return FALSE;
    g_hash_table_unref(*section);
    *section = g_hash_table_ref(found);
    return TRUE;
}

static gboolean read_files(MetaS3Profile *profile, GError **error)
{
    g_autoptr(GHashTable) config = read_sections(profile, "AWS_CONFIG_FILE", "~/.aws/config", error);
    g_autoptr(GHashTable) credentials =
        config != NULL ? read_sections(profile, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", error)
                       : NULL;
    if (credentials == NULL)
        return FALSE;
    gboolean found = g_str_equal(profile->name, DEFAULT_PROFILE);
    if (found)
        take_section(&profile->config, config, "", profile->name);
    found |= take_section(&profile->config, config, "profile ", profile->name);
    found |= take_section(&profile->credentials, credentials, "", profile->name);
    if (!found)
        return meta_fail(error, EINVAL,
                         "the AWS profile \"%s\" is in neither the config nor the credentials file",
                         profile->name);
    const char *services = meta_s3_profile_get(profile, NULL, "services");
    return services == NULL || take_section(&profile->services, config, "services ", services) ||
           meta_fail(error, EINVAL, "the AWS config file has no [services %s]", services);
}

static MetaS3Profile *profile_new(GStrv environment)
{
    MetaS3Profile *profile = g_new(MetaS3Profile, 1);
    *profile =
        (MetaS3Profile){g_strdupv(environment), NULL, section_new(), section_new(), section_new(), NULL};
    for (char **entry = profile->environment; *entry != NULL; entry++)
        if (strchr(*entry, '=') != NULL)
            g_strstrip(strchr(*entry, '=') + 1);
    return profile;
}

MetaS3Profile *meta_s3_profile_load(GStrv environment, GError **error)
{
    g_autoptr(MetaS3Profile) profile = profile_new(environment);
    const char *name = meta_s3_profile_get(profile, "AWS_PROFILE", NULL);
    name = name != NULL ? name : meta_s3_profile_get(profile, "AWS_DEFAULT_PROFILE", NULL);
    profile->name = g_strdup(name != NULL ? name : DEFAULT_PROFILE);
    return read_files(profile, error) ? g_steal_pointer(&profile) : NULL;
}

MetaS3Profile *meta_s3_profile_load_source(const MetaS3Profile *profile, const char *name, GError **error)
{
    g_autoptr(MetaS3Profile) source = profile_new(profile->environment);
    source->name = g_strdup(name);
    source->asker = profile->asker != NULL ? profile->asker : profile;
    return read_files(source, error) ? g_steal_pointer(&source) : NULL;
}

void meta_s3_profile_free(MetaS3Profile *profile)
{
    g_strfreev(profile->environment);
    g_free(profile->name);
    g_hash_table_unref(profile->credentials);
    g_hash_table_unref(profile->config);
    g_hash_table_unref(profile->services);
    g_free(profile);
}

const char *meta_s3_profile_get(const MetaS3Profile *profile, const char *variable, const char *key)
{
    const char *value = variable != NULL ? g_environ_getenv(profile->environment, variable) : NULL;
    if (value != NULL && *value != '\0')
        return value;
    if (key == NULL)
        return NULL;
    value = g_hash_table_lookup(profile->credentials, key);
    return value != NULL ? value : g_hash_table_lookup(profile->config, key);
}

const char *meta_s3_profile_get_own(const MetaS3Profile *profile, const char *variable, const char *key)
{
    return meta_s3_profile_get(profile, profile->asker == NULL ? variable : NULL, key);
}

gboolean meta_s3_profile_flag(const MetaS3Profile *profile, const char *variable, const char *key)
{
    const char *value = meta_s3_profile_get(profile, variable, key);
    return value != NULL && g_ascii_strcasecmp(value, "true") == 0;
}

gboolean meta_s3_profile_count(const MetaS3Profile *profile, const char *variable, const char *key,
                               guint *count, GError **error)
{
    const char *value = meta_s3_profile_get(profile, variable, key);
    guint64 number = *count;
    if (value != NULL && !g_ascii_string_to_unsigned(value, 10, 1, MAX_COUNT, &number, NULL))
        return meta_fail(error, EINVAL, "%s or %s must be a number from 1 to %d", variable, key, MAX_COUNT);
    *count = (guint)number;
    return TRUE;
}

char *meta_s3_profile_expand(const MetaS3Profile *profile, const char *path)
{
    if (!g_str_has_prefix(path, "~/"))
        return g_strdup(path);
    const char *home = meta_s3_profile_get(profile, "HOME", NULL);
    return g_build_filename(home != NULL ? home : g_get_home_dir(), path + 1, NULL);
}
