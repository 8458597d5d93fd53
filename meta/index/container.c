#include "meta/index/container.h"

#include "meta/base/limits.h"
#include "meta/base/name.h"
#include "meta/index/input.h"

#define MAGIC G_GINT64_CONSTANT(1493475289347502)
#define VERSION 1
#define SUFFIX ".index"
/* Enough for most lists, which then take one request. */
#define FIRST_READ_SIZE 4096

/* No data if there is none. */
static MetaSlice index_file_name(const MetaEntry *entry)
{
    MetaSlice name;
    for (MetaArrayIter iter = meta_array_iter(&entry->extra_files); meta_array_next(&iter, &name);)
        if (name.size > strlen(SUFFIX) &&
            memcmp(name.data + name.size - strlen(SUFFIX), SUFFIX, strlen(SUFFIX)) == 0)
            return name;
    return (MetaSlice){0};
}

gboolean meta_entry_has_file_indexes(const MetaEntry *entry)
{
    return entry->embedded_index.data != NULL || index_file_name(entry).data != NULL;
}

static MetaFile *open_file(MetaTable *table, const MetaEntry *entry, const char *data_path, GError **error)
{
    if (entry->embedded_index.data != NULL) {
        g_autoptr(GBytes) bytes = g_bytes_new(entry->embedded_index.data, entry->embedded_index.size);
        g_autofree char *manifest = meta_manifest_path(entry->manifest->name);
        return meta_file_new_from_bytes(manifest, bytes);
    }
    MetaSlice name = index_file_name(entry);
    if (!meta_name_check("_EXTRA_FILES", name, error))
        return NULL;
    g_autofree char *path = meta_path_beside(data_path, name);
    g_autofree char *data_uri = meta_slice_dup(entry->external_path);
    g_autofree char *uri = data_uri != NULL ? meta_path_beside(data_uri, name) : NULL;
    return meta_table_open_file(table, path, uri, error);
}

/* Java's writeUTF() encodes each UTF-16 unit by itself. Never NULL. */
static char *take_text(MetaInput *input)
{
    MetaSlice bytes = meta_input_bytes(input, (guint16)meta_input_number(input, sizeof(guint16)));
    g_autofree gunichar2 *units = g_new0(gunichar2, bytes.size + 1);
    glong count = 0;
    for (gsize i = 0; i < bytes.size; i++) {
        guint8 byte = bytes.data[i];
        if (byte >> 6 == 2 && count > 0)
            units[count - 1] = units[count - 1] << 6 | (byte & 0x3f);
        else
            units[count++] = byte < 0x80 ? byte : byte & (byte < 0xe0 ? 0x1f : 0x0f);
    }
    char *text = g_utf16_to_utf8(units, count, NULL, NULL, NULL);
    return text != NULL ? text : g_strdup("");
}

static void find_field(MetaIndexPart *part, const MetaSchema *written)
{
    part->field = meta_schema_field_named(written, part->name);
    const char *bracket = strchr(part->name, '[');
    if (part->field != NULL || bracket == NULL || !g_str_has_suffix(bracket, "]"))
        return;
    g_autofree char *name = g_strndup(part->name, bracket - part->name);
    const MetaField *map = meta_schema_field_named(written, name);
    if (map != NULL && map->type.kind == META_MAP) {
        part->field = map;
        part->map_key = g_strndup(bracket + 1, strlen(bracket) - 2);
    }
}

static void part_clear(gpointer data)
{
    MetaIndexPart *part = data;
    g_free(part->name);
    g_free(part->map_key);
    g_free(part->kind);
    g_clear_pointer(&part->index, meta_file_index_free);
}

/* A column has one index of a kind, and each part a copy of its name. */
#define MAX_KINDS 16

