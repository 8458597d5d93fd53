#include "meta/catalog/hive/thrift.h"

#include "meta/base/limits.h"

#define MAX_ANSWER_SIZE (256 * META_MIB)
#define MAX_DEPTH 32
#define VERSION_1 0x80010000U
#define REPLY 2
#define EXCEPTION 3
#define UNKNOWN_METHOD 1
#define LIST_HEAD_SIZE 5
#define MAP_HEAD_SIZE 6
#define FIELD_HEAD_SIZE 3

void meta_thrift_put_i32(GString *out, gint32 value)
{
    g_string_append_len(out, (const char *)&(gint32){GINT32_TO_BE(value)}, sizeof value);
}

void meta_thrift_put_string(GString *out, const char *text)
{
    meta_thrift_put_i32(out, (gint32)strlen(text));
    g_string_append(out, text);
}

void meta_thrift_field(GString *out, int id, MetaThriftType type)
{
    const char head[FIELD_HEAD_SIZE] = {(char)type, (char)(id >> 8), (char)id};
    g_string_append_len(out, head, sizeof head);
}

void meta_thrift_end(GString *out)
{
    g_string_append_c(out, META_THRIFT_NONE);
}

void meta_thrift_i32_field(GString *out, int id, gint32 value)
{
    meta_thrift_field(out, id, META_THRIFT_I32);
    meta_thrift_put_i32(out, value);
}

void meta_thrift_i64_field(GString *out, int id, gint64 value)
{
    meta_thrift_field(out, id, META_THRIFT_I64);
    g_string_append_len(out, (const char *)&(gint64){GINT64_TO_BE(value)}, sizeof value);
}

void meta_thrift_string_field(GString *out, int id, const char *text)
{
    meta_thrift_field(out, id, META_THRIFT_STRING);
    meta_thrift_put_string(out, text);
}

void meta_thrift_list_field(GString *out, int id, MetaThriftType item_type, guint count)
{
    meta_thrift_field(out, id, META_THRIFT_LIST);
    meta_thrift_put_i32(g_string_append_c(out, (char)item_type), (gint32)count);
}

/* A message has no length, so its end is found by walking it while it arrives. */
typedef struct {
    MetaSlice bytes;
    gsize offset;
    const MetaThriftSource *source; /* NULL for bytes that have been walked before */
    GError **error;
} Walker;

static gboolean fail_as_garbled(const Walker *walker)
{
    return meta_fail(walker->error, EHOSTUNREACH,
                     "the answer is not in Thrift's binary protocol, or is too large");
}

/* Moves past `size` bytes, and gives them; NULL if they are not to be had. They last until the next call. */
static const guint8 *take(Walker *walker, gsize size)
{
    if (size > MAX_ANSWER_SIZE - walker->offset ||
        (walker->source == NULL && size > walker->bytes.size - walker->offset)) {
        fail_as_garbled(walker);
        return NULL;
    }
    while (walker->bytes.size - walker->offset < size) {
        if (!walker->source->receive(walker->source->user, walker->error))
            return NULL;
        walker->bytes = meta_slice_of_text(walker->source->received);
    }
    walker->offset += size;
    return walker->bytes.data + walker->offset - size;
}

static gboolean skip(Walker *walker, guint8 type, int depth);

static gboolean skip_fields(Walker *walker, int depth)
{
    for (const guint8 *head; (head = take(walker, 1)) != NULL;) {
        guint8 type = *head;
        if (type == META_THRIFT_NONE)
            return TRUE;
        if (take(walker, sizeof(gint16)) == NULL || !skip(walker, type, depth + 1))
            break;
    }
    return FALSE;
}

/* A list's items have one type, and a map's two. */
static gboolean skip_items(Walker *walker, gsize type_count, int depth)
{
    const guint8 *head = take(walker, type_count + sizeof(guint32));
    if (head == NULL)
        return FALSE;
    const guint8 types[] = {head[0], head[type_count - 1]};
    for (guint32 left = meta_load_be32(head + type_count); left > 0; left--)
        for (gsize i = 0; i < type_count; i++)
            if (!skip(walker, types[i], depth + 1))
                return FALSE;
    return TRUE;
}

