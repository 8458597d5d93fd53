#include "meta/avro/decoder-steps.h"
#include "meta/avro/writer-schema.h"
#include "meta/base/cache.h"
#include "meta/base/limits.h"

/* A schema can reuse named types so as to expand exponentially. A table can have thousands of columns. */
#define MAX_STEPS 100000

static gboolean compile(GArray *steps, avro_schema_t schema, const MetaBinding *binding, int depth,
                        GError **error);

static gboolean compile_record(GArray *steps, avro_schema_t schema, const MetaBinding *binding, int depth,
                               GError **error)
{
    int count = (int)avro_schema_record_size(schema);
    g_autofree const MetaBinding **bound = g_new0(const MetaBinding *, count + 1);
    for (const MetaBinding *member = binding != NULL ? binding->members : NULL; member && member->name;
         member++) {
        g_autofree char *name = meta_avro_name(member->name);
        int at = 0;
        while (at < count && !g_str_equal(avro_schema_record_field_name(schema, at), name))
            at++;
        if (member->required && at == count)
            return meta_damaged(error, "its records have no %s", member->name);
        bound[at] = member;
    }
    for (int i = 0; i < count; i++)
        if (!compile(steps, avro_schema_record_field_get_by_index(schema, i), bound[i], depth, error))
            return FALSE;
    return TRUE;
}

static gboolean takes_bytes(const MetaDecoderStep *steps, guint count)
{
    for (guint i = 0; i < count; i++)
        if (steps[i].null_branch >= 0 || steps[i].size > 0 ||
            (steps[i].kind != STEP_FIXED && steps[i].kind != STEP_RECORD))
            return TRUE;
    return FALSE;
}

/* Items that take no bytes would let a few bytes claim any amount of work. */
static gboolean compile_items(GArray *steps, avro_schema_t items, const MetaBinding *binding, int depth,
                              GError **error)
{
    guint first = steps->len;
    return compile(steps, items, binding, depth, error) &&
           (takes_bytes(&g_array_index(steps, MetaDecoderStep, first), steps->len - first) ||
            meta_damaged(error, "the Avro schema has a sequence of empty values"));
}

static gboolean compile_children(GArray *steps, avro_schema_t schema, const MetaBinding *binding, int depth,
                                 GError **error)
{
    if (is_avro_record(schema))
        return compile_record(steps, schema, binding, depth, error);
    if (is_avro_array(schema))
        return compile_items(steps, avro_schema_array_items(schema), binding ? binding->members : NULL, depth,
                             error);
    if (is_avro_map(schema))
        return compile(steps, avro_schema_map_values(schema), NULL, depth, error);
    for (int i = 0; is_avro_union(schema) && i < (int)avro_schema_union_size(schema); i++)
        if (!compile(steps, avro_schema_union_branch(schema, i), NULL, depth, error))
            return FALSE;
    return TRUE;
}

static MetaDecoderStep step_for(avro_schema_t schema)
{
    switch (avro_typeof(schema)) {
    case AVRO_INT32:
    case AVRO_INT64:
    case AVRO_ENUM:
        return (MetaDecoderStep){.kind = STEP_LONG};
    case AVRO_STRING:
    case AVRO_BYTES:
        return (MetaDecoderStep){.kind = STEP_BYTES};
    case AVRO_RECORD:
        return (MetaDecoderStep){.kind = STEP_RECORD};
    case AVRO_ARRAY:
        return (MetaDecoderStep){.kind = STEP_ARRAY};
    case AVRO_MAP:
        return (MetaDecoderStep){.kind = STEP_MAP};
    case AVRO_UNION:
        return (MetaDecoderStep){.kind = STEP_UNION};
    case AVRO_FIXED:
        return (MetaDecoderStep){.kind = STEP_FIXED, .size = avro_schema_fixed_size(schema)};
    case AVRO_DOUBLE:
        return (MetaDecoderStep){.kind = STEP_FIXED, .size = sizeof(double)};
    case AVRO_FLOAT:
        return (MetaDecoderStep){.kind = STEP_FIXED, .size = sizeof(float)};
    default:
        return (MetaDecoderStep){.kind = STEP_FIXED, .size = is_avro_boolean(schema)};
    }
}

