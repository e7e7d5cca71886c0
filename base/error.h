/* error.h - the cause of a failure, in words, for the caller to report.
 * Errors that the daemon may log hold no patient data. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>

struct error {
    char text[512];
};

PRINTF_LIKE(2) void error_set(struct error *err, const char *format, ...);

/* Puts a place, such as a file's name, and ": " before the cause. */
PRINTF_LIKE(2) void error_prefix(struct error *err, const char *format, ...);

/* Sets the error and is false, for `return FAIL(err, "...")`. */
#define FAIL(err, ...) (error_set(err, __VA_ARGS__), false)
