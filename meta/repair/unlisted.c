#include "meta/repair/unlisted.h"

#include "meta/base/name.h"
#include "meta/manifest/scan.h"

GPtrArray *meta_unlisted_files(MetaMender *mender, const char *prefix, GError **error)
{
    const GPtrArray *unheld = meta_mender_unheld(mender, error);
    g_autofree char *start = meta_manifest_path(prefix);
    GPtrArray *files = unheld != NULL ? g_ptr_array_new() : NULL;
    for (guint i = 0; unheld != NULL && i < unheld->len; i++)
        if (g_str_has_prefix(((const MetaDirEntry *)unheld->pdata[i])->name, start))
            g_ptr_array_add(files, unheld->pdata[i]);
    return files;
}

static gboolean tally_entry(gpointer user, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    MetaEntryTally *tally = user;
    gsize length = strlen(tally->changelog_prefix);
    gboolean adds = entry->kind == META_ADD;
    tally->count++;
    tally->rows = (adds ? meta_add : meta_subtract)(tally->rows, entry->row_count);
    tally->deletes += !adds;
    tally->compacted += adds && (entry->level > 0 || entry->file_source == META_SOURCE_COMPACT);
    tally->changelogs += meta_file_name_is_packed(entry->file_name) ||
                         (entry->file_name.size > length &&
                          memcmp(entry->file_name.data, tally->changelog_prefix, length) == 0);
    tally->schema_id = MAX(tally->schema_id, entry->schema_id);
    if (entry->first_row_id != META_ABSENT)
        tally->next_row_id = MAX(tally->next_row_id, meta_add(entry->first_row_id, entry->row_count));
    return TRUE;
}

gboolean meta_tally_entries(MetaTable *table, const MetaSchema *schema, const GPtrArray *refs,
                            MetaEntryTally *tally, GError **error)
{
    *tally = (MetaEntryTally){.changelog_prefix =
                                  meta_schema_option(schema, "changelog-file.prefix", "changelog-")};
    return meta_manifests_scan(table, refs, &(MetaVisitor){.visit = tally_entry}, tally, error);
}

GPtrArray *meta_unlisted_manifests(MetaMender *mender, const MetaSchema *schema, gboolean of_changelogs,
                                   GError **error)
{
    g_autoptr(GPtrArray) files = meta_unlisted_files(mender, "manifest-", error);
    GPtrArray *refs = files != NULL ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (guint i = 0; files != NULL && i < files->len; i++) {
        const MetaDirEntry *file = files->pdata[i];
        const char *name = meta_path_name(file->name);
        if (g_str_has_prefix(name, "manifest-list-") || strchr(name, '.') != NULL)
            continue;
        g_autofree MetaManifestRef *ref = g_malloc(sizeof *ref + strlen(name) + 1);
        *ref = (MetaManifestRef){.name = memcpy(ref + 1, name, strlen(name) + 1),
                                 .file_size = file->stat.size,
                                 .added = META_ABSENT,
                                 .deleted = META_ABSENT};
        MetaEntryTally tally;
        if (meta_tally_entries(mender->walk->table, schema, &(GPtrArray){(gpointer *)&ref, 1}, &tally,
                               NULL) &&
            tally.count > 0 && (tally.changelogs > 0) == of_changelogs)
            g_ptr_array_add(refs, g_steal_pointer(&ref));
    }
    return refs;
}

gboolean meta_name_follows(const char *earlier, const char *later)
{
    const char *dash = strrchr(earlier, '-');
    gint64 number = 0;
    if (dash == NULL || !meta_name_parse_id(dash, "-", &number))
        return FALSE;
    g_autofree char *next = g_strdup_printf("%.*s-" ID, (int)(dash - earlier), earlier, meta_add(number, 1));
    return g_str_equal(next, later);
}
