/* options.h - reads a command line from a table, which also gives --help. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* Exit statuses beside EXIT_SUCCESS and EXIT_FAILURE. */
enum { EXIT_USAGE = 2, EXIT_BAD_CONFIG = 78 };

/* Exactly one of flag, string, integer and real is set. */
struct option_row {
    const char *name;     /* without the dashes */
    char letter;          /* or 0 */
    const char *argument; /* its name in the help, such as "FILE"; NULL for a flag */
    const char *help;
    bool *flag;
    const char **string;
    int64_t *integer; /* a whole number, 0 or more */
    double *real;
};

struct usage {
    const char *command;              /* "acuity score" */
    const char *operands;             /* "FILE...", or "" */
    const char *about;                /* a few sentences, wrapped at 80 columns */
    const struct option_row *options; /* ends with a zeroed row */
    int least_operands;
    int most_operands; /* ANY_NUMBER for no limit */
};

enum { ANY_NUMBER = -1 };

struct operands {
    char **items;
    int count;
};

/* argv[0] is the command's name. Exits after --help or --version, and with EXIT_USAGE after a
 * mistake. */
struct operands options_read(const struct usage *usage, int argc, char **argv);

/* What options_read() last read, with no values or operands: "acuity erase --force". */
const char *options_given(void);

/* Reports a mistake that the table cannot express, and exits with EXIT_USAGE. */
PRINTF_LIKE(2) _Noreturn void usage_error(const struct usage *usage, const char *format, ...);
