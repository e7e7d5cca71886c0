#include "base/log.h"
#include "base/options.h"
#include "daemon/configuration.h"
#include "daemon/daemon.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int check(const char *path)
{
    struct error err;
    struct settings *settings = configuration_read(path, &err);

    if (!settings) {
        log_error("%s", err.text);
        return EXIT_BAD_CONFIG;
    }
    configuration_warn(settings);
    printf("%s is valid: configuration %016" PRIx64 "\n", path, settings->digest);
    settings_free(settings);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    const char *path = SETTINGS_DEFAULT_PATH;
    bool check_only = false;
    const struct option_row options[] = {
        {"config", 'c', "FILE", "default: " SETTINGS_DEFAULT_PATH, .string = &path},
        {"check", .help = "check the configuration and its files, and exit", .flag = &check_only},
        {0},
    };
    const struct usage usage = {
        "acuityd", "",
        "Takes HL7 v2 messages over MLLP, scores the patients, and sends the results on.\n"
        "Runs in the foreground. SIGHUP reloads the configuration. SIGTERM finishes what\n"
        "has been taken in, and exits.",
        options};

    options_read(&usage, argc, argv);
    return check_only ? check(path) : daemon_run(path);
}
