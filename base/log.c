#include "base/log.h"

#include "base/buffer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_LINE = 1024 };

static void write_line(const char *label, const char *format, va_list arguments)
{
    char line[LONGEST_LINE];
    /* On the stack, and large enough never to grow: this also reports a failed allocation. */
    char room[4 * LONGEST_LINE + 256];
    struct buffer printable = {.bytes = room, .capacity = sizeof room};

    vsnprintf(line, sizeof line, format, arguments);
    buffer_add_printable(&printable, text_of(line));
    fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, label, buffer_string(&printable));
}

#define DEFINE_LOG(name, label)                                                                    \
    void name(const char *format, ...)                                                             \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        write_line(label, format, arguments);                                                      \
        va_end(arguments);                                                                         \
    }

DEFINE_LOG(log_error, "")
DEFINE_LOG(log_warning, "warning: ")
DEFINE_LOG(log_info, "")
