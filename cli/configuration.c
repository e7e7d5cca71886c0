#include "cli/configuration.h"

#include "base/log.h"

#include <stdlib.h>

static _Noreturn void refuse(struct settings *settings, const struct error *err)
{
    log_error("%s", err->text);
    settings_free(settings);
    exit(EXIT_BAD_CONFIG);
}

struct settings *configuration_load(const char *path)
{
    struct error err;
    struct settings *settings = settings_load(path, &err);

    if (!settings)
        refuse(NULL, &err);
    return settings;
}

struct settings *configuration_load_for_store(const char *path)
{
    struct error err;
    struct settings *settings = configuration_load(path ? path : SETTINGS_DEFAULT_PATH);

    if (!settings_require_store(settings, &err))
        refuse(settings, &err);
    return settings;
}

size_t configuration_largest_message(const struct settings *settings)
{
    size_t largest = 0;

    for (size_t i = 0; i < settings->listener_count; i++)
        largest = GREATER(largest, settings->listeners[i].config.limits.largest_message);
    return largest;
}
