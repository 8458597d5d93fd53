/* Thrift's binary protocol: writing a call, and finding values in an answer without copying them. */
#pragma once

#include "meta/base/error.h"
#include "meta/base/slice.h"

typedef enum {
    META_THRIFT_NONE = 0,
    META_THRIFT_I32 = 8,
    META_THRIFT_I64 = 10,
    META_THRIFT_STRING = 11,
    META_THRIFT_STRUCT = 12,
    META_THRIFT_MAP = 13,
    META_THRIFT_LIST = 15,
} MetaThriftType;

void meta_thrift_put_i32(GString *out, gint32 value);
void meta_thrift_put_string(GString *out, const char *text);
/* A field's head, which its value follows. A struct ends with meta_thrift_end(). */
void meta_thrift_field(GString *out, int id, MetaThriftType type);
void meta_thrift_end(GString *out);
void meta_thrift_i32_field(GString *out, int id, gint32 value);
void meta_thrift_i64_field(GString *out, int id, gint64 value);
void meta_thrift_string_field(GString *out, int id, const char *text);
void meta_thrift_list_field(GString *out, int id, MetaThriftType item_type, guint count);

/* An absent value has the type NONE. Each function takes any value, and finds nothing in a wrong one. */
typedef struct {
    guint8 type;
    MetaSlice bytes;
} MetaThrift;

/* Where the bytes of an answer come from. */
typedef struct {
    GString *received;
    /* Appends at least one byte to `received`. */
    gboolean (*receive)(gpointer user, GError **error);
    gpointer user;
} MetaThriftSource;

/*
 * Receives one whole answer, and gives its struct, which lasts while `received` is unchanged. ENOSYS if the
 * server has no such method, EIO for another failure of its own, EHOSTUNREACH if the bytes make no sense.
 */
gboolean meta_thrift_read_answer(const MetaThriftSource *source, MetaThrift *answer, GError **error);

MetaThrift meta_thrift_get(MetaThrift record, int id);
/* The value for a key of a map of strings. */
MetaThrift meta_thrift_look_up(MetaThrift map, const char *key);
/* A new string, or NULL. */
char *meta_thrift_text(MetaThrift value);
/* META_ABSENT unless it is an integer. */
gint64 meta_thrift_int(MetaThrift value);

/* Start as {list}. */
typedef struct {
    MetaThrift list;
    gsize offset;
} MetaThriftItems;
gboolean meta_thrift_next(MetaThriftItems *items, MetaThrift *item);
