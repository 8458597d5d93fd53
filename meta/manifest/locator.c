/*
 * Whether a partition's expected directory exists proves nothing: entries outlive a dropped partition, and a
 * partition that was written before and after an option changed has two directories. So the sign of trouble
 * is a neighbouring directory that is spelled in another way. Only then is every bucket listed, and a file
 * found by its name.
 */
#include "meta/manifest/locator.h"

#include "meta/base/name.h"
#include "meta/storage/listing.h"

#define MAX_VERDICTS 16384

typedef struct {
    MetaHash name;
    const char *directory; /* of its partition; in a query, NULL for any */
} Place;

typedef struct {
    GArray *places; /* sorted */
    GStringChunk *directories;
} Index;

struct MetaLocator {
    MetaBranch *branch;
    const MetaSchema *schema;
    GHashTable *verdicts; /* by parent directory: whether its partitions are in doubt */
    Index *index;         /* loaded when first needed */
};

static int compare_places(gconstpointer left, gconstpointer right)
{
    const Place *a = left;
    const Place *b = right;
    int order = memcmp(&a->name, &b->name, sizeof(MetaHash));
    return order != 0 || a->directory == NULL || b->directory == NULL ? order
                                                                      : strcmp(a->directory, b->directory);
}

static void index_clear(gpointer data)
{
    Index *index = data;
    g_array_unref(index->places);
    g_string_chunk_free(index->directories);
}

static void index_unref(gpointer index)
{
    g_atomic_rc_box_release_full(index, index_clear);
}

typedef struct {
    MetaStorage *storage;
    const char *top; /* "" or ending in "/" */
    guint key_count;
    Index *index;
} Indexing;

/* How many partition and bucket levels the directory has. */
static guint depth_of(const Indexing *indexing, const char *directory)
{
    if (strlen(directory) <= strlen(indexing->top))
        return 0;
    guint depth = 1;
    for (const char *at = directory + strlen(indexing->top); *at != '\0'; at++)
        depth += *at == '/';
    return depth;
}

static gboolean leads_to_files(gpointer user, const char *directory)
{
    const Indexing *indexing = user;
    guint depth = depth_of(indexing, directory);
    return depth <= indexing->key_count
               ? strchr(meta_path_name(directory), '=') != NULL
               : depth == indexing->key_count + 1 && g_str_has_prefix(meta_path_name(directory), "bucket-");
}

static void note_places(gpointer user, const char *directory, const GPtrArray *entries)
{
    const Indexing *indexing = user;
    if (depth_of(indexing, directory) <= indexing->key_count)
        return;
    g_autofree char *parent = g_strndup(directory, meta_path_name(directory) - directory);
    Place place = {.directory = g_string_chunk_insert_const(indexing->index->directories, parent)};
    for (guint i = 0; i < entries->len; i++) {
        place.name = meta_hash(meta_slice_of_string(((const MetaDirEntry *)entries->pdata[i])->name));
        g_array_append_val(indexing->index->places, place);
    }
}

/* `path` is "" or ends in "/". */
static char *without_slash(const char *path)
{
    return g_strndup(path, MAX(strlen(path), 1) - 1);
}

static gpointer load_index(gpointer user, gsize *cost, GError **error)
{
    Indexing *indexing = user;
    Index *index = indexing->index = g_atomic_rc_box_new(Index);
    *index = (Index){g_array_new(FALSE, FALSE, sizeof(Place)), g_string_chunk_new(4096)};
    g_autofree char *top = without_slash(indexing->top);
    if (!meta_listing_run(indexing->storage,
                          &(MetaListing){.visit = note_places, .top = top, .enters = leads_to_files},
                          indexing, error)) {
        index_unref(index);
        return NULL;
    }
    g_array_sort(index->places, compare_places);
    *cost = 2 * sizeof(Place) * index->places->len;
    return index;
}