static gboolean parse_list(MetaIndexContainer *container, MetaInput input, const MetaSchema *written)
{
    for (gint64 columns = meta_input_int(&input); columns > 0 && meta_input_is_sound(&input); columns--) {
        g_autofree char *name = take_text(&input);
        gint64 kinds = meta_input_int(&input);
        meta_input_require(&input, kinds <= MAX_KINDS);
        for (; kinds > 0 && meta_input_is_sound(&input); kinds--) {
            MetaIndexPart part = {.name = g_strdup(name), .kind = take_text(&input)};
            part.offset = meta_input_int(&input);
            part.size = meta_input_int(&input);
            find_field(&part, written);
            g_array_append_val(container->parts, part);
            meta_input_require(&input,
                               part.size >= 0 && part.offset + part.size <= container->file->stat.size);
        }
    }
    return meta_input_is_sound(&input);
}

static gboolean read_list(MetaIndexContainer *container, const MetaSchema *written, GError **error)
{
    MetaFile *file = container->file;
    g_autoptr(GBytes) start = meta_file_read_bytes(file, 0, MIN(file->stat.size, FIRST_READ_SIZE), error);
    if (start == NULL)
        return FALSE;
    MetaInput input = meta_slice_of_bytes(start);
    if (meta_input_number(&input, sizeof(gint64)) != MAGIC || meta_input_int(&input) != VERSION)
        return meta_damaged(error, "it is not a file index of version %d", VERSION);
    gint64 size = meta_input_int(&input);
    if (!meta_input_is_sound(&input) || size < 0 ||
        size > MIN(file->stat.size, (gint64)META_MAX_FILE_INDEX_LIST_SIZE))
        return meta_damaged(error, "its list of file indexes is cut short, or too long");
    g_autoptr(GBytes) list =
        size <= FIRST_READ_SIZE ? g_bytes_ref(start) : meta_file_read_bytes(file, 0, size, error);
    gint64 taken = (gint64)(g_bytes_get_size(start) - input.size);
    return list != NULL &&
           (parse_list(container, meta_input_from(meta_slice_of_bytes(list), taken), written) ||
            meta_damaged(error, "its list of file indexes is malformed, or it is cut short"));
}

MetaIndexContainer *meta_index_container_open(MetaTable *table, const MetaEntry *entry, const char *path,
                                              const MetaSchema *written, GError **error)
{
    MetaFile *file = open_file(table, entry, path, error);
    if (file == NULL)
        return NULL;
    g_autoptr(MetaIndexContainer) container = g_new(MetaIndexContainer, 1);
    *container = (MetaIndexContainer){g_array_new(FALSE, FALSE, sizeof(MetaIndexPart)),
                                      entry->embedded_index.data != NULL, file, entry->row_count};
    g_array_set_clear_func(container->parts, part_clear);
    return read_list(container, written, error) || meta_blame(error, file->path) ? g_steal_pointer(&container)
                                                                                 : NULL;
}

void meta_index_container_free(MetaIndexContainer *container)
{
    g_array_unref(container->parts);
    meta_file_unref(container->file);
    g_free(container);
}

gboolean meta_index_container_load(MetaIndexContainer *container, MetaIndexPart *part, GError **error)
{
    if (part->index != NULL || part->field == NULL || part->offset < 0)
        return TRUE;
    const MetaType *type = part->map_key != NULL ? &part->field->type.members[1].type : &part->field->type;
    if (!meta_file_index_is_known(part->kind, type))
        return TRUE;
    g_autoptr(GBytes) bytes = NULL;
    if ((gsize)part->size > META_MAX_FILE_INDEX_SIZE)
        meta_error_set(error, META_DAMAGED, "its index is over the limit of %zu bytes",
                       META_MAX_FILE_INDEX_SIZE);
    else if ((bytes = meta_file_read_bytes(container->file, part->offset, part->size, error)) != NULL)
        part->index = meta_file_index_parse(part->kind, type, container->row_count, bytes, error);
    if (part->index == NULL && bytes != NULL)
        g_prefix_error(error, "column %s: ", part->name);
    return part->index != NULL || meta_blame(error, container->file->path);
}
