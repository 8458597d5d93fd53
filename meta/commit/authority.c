#include "meta/commit/authority.h"

gboolean meta_table_check_writable(const MetaTable *table, GError **error)
{
    return !table->config->read_only || meta_fail(error, EROFS, "the table was opened with -o ro");
}

gboolean meta_table_takes_lock(const MetaTable *table)
{
    return table->registration != NULL && table->registration->catalog->takes_lock;
}

const char *meta_direct_commit_terms(const MetaTable *table)
{
    const MetaCatalog *catalog = table->registration != NULL ? table->registration->catalog : NULL;
    /* A snapshot that a REST catalog has not made stops every later write through it. */
    if (catalog == NULL || !catalog->is_declared)
        return "give it only if no REST catalog governs the table, and no running writer relies on a "
               "catalog's lock; otherwise open the table through its catalog's file";
    if (meta_table_is_served(table) || meta_table_takes_lock(table))
        return NULL;
    if (catalog->ops->server != NULL)
        return "the catalog has it as an external table, whose writers commit without the server and with no "
               "lock, so give it only while they are stopped";
    if (table->storage->rename_spares_files)
        return NULL;
    return "this catalog's writers take no lock, and on this storage their commit can replace another's, so "
           "give it only while they are stopped, or on a disk while there is just one";
}

gboolean meta_commit_check_authority(const MetaTable *table, GError **error)
{
    const char *terms = meta_direct_commit_terms(table);
    return meta_table_check_writable(table, error) &&
           (terms == NULL || table->config->direct_commit ||
            meta_fail(error, EPERM, "changing the table needs -o direct_commit; %s", terms));
}