static gboolean require_index(MetaLocator *locator, GError **error)
{
    static const MetaCacheKind kind = {load_index, index_unref};
    MetaTable *table = locator->branch->table;
    g_autofree char *top = locator->index == NULL ? meta_data_directory(locator->schema, error) : NULL;
    if (top != NULL) {
        Indexing indexing = {table->storage, top, locator->schema->partition_keys->len, NULL};
        g_autofree char *key = g_strdup_printf("%s%u", top, indexing.key_count);
        locator->index = meta_table_cached(table, &kind, key, table->config->refresh, &indexing, error);
    }
    return locator->index != NULL;
}

static const char *find_in(const Index *index, MetaHash name, const char *directory)
{
    guint at = 0;
    return g_array_binary_search(index->places, &(Place){name, directory}, compare_places, &at)
               ? g_array_index(index->places, Place, at).directory
               : NULL;
}

/* Paimon's own names are unique in a table, but files that came from Hive repeat theirs in each partition. */
static const char *find_by_name(const MetaLocator *locator, const MetaPartition *partition, MetaHash name)
{
    GArray *places = locator->index->places;
    guint at = 0;
    if (!g_array_binary_search(places, &(Place){name, NULL}, compare_places, &at))
        return NULL;
    const Place *found = &g_array_index(places, Place, at);
    if ((at == 0 || !meta_hash_equal(found[-1].name, name)) &&
        (at + 1 == places->len || !meta_hash_equal(found[1].name, name)))
        return found->directory;
    if (find_in(locator->index, name, partition->directory) != NULL)
        return NULL;
    MetaNaming other = meta_naming_of(locator->schema);
    other.legacy = !other.legacy;
    g_autofree char *directory = meta_partition_directory(locator->schema, partition, other);
    return find_in(locator->index, name, directory);
}

/* Whether `naming` gives some value of the type this text. */
static gboolean is_usual(const MetaType *type, const char *text, MetaNaming naming)
{
    gboolean is_integer = g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, NULL, NULL);
    gboolean is_temporal = !is_integer && text[strspn(text, "0123456789+-.%AT ")] == '\0';
    switch (type->kind) {
    case META_DATE:
    case META_TIME:
        return naming.legacy ? is_integer : is_temporal;
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return is_temporal && strchr(text, naming.legacy ? 'T' : ' ') != NULL;
    case META_BINARY:
    case META_VARBINARY:
        return !g_str_has_prefix(text, META_ADDRESS_PREFIX);
    default:
        return TRUE;
    }
}

typedef struct {
    MetaStorage *storage;
    const char *parent; /* "" or ending in "/" */
    const char *prefix; /* "key=" */
} Neighbourhood;

/* The MetaNames of the values that have a directory, or a link to one. */
static gpointer load_neighbours(gpointer user, gsize *cost, GError **error)
{
    const Neighbourhood *where = user;
    g_autofree char *directory = without_slash(where->parent);
    g_autoptr(GPtrArray) entries = meta_storage_list(where->storage, directory, META_LIST_NAMES, error);
    if (entries == NULL)
        return NULL;
    MetaNames *values = g_atomic_rc_box_new(MetaNames);
    values->names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++) {
        const char *name = ((const MetaDirEntry *)entries->pdata[i])->name;
        if (g_str_has_prefix(name, where->prefix))
            g_ptr_array_add(values->names, g_strdup(name + strlen(where->prefix)));
        *cost += strlen(name) + 4 * sizeof name;
    }
    return values;
}

/* A default name can be any text. So look for those that the table has had, and for the lack of today's. */
static gboolean doubts_default(const MetaLocator *locator, const MetaNames *found, const char *own)
{
    g_autoptr(MetaSchema) first = meta_schema_load(locator->branch, 0, NULL);
    const char *const earlier[] = {META_DEFAULT_PARTITION,
                                   meta_naming_of(first != NULL ? first : locator->schema).default_name};
    for (gsize i = 0; i < G_N_ELEMENTS(earlier); i++) {
        g_autofree char *name = meta_partition_escape(earlier[i]);
        if (!g_str_equal(name, own) && meta_names_contain(found, name))
            return TRUE;
    }
    return !meta_names_contain(found, own);
}

