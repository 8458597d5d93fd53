#include "fs/base/source.h"

#include "meta/base/out.h"
#include "meta/catalog/file.h"
#include "meta/storage/storage.h"

#include <sys/stat.h>

#define CATALOG_VARIABLE "PAIMONFS_CHILD_CATALOG"

gboolean fs_source_init(FsSource *source, const FsOptions *options, const char *location, GError **error)
{
    *source = (FsSource){options, meta_location_normalize(location, error), NULL};
    const char *inherited = g_getenv(FS_CHILD_VARIABLE) != NULL ? g_getenv(CATALOG_VARIABLE) : NULL;
    struct stat status;
    if (source->location == NULL)
        return FALSE;
    if (inherited != NULL) {
        g_autoptr(MetaJson) json = meta_json_parse(meta_slice_of_string(inherited), error);
        meta_properties_copy_json(source->catalog = meta_properties_new(), json);
        /* Its secrets are not for a credential_process. */
        g_unsetenv(CATALOG_VARIABLE);
        return json != NULL;
    }
    if (*source->location != '/' || stat(source->location, &status) != 0 || S_ISDIR(status.st_mode))
        return TRUE;
    source->catalog = meta_catalog_file_read(source->location, error);
    return source->catalog != NULL;
}

void fs_source_clear(FsSource *source)
{
    g_free(source->location);
    g_clear_pointer(&source->catalog, g_hash_table_unref);
}

static void write_option(gpointer key, gpointer value, gpointer json)
{
    meta_out_name(json, key);
    meta_out_string(json, NULL, value);
}

GStrv fs_source_child_environment(const FsSource *source)
{
    GStrv environment = g_environ_setenv(g_get_environ(), FS_CHILD_VARIABLE, "1", TRUE);
    if (source->catalog == NULL)
        return g_environ_unsetenv(environment, CATALOG_VARIABLE);
    g_autoptr(GString) json = g_string_new("{");
    g_hash_table_foreach(source->catalog, write_option, json);
    meta_out_close(json);
    return g_environ_setenv(environment, CATALOG_VARIABLE, json->str, TRUE);
}
