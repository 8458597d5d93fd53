/* Java computes a partition's directory from the latest schema's options, even for an old snapshot. */
#include "meta/audit/survey.h"
#include "meta/base/name.h"
#include "meta/check/rules.h"

#define DAY_SECONDS 86400
#define MAX_ZONE_SECONDS (18 * 3600)
#define MILLIS 1000

/* Why a directory is not the one that we compute, from the mildest cause up. */
typedef enum { SAME, ZONE, DEFAULT_NAME, LEGACY_NAME, MOVED, ADDRESS } Cause;

static char *finding_key(const char *directory)
{
    return g_strconcat("directory\n", directory, NULL);
}

/* "" or ending in "/". */
static char *partition_of(const char *path)
{
    const char *bucket = g_strrstr_len(path, MAX(meta_path_name(path) - path - 1, 0), "/");
    return g_strndup(path, bucket != NULL ? bucket + 1 - path : 0);
}

static gboolean is_spelled(const char *found, const MetaField *key, const MetaValue *value, MetaNaming naming)
{
    g_autofree char *level = meta_partition_level(key, value, naming, NULL);
    return g_str_equal(found, level);
}

/* The time of day in a level such as "t=2024-01-31 10%3A00%3A00.0", in seconds. */
static gint64 time_of_day(const char *level)
{
    const char *time = strrchr(level, ' ');
    g_auto(GStrv) parts = g_strsplit(time != NULL ? time : "", "%3A", 3);
    gint64 seconds = 0;
    for (char **part = parts; *part != NULL; part++)
        seconds = seconds * 60 + (gint64)(g_ascii_strtoull(*part, NULL, 10) % 60);
    return seconds;
}

/* Whether the value is spelled so, without `legacy`, in some time zone. */
static gboolean is_spelled_in_a_zone(const char *found, const MetaField *key, const MetaValue *value,
                                     MetaNaming naming)
{
    if (key->type.kind != META_TIMESTAMP_LTZ || value->is_null)
        return FALSE;
    naming.legacy = FALSE;
    g_autofree char *utc = meta_partition_level(key, value, naming, NULL);
    for (gint64 days = -1; days <= 1; days++) {
        gint64 offset = time_of_day(found) - time_of_day(utc) + days * DAY_SECONDS;
        MetaValue local = *value;
        local.timestamp.millis = meta_add(local.timestamp.millis, offset * MILLIS);
        if (ABS(offset) <= MAX_ZONE_SECONDS && is_spelled(found, key, &local, naming))
            return TRUE;
    }
    return FALSE;
}

/* Java's versions differ in the digits that they print, and in how they replace what is not UTF-8. */
static gboolean is_same_to_some_java(const MetaField *key, const char *found, const char *computed)
{
    const char *a = strchr(found, '=');
    const char *b = strchr(computed, '=');
    if (a == NULL || strncmp(found, computed, b + 1 - computed) != 0)
        return FALSE;
    if (!g_utf8_validate(b, -1, NULL))
        return strstr(a, "\uFFFD") != NULL;
    char *end = NULL;
    double number = g_ascii_strtod(a + 1, &end);
    double own = g_ascii_strtod(b + 1, NULL);
    return *end == '\0' && strchr(a, '.') != NULL && strchr(b, '.') != NULL &&
           (key->type.kind == META_FLOAT ? (float)number == (float)own
                                         : key->type.kind == META_DOUBLE && number == own);
}

static Cause explain_level(const MetaField *key, const MetaValue *value, MetaNaming naming, const char *found)
{
    gboolean is_binary =
        !value->is_null && (key->type.kind == META_BINARY || key->type.kind == META_VARBINARY);
    if (is_binary && naming.legacy)
        return ADDRESS;
    g_autofree char *computed = meta_partition_level(key, value, naming, NULL);
    if (g_str_equal(found, computed) || is_same_to_some_java(key, found, computed))
        return SAME;
    if (is_binary && strstr(found, "=" META_ADDRESS_PREFIX) != NULL)
        return LEGACY_NAME;
    if (!is_spelled(computed, key, value, (MetaNaming){naming.legacy, ""}))
        return DEFAULT_NAME;
    if (is_spelled_in_a_zone(found, key, value, naming))
        return naming.legacy ? LEGACY_NAME : ZONE;
    return is_spelled(found, key, value, (MetaNaming){!naming.legacy, naming.default_name}) ? LEGACY_NAME
                                                                                            : MOVED;
}

static Cause explain(const MetaSchema *schema, const MetaPartition *partition, const char *found)
{
    const GPtrArray *keys = schema->partition_keys;
    g_autofree char *top = meta_data_directory(schema, NULL);
    g_auto(GStrv) levels = g_str_has_prefix(found, top) ? g_strsplit(found + strlen(top), "/", -1) : NULL;
    /* The last slash leaves an empty piece, but "" has no piece at all. */
    if (levels == NULL || MAX(g_strv_length(levels), 1) != keys->len + 1)
        return MOVED;
    Cause cause = SAME;
    for (guint i = 0; i < keys->len; i++) {
        Cause own = explain_level(keys->pdata[i], &partition->values[i], meta_naming_of(schema), levels[i]);
        cause = MAX(cause, own);
    }
    return cause;
}

