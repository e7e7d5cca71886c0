#include "cli/commands.h"

#include "base/options.h"
#include "base/version.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void list_commands(FILE *out, const char *path, const struct command *commands)
{
    fprintf(out, "Usage: %s COMMAND [OPTION]...\n\n", path);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-12s %s\n", command->name, command->summary);
    fprintf(out, "\n'%s COMMAND --help' describes each.\n", path);
}

int command_dispatch(const char *path, const struct command *commands, int argc, char **argv)
{
    if (argc < 2) {
        list_commands(stderr, path, commands);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        list_commands(stdout, path, commands);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("acuity " ACUITYD_VERSION);
        return EXIT_SUCCESS;
    }
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(argv[1], command->name) == 0)
            return command->run(argc - 1, argv + 1);
    }
    usage_error(&(struct usage){.command = path}, "unknown command '%s'", argv[1]);
}
