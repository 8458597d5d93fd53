#include "meta/repair/mender.h"

#include "meta/audit/own-files.h"
#include "meta/audit/survey.h"
#include "meta/base/name.h"
#include "meta/data/disagreement.h"

gboolean meta_finding_is_dispute(const MetaFinding *finding)
{
    return meta_finding_is(finding, "damaged") && meta_damage_is_disagreement(finding->message);
}

gboolean meta_finding_is_loss(const MetaFinding *finding)
{
    static const char *const kinds[] = {"missing", "empty",          "cut-short",    "wrong-size",
                                        "damaged", "damaged-vector", "sidecar-gone", NULL};
    return g_strv_contains(kinds, finding->kind) && !meta_finding_is_dispute(finding);
}

gboolean meta_mender_note_obstacle(MetaMender *mender, const char *path, const GError *obstacle,
                                   GError **error)
{
    if (obstacle != NULL)
        g_hash_table_insert(mender->obstacles, g_strdup(path), g_strdup(obstacle->message));
    return meta_walk_keep_going(mender->walk, error);
}

gboolean meta_mender_try_each(MetaMender *mender, MetaFileKind kind, MetaRemedy remedy, GError **error)
{
    for (guint i = 0; i < mender->findings->len; i++) {
        const MetaFinding *finding = mender->findings->pdata[i];
        const MetaWalkFile *named = g_hash_table_lookup(mender->named, finding->path);
        if (named == NULL || named->file.kind != kind || named->file.external != NULL ||
            !meta_finding_is_loss(finding) || meta_overlay_find(mender->plan->overlay, finding->path) != NULL)
            continue;
        g_autoptr(GError) obstacle = NULL;
        remedy(mender, finding, &named->file, &obstacle);
        if (!meta_mender_note_obstacle(mender, finding->path, obstacle, error))
            return FALSE;
    }
    return TRUE;
}

char *meta_mender_explain(const MetaMender *mender, const MetaFinding *finding)
{
    const char *obstacle = g_hash_table_lookup(mender->obstacles, finding->path);
    return g_strconcat(finding->message, obstacle != NULL ? ", and cannot be put back: " : NULL, obstacle,
                       NULL);
}

typedef struct {
    const MetaOwnFiles *own;
    GPtrArray *unheld;
} Search;

static void note_unheld(gpointer user, const MetaStoredFile *file)
{
    const Search *search = user;
    if ((file->kind == META_STORED_ORPHAN || file->kind == META_STORED_NEW) &&
        meta_own_files_classify(search->own, file->path) == META_PATH_PAIMON)
        g_ptr_array_add(search->unheld, meta_dir_entry_new(file->path, file->stat));
}

/* A writer numbers its files, and the shorter of two numbers is the lower. */
static int compare_paths(gconstpointer left, gconstpointer right)
{
    const char *a = (*(MetaDirEntry *const *)left)->name;
    const char *b = (*(MetaDirEntry *const *)right)->name;
    gsize stem = MAX(strrchr(a, '-'), a) - a;
    gsize other = MAX(strrchr(b, '-'), b) - b;
    int order =
        meta_slice_compare((MetaSlice){(const guint8 *)a, stem}, (MetaSlice){(const guint8 *)b, other});
    order = order != 0 ? order : META_ORDER(strlen(a), strlen(b));
    return order != 0 ? order : strcmp(a, b);
}

GPtrArray *meta_mender_unheld(MetaMender *mender, GError **error)
{
    if (mender->unheld != NULL)
        return mender->unheld;
    g_autoptr(MetaOwnFiles) own = meta_own_files_load(mender->walk->table, error);
    g_autoptr(GPtrArray) unheld = g_ptr_array_new_with_free_func(g_free);
    if (own == NULL || !meta_walk_survey(mender->walk, note_unheld, &(Search){own, unheld}, error))
        return NULL;
    g_ptr_array_sort(unheld, compare_paths);
    return mender->unheld = g_steal_pointer(&unheld);
}

void meta_mender_adopt(MetaMender *mender, const char *path)
{
    for (guint left = mender->unheld != NULL ? mender->unheld->len : 0; left > 0; left--)
        if (g_str_equal(((const MetaDirEntry *)mender->unheld->pdata[left - 1])->name, path))
            g_ptr_array_remove_index(mender->unheld, left - 1);
}

gboolean meta_path_is_data_file(const MetaSchema *schema, const char *path)
{
    const char *name = meta_path_name(path);
    return strstr(path, "bucket-") != NULL &&
           g_str_has_prefix(name, meta_schema_option(schema, "data-file.prefix", "data-")) &&
           !g_str_has_prefix(name, meta_schema_option(schema, "changelog-file.prefix", "changelog-")) &&
           !g_str_has_prefix(name, "index-") && !g_str_has_suffix(name, ".index");
}

