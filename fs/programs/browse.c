#include "fs/programs/browse.h"

#include "fs/programs/program.h"
#include "fs/tree/content.h"
#include "fs/tree/listing.h"
#include "meta/base/name.h"
#include "meta/base/nearest.h"
#include "meta/base/terminal.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

const FsCommand fs_command_ls = {.name = "ls",
                                 .operand = "[PATH]",
                                 .help = "list a directory of the mount's tree",
                                 .flags = FS_COMMAND_NO_JOB | FS_COMMAND_ONE_FORMAT};

const FsCommand fs_command_cat = {.name = "cat",
                                  .operand = "PATH...",
                                  .help = "print files of that tree; start with README",
                                  .flags = FS_COMMAND_NO_JOB | FS_COMMAND_ONE_FORMAT};

static FsNode *follow(FsMount *mount, const char *from, const char *path, GError **error)
{
    g_autoptr(FsNode) node = fs_node_resolve(mount, from, error);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; node != NULL && *name != NULL; name++) {
        g_autoptr(FsNode) parent = g_steal_pointer(&node);
        g_autofree char *joined = meta_path_join(parent->path, *name);
        g_autofree char *absolute = g_canonicalize_filename(joined, "/");
        node = fs_node_resolve(mount, absolute + 1, error);
        if (node != NULL && node->spec->kind == FS_LINK) {
            g_autofree char *target = fs_content_link_target(node, error);
            fs_node_unref(node);
            node = target != NULL ? follow(mount, parent->path, target, error) : NULL;
        }
    }
    return g_steal_pointer(&node);
}

static gboolean offer_entry(gpointer nearest, const FsEntry *entry)
{
    meta_nearest_offer(nearest, entry->name);
    return TRUE;
}

static void offer_unlisted(MetaNearest *nearest, const FsSpec *rows)
{
    for (const FsSpec *row = rows; fs_spec_is_row(row); row++)
        if (row->include != NULL)
            offer_unlisted(nearest, row->include);
        else if (row->name != NULL && (row->flags & (FS_UNLISTED | FS_UNLISTED_IN_BRANCH)))
            meta_nearest_offer(nearest, row->name);
}

/* `path` with each name that does not exist replaced by the nearest; NULL if one has none. */
static char *find_nearest_path(FsMount *mount, const char *path)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(FsNode) node = follow(mount, "", "", &failure);
    g_autofree char *found = g_strdup("");
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; node != NULL && *name != NULL; name++) {
        g_autoptr(FsNode) parent = g_steal_pointer(&node);
        g_auto(MetaNearest) nearest = {.typed = *name};
        node = follow(mount, parent->path, *name, &failure);
        if (meta_error_is_missing(failure) && parent->spec->kind == FS_DIRECTORY) {
            g_clear_error(&failure);
            g_autoptr(MetaFile) listing = fs_listing_open(parent, &failure);
            offer_unlisted(&nearest, parent->spec->children);
            if (listing != NULL && fs_listing_read(listing, 0, offer_entry, &nearest, &failure) &&
                nearest.name != NULL)
                node = follow(mount, parent->path, nearest.name, &failure);
        }
        g_autofree char *start = g_steal_pointer(&found);
        found = meta_path_join(start, nearest.name != NULL ? nearest.name : *name);
    }
    return node != NULL ? g_steal_pointer(&found) : NULL;
}

static FsNode *find(FsMount *mount, const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    FsNode *node = follow(mount, "", path, &failure);
    g_autofree char *nearest = meta_error_is_missing(failure) ? find_nearest_path(mount, path) : NULL;
    if (nearest != NULL)
        meta_fail(error, ENOENT, "%s; did you mean %s?", failure->message, nearest);
    else if (node == NULL)
        g_propagate_error(error, g_steal_pointer(&failure));
    return node;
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

static gboolean list(FsMount *mount, const char *path, GError **error)
{
    g_autoptr(FsNode) node = find(mount, path, error);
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

static gboolean print(FsMount *mount, const char *path, GError **error)
{
    g_autoptr(FsNode) node = find(mount, path, error);
    if (node != NULL && node->spec->kind == FS_DIRECTORY)
        return meta_fail_errno(error, EISDIR, path);
    if (node != NULL && (node->spec->flags & FS_READS_ROWS))
        fs_program_end_with_reader();
    return (node != NULL &&
            (isatty(STDOUT_FILENO) ? stream_to_terminal(node, error)
                                   : fs_content_stream(node, STDOUT_FILENO, G_MAXINT64, error))) ||
           fail_at(path, error);
}

gboolean fs_browse(const FsInvocation *invocation, const FsCommand *command, GError **error)
{
    char **paths = invocation->words + 1;
    gboolean is_ls = command == &fs_command_ls;
    if (is_ls ? g_strv_length(paths) > 1 : *paths == NULL)
        return fs_usage_error(error, "%s", is_ls ? "ls takes one PATH" : "cat needs a PATH");
    g_autoptr(FsMount) mount = fs_program_open(invocation->options, invocation->location, error);
    if (mount == NULL)
        return FALSE;
    if (is_ls)
        return list(mount, *paths != NULL ? *paths : ".", error);
    for (; *paths != NULL; paths++)
        if (!print(mount, *paths, error))
            return FALSE;
    return TRUE;
}
