/* paimon-sketch: distinct counts from the .theta files of a mount, alone or combined. */
#include "meta/base/out.h"
#include "meta/base/terminal.h"
#include "sketch/theta/sketch.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#define EXIT_USAGE 2

typedef struct {
    const char *name;
    MetaTheta *(*combine)(const MetaTheta *a, const MetaTheta *b); /* NULL: each file by itself */
} Operation;

static const Operation operations[] = {
    {"estimate", NULL},
    {"union", meta_theta_union},
    {"intersect", sketch_theta_intersection},
};

static const char summary[] =
    "Prints distinct counts from Theta sketches, as JSON with one object a line.\n\n"
    "  estimate     the values of each FILE\n"
    "  union        the values that are in any FILE\n"
    "  intersect    the values that are in every FILE";

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static MetaTheta *load(const char *path, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "rbe");
    /* Pages that stay untouched cost nothing, and a pipe has no size to ask for. */
    g_autofree guint8 *bytes = g_malloc(META_THETA_MAX_SIZE + 1);
    gsize size = file != NULL ? fread(bytes, 1, META_THETA_MAX_SIZE + 1, file) : 0;
    if (file == NULL || ferror(file)) {
        meta_fail_errno(error, errno, path);
        return NULL;
    }
    MetaTheta *sketch = NULL;
    if (size > META_THETA_MAX_SIZE)
        meta_error_set(error, EFBIG, "larger than the limit of %zu MiB for a sketch",
                       META_THETA_MAX_SIZE >> 20);
    else
        sketch = meta_theta_parse((MetaSlice){bytes, size}, error);
    if (sketch == NULL)
        meta_error_name_file(error, path);
    return sketch;
}

static gboolean estimate_each(char **paths, GString *out, GError **error)
{
    for (; *paths != NULL; paths++) {
        g_autoptr(MetaTheta) sketch = load(*paths, error);
        if (sketch == NULL)
            return FALSE;
        meta_out_open(out, NULL);
        meta_out_string(out, "file", *paths);
        sketch_out_estimate(out, sketch);
        meta_out_close_line(out);
    }
    return TRUE;
}

static gboolean save(const MetaTheta *sketch, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = meta_theta_serialize(sketch);
    MetaSlice slice = meta_slice_of_bytes(bytes);
    g_autoptr(FILE) file = fopen(path, "wbe");
    return (file != NULL && fwrite(slice.data, slice.size, 1, file) == 1 && fflush(file) == 0) ||
           meta_fail_errno(error, errno, path);
}

static gboolean combine_all(const Operation *operation, char **paths, const char *output, GString *out,
                            GError **error)
{
    g_autoptr(MetaTheta) result = load(*paths, error);
    while (result != NULL && *++paths != NULL) {
        g_autoptr(MetaTheta) so_far = g_steal_pointer(&result);
        g_autoptr(MetaTheta) next = load(*paths, error);
        if (next != NULL)
            result = operation->combine(so_far, next);
    }
    if (result == NULL || (output != NULL && !save(result, output, error)))
        return FALSE;
    meta_out_open(out, NULL);
    sketch_out_estimate(out, result);
    meta_out_close_line(out);
    return TRUE;
}

static const Operation *choose_operation(char **words, const char *output, GError **error)
{
    const Operation *operation = NULL;
    for (gsize i = 0; words != NULL && i < G_N_ELEMENTS(operations); i++)
        if (g_str_equal(words[0], operations[i].name))
            operation = &operations[i];
    if (words == NULL)
        meta_error_set(error, EINVAL, "expected estimate, union or intersect");
    else if (operation == NULL)
        meta_error_set(error, EINVAL, "\"%s\" is not estimate, union or intersect", words[0]);
    else if (words[1] == NULL)
        meta_error_set(error, EINVAL, "%s needs a file", operation->name);
    else if (output != NULL && operation->combine == NULL)
        meta_error_set(error, EINVAL, "--output goes with union or intersect");
    else
        return operation;
    return NULL;
}

static gboolean print(const char *text, GError **error)
{
    return (fputs(text, stdout) >= 0 && fflush(stdout) == 0) ||
           meta_fail_errno(error, errno, "standard output");
}

static int report(const GError *error, int status)
{
    g_autofree char *message = meta_printable(meta_slice_of_string(error->message));
    g_printerr("paimon-sketch: %s\n%s", message, status == EXIT_USAGE ? "See paimon-sketch --help.\n" : "");
    return status;
}

int main(int argc, char **argv)
{
    gboolean version = FALSE;
    g_autofree char *output = NULL;
    g_auto(GStrv) words = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Also write the combined sketch to FILE", "FILE"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Show the version", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words, NULL, NULL},
        {0},
    };
    (void)setlocale(LC_CTYPE, "");
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new("estimate|union|intersect FILE...");
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error))
        return report(error, EXIT_USAGE);
    if (version)
        return print("paimon-sketch " PAIMONFS_VERSION "\n", &error) ? EXIT_SUCCESS
                                                                     : report(error, EXIT_FAILURE);

    const Operation *operation = choose_operation(words, output, &error);
    if (operation == NULL)
        return report(error, EXIT_USAGE);
    g_autoptr(GString) out = g_string_new(NULL);
    gboolean done = operation->combine != NULL ? combine_all(operation, words + 1, output, out, &error)
                                               : estimate_each(words + 1, out, &error);
    return done && print(out->str, &error) ? EXIT_SUCCESS : report(error, EXIT_FAILURE);
}
