#include "base/options.h"

#include "base/log.h"
#include "base/version.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 32, FIRST_ROW = 256, VERSION = 255 };

static char given[256];

static void note_given(const char *before, const char *word)
{
    size_t length = strlen(given);

    snprintf(given + length, sizeof given - length, "%s%s", before, word);
}

const char *options_given(void)
{
    return given;
}

void usage_error(const struct usage *usage, const char *format, ...)
{
    char cause[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    log_error("%s (see '%s --help')", cause, usage->command);
    exit(EXIT_USAGE);
}

static void print_option(const struct option_row *row)
{
    char letter[] = {'-', row->letter, ',', '\0'};
    char name[64];

    snprintf(name, sizeof name, "--%s %s", row->name, row->argument ? row->argument : "");
    printf("  %3s %-26s %s\n", row->letter ? letter : "", name, row->help);
}

static _Noreturn void print_help(const struct usage *usage)
{
    printf("Usage: %s [OPTION]...%s%s\n\n%s\n\n", usage->command, *usage->operands ? " " : "",
           usage->operands, usage->about);
    for (const struct option_row *row = usage->options; row->name; row++)
        print_option(row);
    print_option(&(struct option_row){"help", 'h', .help = "show this help"});
    print_option(&(struct option_row){"version", .help = "show the version"});
    exit(EXIT_SUCCESS);
}

static void take_option(const struct usage *usage, const struct option_row *row, const char *value)
{
    char *end = NULL;

    note_given(" --", row->name);
    errno = 0;
    if (row->flag) {
        *row->flag = true;
    } else if (row->string) {
        *row->string = value;
    } else if (row->integer) {
        *row->integer = strtoll(value, &end, 10);
        if (errno || end == value || *end || *row->integer < 0)
            usage_error(usage, "--%s takes a whole number, not '%s'", row->name, value);
    } else {
        *row->real = strtod(value, &end);
        if (end == value || *end || !isfinite(*row->real))
            usage_error(usage, "--%s takes a number, not '%s'", row->name, value);
    }
}

/* The same options in getopt_long's terms. */
struct getopt_tables {
    struct option names[MOST_OPTIONS + 3];
    char letters[2 * MOST_OPTIONS + 3];
};

static int option_code(const struct usage *usage, const struct option_row *row)
{
    return row->letter ? row->letter : FIRST_ROW + (int)(row - usage->options);
}

static void fill_tables(const struct usage *usage, struct getopt_tables *tables)
{
    struct option *name = tables->names;
    char *letter = stpcpy(tables->letters, ":h");

    *name++ = (struct option){"help", no_argument, NULL, 'h'};
    *name++ = (struct option){"version", no_argument, NULL, VERSION};
    for (const struct option_row *row = usage->options; row->name; row++) {
        *name++ = (struct option){row->name, row->flag ? no_argument : required_argument, NULL,
                                  option_code(usage, row)};
        if (row->letter)
            *letter++ = row->letter;
        if (row->letter && !row->flag)
            *letter++ = ':';
    }
}

static void take_code(const struct usage *usage, int code, const char *word)
{
    if (code == 'h')
        print_help(usage);
    if (code == VERSION) {
        printf("%s %s\n", program_invocation_short_name, ACUITYD_VERSION);
        exit(EXIT_SUCCESS);
    }
    if (code == ':')
        usage_error(usage, "%s needs a value", word);
    for (const struct option_row *row = usage->options; row->name; row++) {
        if (option_code(usage, row) == code) {
            take_option(usage, row, optarg);
            return;
        }
    }
    usage_error(usage, "unknown option %s", word);
}

struct operands options_read(const struct usage *usage, int argc, char **argv)
{
    struct getopt_tables tables = {0};
    int code = 0;

    fill_tables(usage, &tables);
    *given = '\0';
    note_given("", usage->command);
    optind = 0;
    while ((code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1)
        take_code(usage, code, argv[optind - 1]);

    struct operands operands = {argv + optind, argc - optind};
    if (operands.count < usage->least_operands)
        usage_error(usage, "expected %s", usage->operands);
    if (usage->most_operands != ANY_NUMBER && operands.count > usage->most_operands)
        usage_error(usage, "unexpected argument '%s'", operands.items[usage->most_operands]);
    return operands;
}
