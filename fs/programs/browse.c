#include "fs/programs/browse.h"

#include "fs/programs/program.h"
#include "fs/tree/content.h"
#include "fs/tree/listing.h"
#include "meta/base/name.h"
#include "meta/base/terminal.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static FsNode *follow(FsMount *mount, const char *from, const char *path, GError **error)
{
    g_autoptr(FsNode) node = fs_node_resolve(mount, from, error);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; node != NULL && *name != NULL; name++) {
        g_autofree char *parent = g_strdup(node->path);
        g_autofree char *joined = meta_path_join(parent, *name);
        g_autofree char *absolute = g_canonicalize_filename(joined, "/");
        fs_node_unref(node);
        node = fs_node_resolve(mount, absolute + 1, error);
        if (node != NULL && node->spec->kind == FS_LINK) {
            g_autofree char *target = fs_content_link_target(node, error);
            fs_node_unref(node);
            node = target != NULL ? follow(mount, parent, target, error) : NULL;
        }
    }
    return g_steal_pointer(&node);
}

static gboolean fail_at(const char *path, GError **error)
{
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}

static gboolean flush(GError **error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || meta_fail_errno(error, errno, "standard output");
}

/* As with ls(1), only a terminal gets other than the name's own bytes. */
static gboolean print_name(const char *name, gboolean on_terminal)
{
    g_autofree char *printable = on_terminal ? meta_printable(meta_slice_of_string(name)) : NULL;
    return puts(on_terminal ? printable : name) != EOF;
}

static gboolean print_entry(gpointer on_terminal, const FsEntry *entry)
{
    return print_name(entry->name, *(gboolean *)on_terminal);
}

gboolean fs_browse_list(FsMount *mount, const char *path, GError **error)
{
    g_autoptr(FsNode) node = follow(mount, "", path, error);
    if (node == NULL)
        return fail_at(path, error);
    g_autoptr(MetaFile) listing = node->spec->kind == FS_DIRECTORY ? fs_listing_open(node, error) : NULL;
    gboolean on_terminal = isatty(STDOUT_FILENO);
    if (node->spec->kind != FS_DIRECTORY)
        print_name(path, on_terminal);
    else if (listing == NULL || !fs_listing_read(listing, 0, print_entry, &on_terminal, error))
        return fail_at(path, error);
    return flush(error);
}

static gpointer print_lines(gpointer input)
{
    g_autofree char *line = NULL;
    gsize capacity = 0;
    for (gssize size; (size = getline(&line, &capacity, input)) > 0;) {
        gboolean ended = line[size - 1] == '\n';
        g_autofree char *printable = meta_printable((MetaSlice){(const guint8 *)line, size - ended});
        (void)printf("%s%s", printable, ended ? "\n" : "");
    }
    return NULL;
}

/* Stored files are shown as they are, so they can have any bytes. */
static gboolean stream_to_terminal(const FsNode *node, GError **error)
{
    int ends[2];
    FILE *input = pipe2(ends, O_CLOEXEC) == 0 ? fdopen(ends[0], "r") : NULL;
    if (input == NULL)
        return meta_fail_errno(error, errno, "pipe");
    GThread *printer = g_thread_new("print", print_lines, input);
    gboolean streamed = fs_content_stream(node, ends[1], G_MAXINT64, error);
    close(ends[1]);
    g_thread_join(printer);
    (void)fclose(input);
    return streamed && flush(error);
}

gboolean fs_browse_print(FsMount *mount, const char *path, GError **error)
{
    g_autoptr(FsNode) node = follow(mount, "", path, error);
    if (node != NULL && node->spec->kind == FS_DIRECTORY)
        return meta_fail_errno(error, EISDIR, path);
    if (node != NULL && (node->spec->flags & FS_READS_ROWS))
        fs_program_end_with_reader();
    return (node != NULL &&
            (isatty(STDOUT_FILENO) ? stream_to_terminal(node, error)
                                   : fs_content_stream(node, STDOUT_FILENO, G_MAXINT64, error))) ||
           fail_at(path, error);
}
