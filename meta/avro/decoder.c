#include "meta/avro/decoder-steps.h"
#include "meta/avro/writer-schema.h"
#include "meta/base/cache.h"
#include "meta/base/limits.h"

/* A schema can reuse named types so as to expand exponentially. A table can have thousands of columns. */
#define MAX_STEPS 100000

static gboolean compile(GArray *steps, const MetaAvroType *schema, const MetaBinding *binding, int depth,
                        GError **error);

static gboolean compile_record(GArray *steps, const MetaAvroType *schema, const MetaBinding *binding,
                               int depth, GError **error)
{
    g_autofree const MetaBinding **bound = g_new0(const MetaBinding *, schema->size + 1);
    for (const MetaBinding *member = binding != NULL ? binding->members : NULL; member && member->name;
         member++) {
        int at = meta_avro_field_index(schema, member->name);
        if (member->required && at < 0)
            return meta_damaged(error, "its records have no %s", member->name);
        if (at >= 0)
            bound[at] = member;
    }
    for (int i = 0; i < schema->size; i++)
        if (!compile(steps, schema->children[i], bound[i], depth, error))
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
static gboolean compile_items(GArray *steps, const MetaAvroType *items, const MetaBinding *binding, int depth,
                              GError **error)
{
    guint first = steps->len;
    return compile(steps, items, binding, depth, error) &&
           (takes_bytes(&g_array_index(steps, MetaDecoderStep, first), steps->len - first) ||
            meta_damaged(error, "the Avro schema has a sequence of empty values"));
}

static gboolean compile_children(GArray *steps, const MetaAvroType *schema, const MetaBinding *binding,
                                 int depth, GError **error)
{
    if (schema->kind == META_AVRO_RECORD)
        return compile_record(steps, schema, binding, depth, error);
    if (schema->kind == META_AVRO_ARRAY)
        return compile_items(steps, schema->children[0], binding ? binding->members : NULL, depth, error);
    if (schema->kind == META_AVRO_MAP)
        return compile(steps, schema->children[0], NULL, depth, error);
    for (int i = 0; schema->kind == META_AVRO_UNION && i < schema->size; i++)
        if (!compile(steps, schema->children[i], NULL, depth, error))
            return FALSE;
    return TRUE;
}

static MetaDecoderStep step_for(const MetaAvroType *schema)
{
    switch (schema->kind) {
    case META_AVRO_INT:
    case META_AVRO_LONG:
    case META_AVRO_ENUM:
        return (MetaDecoderStep){.kind = STEP_LONG};
    case META_AVRO_STRING:
    case META_AVRO_BYTES:
        return (MetaDecoderStep){.kind = STEP_BYTES};
    case META_AVRO_RECORD:
        return (MetaDecoderStep){.kind = STEP_RECORD};
    case META_AVRO_ARRAY:
        return (MetaDecoderStep){.kind = STEP_ARRAY};
    case META_AVRO_MAP:
        return (MetaDecoderStep){.kind = STEP_MAP};
    case META_AVRO_UNION:
        return (MetaDecoderStep){.kind = STEP_UNION};
    case META_AVRO_FIXED:
        return (MetaDecoderStep){.kind = STEP_FIXED, .size = schema->size};
    case META_AVRO_DOUBLE:
        return (MetaDecoderStep){.kind = STEP_FIXED, .size = sizeof(double)};
    case META_AVRO_FLOAT:
        return (MetaDecoderStep){.kind = STEP_FIXED, .size = sizeof(float)};
    default:
        return (MetaDecoderStep){.kind = STEP_FIXED, .size = schema->kind == META_AVRO_BOOLEAN};
    }
}

static int find_null_branch(const MetaAvroType *schema)
{
    if (schema->kind == META_AVRO_UNION && schema->size == 2)
        for (int i = 0; i < 2; i++)
            if (schema->children[i]->kind == META_AVRO_NULL)
                return i;
    return -1;
}

static gboolean compile(GArray *steps, const MetaAvroType *schema, const MetaBinding *binding, int depth,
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
        schema = schema->children[1 - null_branch];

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
    g_autoptr(MetaAvroSchema) schema = meta_avro_schema_parse(schema_json, error);
    g_autoptr(MetaDecoder) decoder = g_atomic_rc_box_new(MetaDecoder);
    *decoder = (MetaDecoder){g_array_new(FALSE, FALSE, sizeof(MetaDecoderStep)), size, g_malloc0(size)};
    meta_binding_set_null(root, decoder->null_record);
    return schema != NULL && compile_items(decoder->steps, schema->root, root, 0, error)
               ? g_steal_pointer(&decoder)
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
    /* Thousands of manifests share a few schemas, and parsing one costs more than a small manifest. */
    static GOnce decoders = G_ONCE_INIT;
    static const MetaCacheKind kind = {load_decoder, (GDestroyNotify)meta_decoder_unref};
    g_autofree char *key = g_strconcat(root->name, schema_json, NULL);
    return meta_cache_get(g_once(&decoders, new_decoder_cache, NULL), &kind, key, META_FOREVER,
                          &(Request){schema_json, root, size}, error);
}
