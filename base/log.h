/* log.h - one-line messages on standard error, with control characters made harmless.
 * Any thread may call these. The daemon's lines hold no patient data. */
#pragma once

#include "base/compiler.h"

PRINTF_LIKE(1) void log_error(const char *format, ...);
PRINTF_LIKE(1) void log_warning(const char *format, ...);
PRINTF_LIKE(1) void log_info(const char *format, ...);
