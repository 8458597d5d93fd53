/* Builds a tree from YAJL's events, which give a number as its text. */
#include "meta/base/json.h"
#include "meta/base/limits.h"

#include <yajl/yajl_parse.h>

/* After half of a surrogate pair, YAJL looks this far ahead even at the end of its input. */
#define LOOKAHEAD 8

typedef struct {
    MetaJson *root;
    MetaJson **links[META_MAX_JSON_DEPTH + 1]; /* at each depth, where its next value goes */
    int depth;
    gsize count;
    char *key; /* of the next value */
    GError *failure;
    MetaJson *stand_in; /* for every value, in a pass that only counts */
} Builder;

static gboolean check_text(Builder *builder, const guchar *text, gsize size)
{
    return g_utf8_validate((const char *)text, (gssize)strnlen((const char *)text, size), NULL) ||
           meta_damaged(&builder->failure, "not JSON: an escape stands for half of a character");
}

static MetaJson *add(Builder *builder, MetaJsonType type, const void *text, gsize size)
{
    if (++builder->count > META_MAX_JSON_VALUES) {
        meta_damaged(&builder->failure, "JSON with more than the limit of %d values", META_MAX_JSON_VALUES);
        return NULL;
    }
    if (builder->stand_in != NULL)
        return builder->stand_in;
    MetaJson *value = *builder->links[builder->depth] = g_new(MetaJson, 1);
    *value = (MetaJson){.type = type, .text = g_strndup(text, size), .key = g_steal_pointer(&builder->key)};
    builder->links[builder->depth] = &value->next;
    return value;
}

static int open_container(Builder *builder, MetaJsonType type)
{
    if (builder->depth == META_MAX_JSON_DEPTH)
        return meta_damaged(&builder->failure, "JSON nested deeper than the limit of %d",
                            META_MAX_JSON_DEPTH);
    MetaJson *value = add(builder, type, NULL, 0);
    if (value != NULL)
        builder->links[++builder->depth] = &value->child;
    return value != NULL;
}

static int on_null(void *builder)
{
    return add(builder, META_JSON_NULL, NULL, 0) != NULL;
}

static int on_boolean(void *builder, int is_true)
{
    return add(builder, is_true ? META_JSON_TRUE : META_JSON_FALSE, NULL, 0) != NULL;
}

static int on_number(void *builder, const char *text, size_t size)
{
    return add(builder, META_JSON_NUMBER, text, size) != NULL;
}

static int on_string(void *builder, const guchar *text, size_t size)
{
    return check_text(builder, text, size) && add(builder, META_JSON_STRING, text, size) != NULL;
}

static int on_key(void *builder, const guchar *text, size_t size)
{
    g_free(((Builder *)builder)->key);
    ((Builder *)builder)->key = g_strndup((const char *)text, size);
    return check_text(builder, text, size);
}

static int on_object(void *builder)
{
    return open_container(builder, META_JSON_OBJECT);
}

static int on_array(void *builder)
{
    return open_container(builder, META_JSON_ARRAY);
}

static int on_end(void *builder)
{
    ((Builder *)builder)->depth--;
    return TRUE;
}

static MetaJson *build(MetaSlice text, MetaJson *stand_in, GError **error)
{
    static const yajl_callbacks events = {.yajl_null = on_null,
                                          .yajl_boolean = on_boolean,
                                          .yajl_number = on_number,
                                          .yajl_string = on_string,
                                          .yajl_start_map = on_object,
                                          .yajl_map_key = on_key,
                                          .yajl_end_map = on_end,
                                          .yajl_start_array = on_array,
                                          .yajl_end_array = on_end};
    Builder builder = {.links = {&builder.root}, .stand_in = stand_in};
    g_autofree guchar *padded = memcpy(g_malloc0(text.size + LOOKAHEAD), text.data, text.size);
    gsize mark = meta_byte_order_mark_size(text);
    yajl_handle parser = yajl_alloc(&events, NULL, &builder);
    gboolean ok = yajl_parse(parser, padded + mark, text.size - mark) == yajl_status_ok;
    gsize stop = ok ? text.size : mark + yajl_get_bytes_consumed(parser);
    ok = ok && yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    g_free(builder.key);
    if (ok)
        return stand_in != NULL ? stand_in : builder.root;
    meta_json_free(builder.root);
    if (builder.failure != NULL)
        g_propagate_error(error, builder.failure);
    else
        meta_damaged(error, "not JSON, or cut short: stopped at byte %zu of %zu", stop, text.size);
    return NULL;
}

MetaJson *meta_json_parse(MetaSlice text, GError **error)
{
    const char *start = (const char *)text.data;
    const char *stop = start;
    if (text.size == 0) {
        meta_damaged(error, "the file is empty");
        return NULL;
    }
    if (!g_utf8_validate_len(start, text.size, &stop)) {
        meta_damaged(error, "not JSON: byte %td is not UTF-8 text", stop - start);
        return NULL;
    }
    /* A tree is many times the size of its text, so one that could be too large is counted first. */
    if (text.size > META_MAX_JSON_VALUES && build(text, &(MetaJson){0}, error) == NULL)
        return NULL;
    g_autoptr(MetaJson) json = build(text, NULL, error);
    if (json != NULL && json->type != META_JSON_OBJECT) {
        meta_damaged(error, "not a JSON object");
        return NULL;
    }
    return g_steal_pointer(&json);
}
