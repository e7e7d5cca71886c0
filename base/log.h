/* log.h - one-line messages on standard error, with control characters made harmless.
 * Any thread may call these. The daemon's lines hold no patient data. */
#pragma once

#include "base/compiler.h"

PRINTF_LIKE(1) void log_error(const char *format, ...);
PRINTF_LIKE(1) void log_warning(const char *format, ...);
PRINTF_LIKE(1) void log_info(const char *format, ...);

/* For a service; a command that never calls this loses no line. From here on, lines carry their
 * priority if standard error is the journal, and each place in the code may write only
 * LOG_LINES_PER_PERIOD of them between one log_end_period() and the next. */
void log_as_service(void);

enum { LOG_LINES_PER_PERIOD = 20, LOG_PERIOD_SECONDS = 60 };

/* For each place that went over its limit, says how many lines were left out, and the last. */
void log_end_period(void);
