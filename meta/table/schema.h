/* A schema file. Immutable once loaded. */
#pragma once

#include "meta/table/branch.h"
#include "meta/types/type.h"

typedef struct {
    gint64 id;
    const char *name;
    MetaSlice quoted_name; /* as a JSON string */
    guint position;        /* in the schema's `fields` */
    MetaType type;
    const char *type_name;
    gboolean dedicated; /* its values are in blob or vector files, not in the ordinary ones */
} MetaField;

/* The arrays hold const MetaField *. */
typedef struct MetaSchema {
    MetaStored *stored;
    gint64 id;
    gint64 version; /* 1 up to Paimon 0.7, 2 for 0.8, then 3 */
    GPtrArray *fields;
    GPtrArray *partition_keys;
    GPtrArray *primary_keys;
    GPtrArray *trimmed_keys; /* the primary keys that are not partition keys: what a file's key row holds */
    MetaJson *options;       /* as stored, and what an old version implies */

    struct MetaSchema *base; /* NULL, or it lends the fields that these two lack: see schema-sharing.h */
    GHashTable *by_name;
    GHashTable *by_id;
    GStringChunk *strings;
    GPtrArray *memory;
} MetaSchema;

MetaSchema *meta_schema_load(MetaBranch *branch, gint64 id, GError **error);
MetaSchema *meta_schema_load_latest(MetaBranch *branch, GError **error);
/* The newest that can be read; NULL if none can. */
MetaSchema *meta_schema_load_any(MetaBranch *branch);
MetaSchema *meta_schema_parse(MetaStored *stored, GError **error);
void meta_schema_unref(MetaSchema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaSchema, meta_schema_unref)

/* NULL if there is none. */
const MetaField *meta_schema_field_named(const MetaSchema *schema, const char *name);
const MetaField *meta_schema_field_with_id(const MetaSchema *schema, gint64 id);

/* Only REPLACE TABLE changes them. It empties the table first, but the old manifests stay in its lists. */
gboolean meta_schema_same_partition_types(const MetaSchema *a, const MetaSchema *b);
/* Schema `id`, if it can be read and gives the partitions other types than `reader` does; else NULL. */
MetaSchema *meta_schema_load_if_retyped(MetaBranch *branch, gint64 id, const MetaSchema *reader);

const char *meta_schema_option(const MetaSchema *schema, const char *key, const char *fallback);
/* The same for an item of `options`. */
const char *meta_option_text(const MetaJson *value, const char *fallback);
/* Both ignore case, as Java does for booleans and enums. */
gboolean meta_schema_option_is(const MetaSchema *schema, const char *key, const char *value);
gboolean meta_schema_flag(const MetaSchema *schema, const char *key, gboolean fallback);
/* Whether a primary-key table's files are sorted by clustering columns, and not by the key. */
static inline gboolean meta_schema_overrides_key_order(const MetaSchema *schema)
{
    return meta_schema_flag(schema, "pk-clustering-override", FALSE);
}
/* The branch that an option names; NULL if it is not set or blank. */
const char *meta_schema_branch_option(const MetaSchema *schema, const char *key);
/* The items of a comma-separated option, trimmed; empty if it is not set. */
GStrv meta_schema_option_list(const MetaSchema *schema, const char *key);

/* The size under which Paimon compacts a file. */
gboolean meta_schema_small_file_size(const MetaSchema *schema, gint64 *size, GError **error);

/* A size as Paimon's options and ours spell it: "128 mb", "256M", "1024". Units are powers of 1024. */
gboolean meta_size_parse(const char *text, gint64 *size);
