#include "fs/programs/documents.h"

#include "fs/display/figures.h"
#include "fs/tree/content.h"

#define PIECE_SIZE META_MIB

static gint largest_first(gconstpointer a, gconstpointer b)
{
    gint64 first = fs_get_int(*(MetaJson *const *)a, "fileSize");
    gint64 second = fs_get_int(*(MetaJson *const *)b, "fileSize");
    return META_ORDER(second, first);
}

static void keep_largest(GPtrArray *lines, int largest)
{
    if (largest == 0)
        return;
    g_ptr_array_sort(lines, largest_first);
    g_ptr_array_set_size(lines, MIN((int)lines->len, largest));
}

/* Leaves in `unread` the start of a line whose end has not come yet. */
static gboolean take_lines(GString *unread, GPtrArray *lines, GError **error)
{
    const char *start = unread->str;
    for (const char *end; (end = strchr(start, '\n')) != NULL; start = end + 1) {
        MetaJson *line = meta_json_parse((MetaSlice){(const guint8 *)start, end - start}, error);
        if (line == NULL)
            return FALSE;
        g_ptr_array_add(lines, line);
    }
    g_string_erase(unread, 0, start - unread->str);
    return TRUE;
}

MetaJson *fs_document_parse_lines(MetaFile *file, int largest, GError **error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func((GDestroyNotify)meta_json_free);
    g_autoptr(GString) unread = g_string_new(NULL);
    for (gint64 offset = 0; offset < file->stat.size; offset += PIECE_SIZE) {
        gsize size = MIN(PIECE_SIZE, (gsize)(file->stat.size - offset));
        g_string_set_size(unread, unread->len + size);
        if (!meta_file_read(file, offset, size, unread->str + unread->len - size, error) ||
            !take_lines(unread, lines, error))
            return NULL;
        keep_largest(lines, largest);
    }
    MetaJson *list = meta_json_new(META_JSON_ARRAY, NULL);
    MetaJson **link = &list->child;
    for (guint i = 0; i < lines->len; i++) {
        *link = g_steal_pointer(&lines->pdata[i]);
        link = &(*link)->next;
    }
    return list;
}

MetaJson *fs_document_read(FsMount *mount, const char *path, int largest, GError **error)
{
    g_autoptr(FsNode) node = fs_node_resolve(mount, path, error);
    g_autoptr(MetaFile) file = node != NULL ? fs_content_open(node, node->version, error) : NULL;
    if (file == NULL) {
        if (error != NULL && meta_error_file(*error) == NULL && meta_error_is_missing(*error))
            g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    if (g_str_has_suffix(path, ".jsonl"))
        return fs_document_parse_lines(file, largest, error);
    g_autoptr(GBytes) bytes = meta_file_read_bytes(file, 0, file->stat.size, error);
    return bytes != NULL ? meta_json_parse(meta_slice_of_bytes(bytes), error) : NULL;
}
