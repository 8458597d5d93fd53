/* Paimon's column types, as far as values of them are read. */
#pragma once

#include "meta/base/json.h"

typedef enum {
    META_BOOLEAN,
    META_TINYINT,
    META_SMALLINT,
    META_INT,
    META_BIGINT,
    META_FLOAT,
    META_DOUBLE,
    META_DECIMAL,
    META_CHAR,
    META_VARCHAR,
    META_BINARY,
    META_VARBINARY,
    META_DATE,
    META_TIME,
    META_TIMESTAMP,
    META_TIMESTAMP_LTZ,
    /* The rest have no bounds and no sketch. */
    META_BLOB, /* it has the members of blob.h */
    META_VECTOR,
    META_ARRAY,
    META_MAP,
    META_MULTISET,
    META_ROW,
    META_VARIANT,  /* its bytes are JSON */
    META_GEOMETRY, /* also GEOGRAPHY; its bytes are as stored, in WKB */
    META_OPAQUE,   /* any type newer than this program */
} MetaTypeKind;

typedef struct MetaMember MetaMember;

typedef struct {
    MetaTypeKind kind;
    int precision; /* digits of a decimal or of a fraction of a second; the length of a string or a binary */
    int scale;
    gboolean nullable;
    /* An element; a key and a value, which in a MULTISET is a count; or the fields of a ROW. See nested.h. */
    const MetaMember *members;
    guint member_count;
} MetaType;

struct MetaMember {
    gint64 id; /* META_ABSENT but for a field of a ROW */
    const char *name;
    MetaType type;
};

static inline gboolean meta_type_is_scalar(const MetaType *type)
{
    return type->kind < META_BLOB;
}

/* Whether a value is a series of items: see nested.h. */
static inline gboolean meta_type_has_members(const MetaType *type)
{
    return type->kind >= META_BLOB && type->kind <= META_ROW;
}

static inline gboolean meta_type_is_list(const MetaType *type)
{
    return type->kind == META_ARRAY || type->kind == META_VECTOR;
}

static inline gboolean meta_type_is_map(const MetaType *type)
{
    return type->kind == META_MAP || type->kind == META_MULTISET;
}

/* A BLOB, or an array or a map of them: what a blob file can hold. */
static inline gboolean meta_type_holds_blobs(const MetaType *type)
{
    return type->kind == META_BLOB || ((type->kind == META_ARRAY || type->kind == META_MAP) &&
                                       type->members[type->member_count - 1].type.kind == META_BLOB);
}

static inline gboolean meta_type_is_real(const MetaType *type)
{
    return type->kind == META_FLOAT || type->kind == META_DOUBLE;
}

static inline gboolean meta_type_is_text(const MetaType *type)
{
    return type->kind == META_CHAR || type->kind == META_VARCHAR;
}

/* Text or a binary. */
static inline gboolean meta_type_has_bytes(const MetaType *type)
{
    return type->kind >= META_CHAR && type->kind <= META_VARBINARY;
}

static inline gboolean meta_type_is_timestamp(const MetaType *type)
{
    return type->kind == META_TIMESTAMP || type->kind == META_TIMESTAMP_LTZ;
}

/* Of a decimal or a timestamp: whether Java keeps a value in one long. */
static inline gboolean meta_type_is_compact(const MetaType *type)
{
    return type->precision <= (type->kind == META_DECIMAL ? 18 : 3);
}

/* Nullability and members do not count. */
static inline gboolean meta_scalar_types_equal(const MetaType *a, const MetaType *b)
{
    return a->kind == b->kind && a->precision == b->precision && a->scale == b->scale;
}

/* Whether values of the type, and of all its members, are read. */
gboolean meta_type_is_known(const MetaType *type);

/* Whether Java reads every value that was written as `from` unchanged, in a column that is now `to`. */
gboolean meta_type_keeps_values(const MetaType *from, const MetaType *to);

/* Parses all but the members. `*name` is borrowed: the schema's spelling, or a word like "ARRAY". */
gboolean meta_type_parse(const MetaJson *json, MetaType *type, const char **name, GError **error);

/* Adds the members at every depth, in blocks that `memory` owns. Malformed ones make the type opaque. */
void meta_type_parse_members(const MetaJson *json, MetaType *type, GPtrArray *memory);
