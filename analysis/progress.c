#include "analysis/progress.h"

#include "base/clock.h"
#include "base/log.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static double next_due; /* 0 before the first call */
static bool on_terminal, line_shown;

static bool is_due(void)
{
    double now = monotonic_seconds();
    bool started = next_due > 0;

    if (now < next_due)
        return false;
    on_terminal = isatty(STDERR_FILENO);
    next_due = now + (on_terminal ? 0.25 : 10);
    return started;
}

void progress_show(const char *format, ...)
{
    char line[80];
    va_list arguments;

    if (!is_due())
        return;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (on_terminal)
        fprintf(stderr, CLEAR_LINE "%s", line);
    else
        log_info("%s", line);
    line_shown = on_terminal;
}

void progress_end(void)
{
    if (line_shown)
        fputs(CLEAR_LINE, stderr);
    line_shown = false;
}