static int find_null_branch(avro_schema_t schema)
{
    if (is_avro_union(schema) && avro_schema_union_size(schema) == 2)
        for (int i = 0; i < 2; i++)
            if (avro_typeof(avro_schema_union_branch(schema, i)) == AVRO_NULL)
                return i;
    return -1;
}

static gboolean compile(GArray *steps, avro_schema_t schema, const MetaBinding *binding, int depth,
                        GError **error)
{
    static const MetaStepKind kind_of_target[] = {[META_BIND_INT] = STEP_LONG,
                                                  [META_BIND_BYTES] = STEP_BYTES,
                                                  [META_BIND_ARRAY] = STEP_ARRAY,
                                                  [META_BIND_RECORD] = STEP_RECORD};
    if (depth > META_MAX_AVRO_DEPTH || steps->len > MAX_STEPS)
        return meta_damaged(error, "the Avro schema is over the limit of %d levels or %d fields",
                            META_MAX_AVRO_DEPTH, MAX_STEPS);
    int null_branch = find_null_branch(schema);
    if (null_branch >= 0)
        schema = avro_schema_union_branch(schema, 1 - null_branch);
    if (is_avro_link(schema))
        schema = avro_schema_link_target(schema);

    gboolean encoded = binding != NULL && binding->target == META_BIND_ENCODED;
    MetaDecoderStep step = encoded ? (MetaDecoderStep){.kind = STEP_ENCODED} : step_for(schema);
    step.null_branch = null_branch;
    step.binding = binding;
    if (binding != NULL && !encoded && step.kind != kind_of_target[binding->target])
        return meta_damaged(error, "%s has the wrong type in the Avro schema", binding->name);

    guint index = steps->len;
    g_array_append_val(steps, step);
    if (encoded ? !compile(steps, schema, NULL, depth + 1, error)
                : !compile_children(steps, schema, binding, depth + 1, error))
        return FALSE;
    g_array_index(steps, MetaDecoderStep, index).span = steps->len - index;
    return TRUE;
}

static void decoder_clear(gpointer data)
{
    MetaDecoder *decoder = data;
    g_array_unref(decoder->steps);
    g_free(decoder->null_record);
}

void meta_decoder_unref(MetaDecoder *decoder)
{
    g_atomic_rc_box_release_full(decoder, decoder_clear);
}

typedef struct {
    const char *schema_json;
    const MetaBinding *root;
    gsize size;
} Request;

MetaDecoder *meta_decoder_new(const char *schema_json, const MetaBinding *root, gsize size, GError **error)
{
    g_auto(avro_schema_t) schema = meta_avro_schema_parse(schema_json, error);
    g_autoptr(MetaDecoder) decoder = g_atomic_rc_box_new(MetaDecoder);
    *decoder = (MetaDecoder){g_array_new(FALSE, FALSE, sizeof(MetaDecoderStep)), size, g_malloc0(size)};
    meta_binding_set_null(root, decoder->null_record);
    return schema != NULL && compile_items(decoder->steps, schema, root, 0, error) ? g_steal_pointer(&decoder)
                                                                                   : NULL;
}

static gpointer load_decoder(gpointer user, gsize *cost, GError **error)
{
    const Request *request = user;
    MetaDecoder *decoder = meta_decoder_new(request->schema_json, request->root, request->size, error);
    if (decoder != NULL)
        *cost = decoder->steps->len * sizeof(MetaDecoderStep);
    return decoder;
}

static gpointer new_decoder_cache(gpointer unused G_GNUC_UNUSED)
{
    return meta_cache_new(META_MIB);
}

MetaDecoder *meta_decoder_get(const char *schema_json, const MetaBinding *root, gsize size, GError **error)
{
    /* A table's thousands of manifests share a handful of schemas, and parsing one outweighs a small
     * manifest. */
    static GOnce decoders = G_ONCE_INIT;
    static const MetaCacheKind kind = {load_decoder, (GDestroyNotify)meta_decoder_unref};
    g_autofree char *key = g_strconcat(root->name, schema_json, NULL);
    return meta_cache_get(g_once(&decoders, new_decoder_cache, NULL), &kind, key, META_FOREVER,
                          &(Request){schema_json, root, size}, error);
}
