#include "meta/repair/reconstruct.h"

#include "meta/base/name.h"
#include "meta/commit/successor.h"
#include "meta/repair/ledger.h"
#include "meta/repair/unlisted.h"

/* A commit writes its index manifest within this time of its lists. */
#define COMMIT_SPAN (5 * G_TIME_SPAN_MINUTE)

char *meta_remains_find(const char *remains, const char *key)
{
    g_autofree char *pattern = g_strdup_printf("\"%s\"\\s*:\\s*(?|\"([^\"\\\\]*)\"|(-?[0-9]+)[,\\s])", key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, remains, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

MetaSnapshot *meta_vacancy_parse(const MetaVacancy *vacancy, GString *text, GError **error)
{
    g_autofree char *path = meta_branch_id_path(vacancy->branch, META_SNAPSHOTS, vacancy->id);
    g_autoptr(MetaStored) stored = g_atomic_rc_box_new0(MetaStored);
    stored->hash = meta_hash(meta_slice_of_text(text));
    stored->bytes = g_string_free_to_bytes(text);
    return meta_snapshot_from_stored(vacancy->branch, META_SNAPSHOTS, path, stored, error);
}

static gint64 remaining_number(const MetaVacancy *vacancy, const char *key, gint64 fallback)
{
    g_autofree char *text = meta_remains_find(vacancy->remains, key);
    gint64 value = 0;
    return text != NULL && g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &value, NULL)
               ? value
               : fallback;
}

/* With a primary key and fixed buckets, only a compaction or an overwrite changes an index. */
static gboolean keeps_index(const MetaSchema *schema, const char *kind)
{
    return g_str_equal(kind, "ANALYZE") ||
           (g_str_equal(kind, "APPEND") && schema->primary_keys->len > 0 &&
            g_ascii_strtoll(meta_schema_option(schema, "bucket", "-1"), NULL, 10) > 0);
}

static gboolean has_unheld_index_file(const GPtrArray *unheld)
{
    for (guint i = 0; i < unheld->len; i++)
        if (meta_path_is_index_file(((const MetaDirEntry *)unheld->pdata[i])->name))
            return TRUE;
    return FALSE;
}

/* A wrong one would bring deleted rows back, or hide others. */
static gboolean choose_index(MetaMender *mender, const MetaVacancy *vacancy, const MetaSchema *schema,
                             const char *kind, const MetaDirEntry *delta, char **name, GError **error)
{
    const char *before = vacancy->previous != NULL ? vacancy->previous->index_manifest : NULL;
    const MetaSnapshot *next = vacancy->next;
    g_autoptr(GPtrArray) unlisted = meta_unlisted_files(mender, "index-manifest-", error);
    if (unlisted == NULL || (*name = meta_remains_find(vacancy->remains, "indexManifest")) != NULL)
        return unlisted != NULL;
    const MetaDirEntry *own = unlisted->len == 1 ? unlisted->pdata[0] : NULL;
    gboolean knows_before = vacancy->previous != NULL || vacancy->id == 1;
    /* Without vectors, the next one's serves as well: only the latest snapshot's hash index is ever used. */
    gboolean is_idle = unlisted->len == 0 && schema->primary_keys->len > 0 &&
                       !meta_schema_flag(schema, "deletion-vectors.enabled", FALSE);
    if (next != NULL && (is_idle || keeps_index(schema, next->commit_kind)))
        *name = g_strdup(next->index_manifest);
    else if ((knows_before && keeps_index(schema, kind)) ||
             (next != NULL && knows_before && g_strcmp0(before, next->index_manifest) == 0) ||
             (next == NULL && unlisted->len == 0 && !has_unheld_index_file(mender->unheld)))
        *name = g_strdup(before);
    else if (own != NULL && ABS(own->stat.mtime - delta->stat.mtime) < COMMIT_SPAN)
        *name = g_strdup(meta_path_name(own->name));
    else
        return meta_unproved(error, "nothing shows which index manifest it had");
    return TRUE;
}

static gboolean tally_list(MetaTable *table, const MetaSchema *schema, const MetaDirEntry *file,
                           MetaEntryTally *tally, GError **error)
{
    g_autoptr(MetaRecords) list = meta_list_load(table, meta_path_name(file->name), file->stat.size, error);
    g_autoptr(GPtrArray) refs = list != NULL ? meta_refs_of(list) : NULL;
    return refs != NULL && meta_tally_entries(table, schema, refs, tally, error);
}

static void write_list(GString *out, const char *key, const MetaDirEntry *file)
{
    g_autofree char *size_key = g_strconcat(key, "Size", NULL);
    meta_out_string(out, key, meta_path_name(file->name));
    meta_out_int(out, size_key, file->stat.size);
}

static void write_commit(GString *out, const MetaVacancy *vacancy, const char *kind,
                         const MetaDirEntry *delta)
{
    g_autofree char *user = meta_remains_find(vacancy->remains, "commitUser");
    gint64 identifier = remaining_number(vacancy, "commitIdentifier", META_ABSENT);
    /* A job's name with a wrong identifier would make that job skip commits. */
    meta_out_string(out, "commitUser", user != NULL && identifier != META_ABSENT ? user : META_REBUILT_USER);
    meta_out_int(out, "commitIdentifier", identifier != META_ABSENT ? identifier : G_MAXINT64);
    meta_out_string(out, "commitKind", kind);
    gint64 time = remaining_number(vacancy, "timeMillis", delta->stat.mtime / G_TIME_SPAN_MILLISECOND);
    time = MIN(time, meta_snapshot_number(vacancy->next, "timeMillis", G_MAXINT64));
    meta_out_int(out, "timeMillis", MAX(time, meta_snapshot_number(vacancy->previous, "timeMillis", 0)));
}

static void write_inherited(GString *out, const MetaVacancy *vacancy, gint64 next_row_id)
{
    const MetaSnapshot *previous = vacancy->previous;
    static const char *const keys[] = {"watermark", "logOffsets"};
    for (gsize i = 0; previous != NULL && i < G_N_ELEMENTS(keys); i++)
        if (meta_json_get(previous->json, keys[i]) != NULL)
            meta_out_json(out, keys[i], meta_json_get(previous->json, keys[i]));
    meta_out_int(out, "nextRowId", MAX(next_row_id, meta_snapshot_number(previous, "nextRowId", 0)));
    /* Expiry deletes statistics as soon as the oldest snapshot does not name them. */
    if (previous != NULL && vacancy->next != NULL && previous->statistics != NULL &&
        g_strcmp0(previous->statistics, vacancy->next->statistics) == 0)
        meta_out_string(out, "statistics", previous->statistics);
}

MetaSnapshot *meta_snapshot_reconstruct(MetaMender *mender, const MetaVacancy *vacancy,
                                        const MetaDirEntry *base, const MetaDirEntry *delta,
                                        const MetaDirEntry *changelog, GError **error)
{
    MetaTable *table = mender->walk->table;
    g_autoptr(MetaSchema) latest = meta_schema_load_latest(vacancy->branch, error);
    g_autoptr(MetaSchema) schema =
        latest != NULL ? meta_schema_for_rebuilding(vacancy->branch, latest->id, error) : NULL;
    MetaEntryTally before;
    MetaEntryTally change;
    MetaEntryTally log = {0};
    if (schema == NULL || !tally_list(table, schema, base, &before, error) ||
        !tally_list(table, schema, delta, &change, error) ||
        (changelog != NULL && !tally_list(table, schema, changelog, &log, error)))
        return NULL;
    g_autofree char *stated = meta_remains_find(vacancy->remains, "commitKind");
    const char *kind = stated != NULL        ? stated
                       : change.deletes == 0 ? "APPEND"
                       : change.compacted > 0 && change.compacted == change.count - change.deletes
                           ? "COMPACT"
                           : "OVERWRITE";
    g_autofree char *index = NULL;
    if (change.changelogs > 0)
        meta_unproved(error, "its delta list cannot be told from its changelog list");
    if (change.changelogs > 0 || !choose_index(mender, vacancy, schema, kind, delta, &index, error))
        return NULL;

    GString *out = g_string_new("{");
    gint64 schema_id =
        MAX(MAX(before.schema_id, change.schema_id), meta_snapshot_number(vacancy->previous, "schemaId", 0));
    meta_out_int(out, "version", META_SNAPSHOT_VERSION);
    meta_out_int(out, "id", vacancy->id);
    meta_out_int(out, "schemaId", remaining_number(vacancy, "schemaId", schema_id));
    write_list(out, "baseManifestList", base);
    write_list(out, "deltaManifestList", delta);
    if (log.changelogs > 0) {
        write_list(out, "changelogManifestList", changelog);
        meta_out_int(out, "changelogRecordCount", log.rows);
    }
    if (index != NULL)
        meta_out_string(out, "indexManifest", index);
    write_commit(out, vacancy, kind, delta);
    meta_out_int(out, "totalRecordCount", meta_add(before.rows, change.rows));
    meta_out_int(out, "deltaRecordCount", change.rows);
    write_inherited(out, vacancy, MAX(before.next_row_id, change.next_row_id));
    meta_out_close(out);
    meta_out_indent(out);
    return meta_vacancy_parse(vacancy, out, error);
}
