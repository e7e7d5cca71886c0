/* configuration.h - the --config option. Both loaders report a bad file and exit with
 * EXIT_BAD_CONFIG. Release what they return with settings_free(). */
#pragma once

#include "base/options.h"
#include "settings/settings.h"

/* For a command that reads files. A NULL path gives the defaults. */
#define CONFIG_OPTION(path)                                                                        \
    {                                                                                              \
        "config", 'c', "FILE", "the site's configuration; default: none", .string = (path)         \
    }
struct settings *configuration_load(const char *path);

/* For a command that needs a store. A NULL path is the service's file, and state_dir must be set.
 */
#define STORE_CONFIG_OPTION(path)                                                                  \
    {                                                                                              \
        "config", 'c', "FILE", "default: " SETTINGS_DEFAULT_PATH, .string = (path)                 \
    }
struct settings *configuration_load_for_store(const char *path);

/* The size limit for a message in a file: the highest that any listener has. */
size_t configuration_largest_message(const struct settings *settings);