static void report(MetaFindings *findings, const MetaSchema *schema, Cause cause, const char *found,
                   const char *computed, MetaRootSet roots)
{
    g_autofree char *key = finding_key(found);
    g_autofree char *path = g_strndup(found, MAX(strlen(found), 1) - 1);
    MetaNaming naming = meta_naming_of(schema);
    const MetaSubject problem = {META_PROBLEM, "partition-directory", path, roots, key};
    if (cause == ZONE)
        meta_findings_add(findings, &(MetaSubject){META_WARNING, "partition-zone", path, roots, "zone\n"},
                          "with partition.legacy-name=false, this directory and any like it are named in "
                          "the writer's time zone, and Java finds them only in that zone; in UTC it looks "
                          "under %s",
                          computed);
    else if (cause == ADDRESS)
        meta_findings_add(findings, &problem,
                          "Java cannot find the files under %s: with partition.legacy-name=true, it names "
                          "the directory of a binary key after an object's address, anew each time",
                          found);
    else if (cause == MOVED)
        meta_findings_add(findings, &problem,
                          "Java looks under %s for files that lie under %s: they were moved or renamed, as "
                          "neither partition.legacy-name nor partition.default-name gives that name",
                          *computed != '\0' ? computed : "./", *found != '\0' ? found : "./");
    else
        meta_findings_add(findings, &problem,
                          "Java looks under %s for files that lie under %s: they were not named by the "
                          "table's option %s=%s",
                          computed, found,
                          cause == LEGACY_NAME ? "partition.legacy-name" : "partition.default-name",
                          cause != LEGACY_NAME ? naming.default_name
                          : naming.legacy      ? "true"
                                               : "false");
}

/* A copy or a link may stand at the path that Java computes. */
static gboolean is_hidden_from_java(const MetaWalkEntry *at, const char *found, const char *computed)
{
    g_autofree char *own = partition_of(at->path);
    g_autofree char *path = g_strconcat(computed, at->path + strlen(own), NULL);
    gboolean exists = FALSE;
    return g_str_equal(found, computed) ||
           (meta_storage_exists(at->walk->table->storage, path, &exists, NULL) && !exists);
}

static void judge_on_branch(MetaFindings *findings, const MetaWalkEntry *at, const char *found,
                            const MetaSchema *schema, MetaRootSet roots)
{
    g_autoptr(MetaPartition) partition = meta_partition_new(schema, at->entry->partition, NULL);
    Cause cause = partition != NULL ? explain(schema, partition, found) : SAME;
    g_autofree char *key = finding_key(found);
    if (cause == SAME || (cause != ZONE && !meta_findings_contain(findings, key) &&
                          !is_hidden_from_java(at, found, partition->directory)))
        return;
    report(findings, schema, cause, found, partition->directory, roots);
    if (cause != ZONE)
        meta_findings_block(findings, meta_reads_of_entry(findings, at, roots));
}

static gboolean judge_entry(gpointer user, const MetaWalkEntry *at, GError **error)
{
    MetaFindings *findings = user;
    const MetaWalk *walk = at->walk;
    MetaRootSet dependents = meta_walk_dependents(at);
    if (meta_set_is_empty(dependents) || at->entry->external_path.data != NULL)
        return TRUE;
    const MetaHeld *held = meta_walk_find(walk, &(MetaNamedFile){.path = at->path});
    g_autofree char *path =
        held != NULL && held->listed ? g_strdup(at->path) : meta_walk_find_stray(walk, at->path);
    const MetaLayout *layout = path != NULL ? meta_resolver_layout(at->resolver, at->entry, NULL) : NULL;
    g_autofree char *found = layout != NULL ? partition_of(path) : NULL;
    for (guint i = 0; found != NULL && i < walk->branches->len; i++) {
        MetaRootSet roots = meta_set_and(walk->pool, dependents, meta_walk_branch(walk, i)->roots);
        const MetaSchema *latest = findings->schemas->pdata[i];
        if (latest != NULL && !meta_set_is_empty(roots))
            judge_on_branch(
                findings, at, found,
                meta_schema_same_partition_types(latest, layout->schema) ? latest : layout->schema, roots);
    }
    return meta_walk_keep_going(walk, error);
}

void meta_directory_rule_watch(MetaDirectoryRule *rule, const MetaWalkEntry *at)
{
    const MetaPartition *partition = meta_resolver_partition(at->resolver, at->entry->partition, NULL);
    if (partition != NULL && partition->spelling != META_SPELLING_CERTAIN)
        g_atomic_int_set(&rule->searched, TRUE);
}

/* The walk took each path from the schema of some root, which may be older than its branch's. */
static gboolean has_other_naming(const MetaWalk *walk, const MetaSchema *latest)
{
    MetaNaming naming = meta_naming_of(latest);
    for (guint i = 0; latest->partition_keys->len > 0 && i < walk->roots->len; i++) {
        const MetaRoot *root = meta_walk_root(walk, i);
        const MetaRoot *before = i > 0 ? meta_walk_root(walk, i - 1) : NULL;
        if (before != NULL && before->branch == root->branch && before->schema_id == root->schema_id)
            continue;
        g_autoptr(MetaSchema) schema = meta_schema_load(root->branch, root->schema_id, NULL);
        MetaNaming other = schema != NULL ? meta_naming_of(schema) : naming;
        if (other.legacy != naming.legacy || !g_str_equal(other.default_name, naming.default_name))
            return TRUE;
    }
    return FALSE;
}

gboolean meta_directory_rule_judge(const MetaDirectoryRule *rule, MetaFindings *findings, GError **error)
{
    MetaWalk *walk = findings->walk;
    gboolean suspect = rule->searched || meta_packed_map_count(&walk->strays) > 0;
    for (guint i = 0; !suspect && i < walk->branches->len; i++)
        suspect = findings->schemas->pdata[i] != NULL && has_other_naming(walk, findings->schemas->pdata[i]);
    return !suspect ||
           meta_walk_revisit(walk, meta_set_of_run(0, walk->roots->len), judge_entry, findings, error);
}

gboolean meta_directory_is_reported(MetaFindings *findings, const char *path)
{
    g_autofree char *directory = partition_of(path);
    g_autofree char *key = finding_key(directory);
    return meta_findings_contain(findings, key);
}
