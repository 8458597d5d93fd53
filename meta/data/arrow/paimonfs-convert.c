/* The other end of converter.h. It ends with its parent, or when it has been idle for a while. */
#include "meta/base/limits.h"
#include "meta/data/arrow/to-avro.h"
#include "meta/manifest/converter.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#define IDLE_MS 5000

/* On top of what is mapped already, which under a sanitizer is terabytes. */
static void limit_memory(void)
{
    g_autofree char *status = NULL;
    const char *line =
        g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? strstr(status, "VmData:") : NULL;
    rlim_t mapped = line != NULL ? g_ascii_strtoull(line + strlen("VmData:"), NULL, 10) << 10 : 0;
    setrlimit(RLIMIT_DATA,
              &(struct rlimit){mapped + META_MAX_CONVERTER_MEMORY, mapped + META_MAX_CONVERTER_MEMORY});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static gboolean answer_one(void)
{
    gint64 format = 0;
    g_autoptr(GBytes) stored = meta_converter_receive(STDIN_FILENO, &format);
    if (stored == NULL)
        return FALSE;
    /* Processor time, so that a busy machine fails no sound file. Its signal ends the process. */
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = META_MAX_CONVERTER_SECONDS}, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(MetaFile) file = meta_file_new_from_bytes("the manifest", stored);
    g_autoptr(GBytes) avro = meta_columnar_to_avro(file, (MetaColumnarFormat)format, &error);
    return avro != NULL
               ? meta_converter_send(STDIN_FILENO, 0, meta_slice_of_bytes(avro))
               : meta_converter_send(STDIN_FILENO, error->code, meta_slice_of_string(error->message));
}

int main(void)
{
    limit_memory();
    while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, IDLE_MS) > 0 && answer_one())
        continue;
    return EXIT_SUCCESS;
}
