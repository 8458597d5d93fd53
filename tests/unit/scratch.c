#include "tests/unit/scratch.h"

#include "meta/base/limits.h"

char *scratch_output(const Scratch *scratch, const char *script)
{
    g_auto(GStrv) environment = g_environ_setenv(
        g_get_environ(), "FIXTURES", g_test_get_filename(G_TEST_DIST, "fixtures", "tables", NULL), TRUE);
    const char *argv[] = {"bash", "-euo", "pipefail", "-c", script, NULL};
    g_autoptr(GError) error = NULL;
    char *output = NULL;
    int status = 0;
    g_spawn_sync(scratch->path, (char **)argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL,
                 &status, &error);
    g_assert_no_error(error);
    if (status != 0)
        g_error("failed: %s", script);
    return g_strchomp(output);
}

void scratch_run(const Scratch *scratch, const char *script)
{
    g_free(scratch_output(scratch, script));
}

void scratch_write(const Scratch *scratch, const char *path, MetaSlice bytes)
{
    g_autofree char *full = g_build_filename(scratch->path, path, NULL);
    g_assert_true(g_file_set_contents(full, (const char *)bytes.data, (gssize)bytes.size, NULL));
}

Scratch *scratch_new(const char *fixture)
{
    Scratch *scratch = g_new0(Scratch, 1);
    g_autoptr(GError) error = NULL;
    scratch->path = g_dir_make_tmp("paimonfs-XXXXXX", &error);
    g_assert_no_error(error);
    g_autofree char *copy = g_strdup_printf("cp -r \"$FIXTURES/%s/.\" . && mkdir -p statistics", fixture);
    scratch_run(scratch, copy);
    scratch->config.cache = meta_cache_new(16 * META_MIB);
    scratch->config.direct_commit = TRUE;
    scratch->table = meta_table_new(&scratch->config, scratch->path, &error);
    g_assert_no_error(error);
    scratch->branch = meta_branch_new(scratch->table, META_MAIN_BRANCH);
    return scratch;
}

void scratch_free(Scratch *scratch)
{
    scratch_run(scratch, "rm -r \"$PWD\"");
    meta_branch_unref(scratch->branch);
    meta_table_unref(scratch->table);
    meta_cache_free(scratch->config.cache);
    g_free(scratch->path);
    g_free(scratch);
}
