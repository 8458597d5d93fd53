#include "meta/arrow/loader.h"

#include <gmodule.h>

#define MODULE_NAME "paimonfs-arrow.so"

typedef struct {
    const MetaArrow *arrow;
    char *failure;
} Loaded;

/*
 * Only where the program itself lies decides, never what lies around it: that may be someone else's, and is
 * about to be run.
 */
char *meta_private_file_path(const char *built_in, const char *name)
{
    static const char *const built_programs[] = {META_BUILD_DIRECTORY, META_BUILD_DIRECTORY "/tests", NULL};
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *directory = g_path_get_dirname(program != NULL ? program : "/");
    return g_strv_contains(built_programs, directory)
               ? g_build_filename(META_BUILD_DIRECTORY, built_in, name, NULL)
               : g_build_filename(META_MODULE_DIRECTORY, name, NULL);
}

static gpointer load(gpointer data)
{
    Loaded *loaded = data;
    g_autofree char *path = meta_private_file_path("meta/arrow", MODULE_NAME);
    GModule *module = g_module_open(path, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
    gpointer symbol = NULL;
    if (module != NULL && g_module_symbol(module, G_STRINGIFY(META_ARROW_SYMBOL), &symbol))
        loaded->arrow = symbol;
    else
        loaded->failure = g_strdup(g_module_error());
    return loaded;
}

const MetaArrow *meta_arrow_load(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    static Loaded loaded;
    g_once(&once, load, &loaded);
    if (loaded.arrow == NULL)
        meta_error_set(error, ENOTSUP,
                       "Parquet and ORC need paimonfs built with Apache Arrow (meson option `arrow`): %s",
                       loaded.failure);
    return loaded.arrow;
}
