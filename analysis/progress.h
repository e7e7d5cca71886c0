/* progress.h - tells a person who is waiting how far long work has got, on standard error. */
#pragma once

#include "base/compiler.h"

/* On a terminal, rewrites one line a few times a second. Elsewhere, logs a line every ten seconds.
 * Work that ends sooner says nothing. */
PRINTF_LIKE(1) void progress_show(const char *format, ...);

/* Clears the terminal's line. Call it before writing anything else. */
void progress_end(void);