static gboolean skip(Walker *walker, guint8 type, int depth)
{
    /* Of a boolean, a byte, a double, and the integers. */
    static const guint8 sizes[] = {
        [2] = 1, [3] = 1, [4] = 8, [6] = 2, [META_THRIFT_I32] = 4, [META_THRIFT_I64] = 8};
    if (type < G_N_ELEMENTS(sizes) && sizes[type] != 0)
        return take(walker, sizes[type]) != NULL;
    if (type == META_THRIFT_STRING) {
        const guint8 *size = take(walker, sizeof(guint32));
        return size != NULL && take(walker, meta_load_be32(size)) != NULL;
    }
    if (depth > MAX_DEPTH || type < META_THRIFT_STRUCT || type > META_THRIFT_LIST)
        return fail_as_garbled(walker);
    return type == META_THRIFT_STRUCT ? skip_fields(walker, depth)
                                      : skip_items(walker, type == META_THRIFT_MAP ? 2 : 1, depth);
}

static MetaThrift take_value(Walker *walker, guint8 type)
{
    gsize start = walker->offset;
    return skip(walker, type, 0) ? (MetaThrift){type, {walker->bytes.data + start, walker->offset - start}}
                                 : (MetaThrift){0};
}

gboolean meta_thrift_read_answer(const MetaThriftSource *source, MetaThrift *answer, GError **error)
{
    Walker walker = {meta_slice_of_text(source->received), 0, source, error};
    const guint8 *head = take(&walker, sizeof(guint32));
    if (head == NULL)
        return FALSE;
    guint32 kind = meta_load_be32(head) - VERSION_1;
    if (kind != REPLY && kind != EXCEPTION)
        return fail_as_garbled(&walker);
    /* The method's name, and the number of the call. */
    if (!skip(&walker, META_THRIFT_STRING, 0) || !skip(&walker, META_THRIFT_I32, 0))
        return FALSE;
    *answer = take_value(&walker, META_THRIFT_STRUCT);
    if (answer->type == META_THRIFT_NONE || kind == REPLY)
        return answer->type != META_THRIFT_NONE;
    g_autofree char *message = meta_thrift_text(meta_thrift_get(*answer, 1));
    return meta_fail(error, meta_thrift_int(meta_thrift_get(*answer, 2)) == UNKNOWN_METHOD ? ENOSYS : EIO,
                     "%.*s", META_MAX_QUOTED_LENGTH, message != NULL ? message : "the server failed");
}

MetaThrift meta_thrift_get(MetaThrift record, int id)
{
    Walker walker = {.bytes = record.bytes};
    for (const guint8 *head;
         record.type == META_THRIFT_STRUCT && (head = take(&walker, FIELD_HEAD_SIZE)) != NULL;) {
        MetaThrift value = take_value(&walker, head[0]);
        if (value.type == META_THRIFT_NONE || (head[1] << 8 | head[2]) == id)
            return value;
    }
    return (MetaThrift){0};
}

MetaThrift meta_thrift_look_up(MetaThrift map, const char *key)
{
    Walker walker = {.bytes = map.bytes, .offset = MAP_HEAD_SIZE};
    while (map.type == META_THRIFT_MAP && walker.offset < map.bytes.size) {
        g_autofree char *name = meta_thrift_text(take_value(&walker, map.bytes.data[0]));
        MetaThrift value = take_value(&walker, map.bytes.data[1]);
        if (value.type == META_THRIFT_NONE || g_strcmp0(name, key) == 0)
            return value;
    }
    return (MetaThrift){0};
}

char *meta_thrift_text(MetaThrift value)
{
    return value.type == META_THRIFT_STRING ? g_strndup((const char *)value.bytes.data + sizeof(guint32),
                                                        value.bytes.size - sizeof(guint32))
                                            : NULL;
}

gint64 meta_thrift_int(MetaThrift value)
{
    return value.type == META_THRIFT_I64   ? (gint64)meta_load_be64(value.bytes.data)
           : value.type == META_THRIFT_I32 ? (gint32)meta_load_be32(value.bytes.data)
                                           : META_ABSENT;
}

gboolean meta_thrift_next(MetaThriftItems *items, MetaThrift *item)
{
    Walker walker = {.bytes = items->list.bytes, .offset = MAX(items->offset, LIST_HEAD_SIZE)};
    if (items->list.type != META_THRIFT_LIST || walker.offset >= walker.bytes.size)
        return FALSE;
    *item = take_value(&walker, walker.bytes.data[0]);
    items->offset = walker.offset;
    return item->type != META_THRIFT_NONE;
}