gboolean meta_path_is_index_file(const char *path)
{
    const char *name = meta_path_name(path);
    return g_str_has_prefix(name, "index-") && !g_str_has_prefix(name, "index-manifest-");
}

gboolean meta_unheld_has_data_file(const GPtrArray *unheld, const MetaSchema *schema)
{
    for (guint i = 0; i < unheld->len; i++)
        if (meta_path_is_data_file(schema, ((const MetaDirEntry *)unheld->pdata[i])->name))
            return TRUE;
    return FALSE;
}

gboolean meta_mender_name_unreferenced(MetaMender *mender, const MetaSchema *schema, MetaLoss *loss,
                                       GError **error)
{
    const GPtrArray *unheld = meta_mender_unheld(mender, error);
    for (guint i = 0; unheld != NULL && i < unheld->len; i++) {
        const char *path = ((const MetaDirEntry *)unheld->pdata[i])->name;
        if (meta_path_is_data_file(schema, path))
            g_ptr_array_add(loss->files, g_strdup(path));
    }
    return unheld != NULL;
}

MetaSnapshot *meta_mender_load(const MetaMender *mender, guint32 index)
{
    if (index == META_NO_ROOT || meta_set_has(mender->walk->unread, index))
        return NULL;
    const MetaRoot *root = meta_walk_root(mender->walk, index);
    return meta_snapshot_load_named(root->branch, root->series, root->name, NULL);
}

guint32 meta_mender_find(const MetaMender *mender, const MetaBranch *branch, gint64 id)
{
    const MetaWalk *walk = mender->walk;
    const MetaWalkBranch *walked = meta_walk_find_branch(walk, branch->name);
    MetaRun run;
    if (walked == NULL || !meta_set_run(meta_set_minus(walk->pool, walked->roots, walk->changelogs), 0, &run))
        return META_NO_ROOT;
    for (guint32 high = run.end; run.first < high;) {
        guint32 middle = run.first + (high - run.first) / 2;
        if (meta_walk_root(walk, middle)->id < id)
            run.first = middle + 1;
        else
            high = middle;
    }
    for (guint32 at = run.first; at < run.end && meta_walk_root(walk, at)->id == id; at++)
        if (!meta_set_has(walk->unread, at))
            return at;
    return META_NO_ROOT;
}

MetaSnapshot *meta_mender_load_id(const MetaMender *mender, const MetaBranch *branch, gint64 id)
{
    return meta_mender_load(mender, meta_mender_find(mender, branch, id));
}

MetaSchema *meta_schema_for_rebuilding(MetaBranch *branch, gint64 id, GError **error)
{
    g_autoptr(MetaSchema) schema = meta_schema_load(branch, id, error);
    if (schema == NULL)
        return NULL;
    const char *format = meta_schema_option(schema, "manifest.format", "avro");
    if (schema->version < 2)
        meta_fail(error, ENOTSUP, "the table is from Paimon 0.7 or older, whose metadata cannot be written");
    else if (g_ascii_strcasecmp(format, "avro") != 0)
        meta_fail(error, ENOTSUP, "the table's manifest.format is %s, and only avro can be written", format);
    else
        return g_steal_pointer(&schema);
    return NULL;
}

/* Names in manifest/ hold a UUID, and a schema holds the millisecond at which it was made. */
gboolean meta_mender_is_copy(const MetaMender *mender, MetaTable *source)
{
    MetaStorage *own = mender->plan->table->storage;
    const char *const directories[] = {meta_series_name(META_SCHEMAS), META_MANIFEST_DIRECTORY};
    for (gsize kind = 0; kind < G_N_ELEMENTS(directories); kind++) {
        g_autoptr(GPtrArray) entries =
            meta_storage_list(source->storage, directories[kind], META_LIST_NAMES, NULL);
        for (guint i = 0; entries != NULL && i < entries->len; i++) {
            g_autofree char *path =
                meta_path_join(directories[kind], ((const MetaDirEntry *)entries->pdata[i])->name);
            MetaStat stat;
            if (!meta_storage_stat(own, path, &stat, NULL))
                continue;
            if (kind > 0)
                return TRUE;
            g_autoptr(MetaStored) ours = meta_table_read(mender->plan->table, path, NULL);
            g_autoptr(MetaStored) theirs = meta_table_read(source, path, NULL);
            if (ours != NULL && theirs != NULL && stat.size > 0 && meta_hash_equal(ours->hash, theirs->hash))
                return TRUE;
        }
    }
    return FALSE;
}