/* Judges `level`, which is "key=value", by what lies in `parent`. */
static gboolean doubt_level(MetaLocator *locator, const char *parent, const MetaField *key, const char *level,
                            gboolean *doubt, GError **error)
{
    MetaNaming naming = meta_naming_of(locator->schema);
    g_autofree char *default_name = meta_partition_escape(naming.default_name);
    const char *text = strchr(level, '=') + 1;
    gboolean is_default = g_str_equal(text, default_name);
    g_autofree char *question = g_strconcat(parent, is_default ? level : "", NULL);
    gpointer verdict = NULL;
    if (g_hash_table_lookup_extended(locator->verdicts, question, NULL, &verdict)) {
        *doubt = verdict != NULL;
        return TRUE;
    }
    static const MetaCacheKind kind = {load_neighbours, (GDestroyNotify)meta_names_unref};
    MetaTable *table = locator->branch->table;
    g_autofree char *prefix = g_strndup(level, text - level);
    g_autofree char *start = g_strconcat(parent, prefix, NULL);
    g_autoptr(MetaNames) found = meta_table_cached(table, &kind, start, table->config->refresh,
                                                   &(Neighbourhood){table->storage, parent, prefix}, error);
    if (found == NULL)
        return FALSE;
    *doubt = is_default && doubts_default(locator, found, default_name);
    for (guint i = 0; !*doubt && i < found->names->len; i++)
        *doubt = !g_str_equal(found->names->pdata[i], default_name) &&
                 !is_usual(&key->type, found->names->pdata[i], naming);
    if (g_hash_table_size(locator->verdicts) == MAX_VERDICTS)
        g_hash_table_remove_all(locator->verdicts);
    g_hash_table_insert(locator->verdicts, g_steal_pointer(&question), *doubt ? locator : NULL);
    return TRUE;
}

static gboolean settle_spelling(MetaLocator *locator, MetaPartition *partition, GError **error)
{
    const MetaSchema *schema = locator->schema;
    g_autofree char *top = meta_data_directory(schema, NULL);
    g_autoptr(GString) parent = g_string_new(top);
    gboolean doubt = FALSE;
    for (guint i = 0; !doubt && i < schema->partition_keys->len; i++) {
        const MetaField *key = schema->partition_keys->pdata[i];
        MetaSpelling spelling = META_SPELLING_CERTAIN;
        g_autofree char *level =
            meta_partition_level(key, &partition->values[i], meta_naming_of(schema), &spelling);
        if (spelling != META_SPELLING_CERTAIN &&
            !doubt_level(locator, parent->str, key, level, &doubt, error))
            return FALSE;
        g_string_append_printf(parent, "%s/", level);
    }
    partition->spelling = doubt ? META_SPELLING_UNKNOWN : META_SPELLING_CERTAIN;
    return TRUE;
}

const char *meta_locator_find(MetaLocator *locator, MetaPartition *partition, MetaSlice file_name,
                              GError **error)
{
    if (partition->spelling == META_SPELLING_LIKELY && !settle_spelling(locator, partition, error))
        return NULL;
    if (partition->spelling == META_SPELLING_CERTAIN)
        return partition->directory;
    if (!require_index(locator, error))
        return NULL;
    const char *found = find_by_name(locator, partition, meta_hash(file_name));
    return found != NULL ? found : partition->directory;
}

MetaLocator *meta_locator_new(MetaBranch *branch, const MetaSchema *schema)
{
    MetaLocator *locator = g_new(MetaLocator, 1);
    *locator =
        (MetaLocator){branch, schema, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), NULL};
    return locator;
}

void meta_locator_free(MetaLocator *locator)
{
    g_hash_table_unref(locator->verdicts);
    g_clear_pointer(&locator->index, index_unref);
    g_free(locator);
}
