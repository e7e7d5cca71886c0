/* configuration.h - the settings as the daemon needs them: the same for a start, a reload and
 * --check. */
#pragma once

#include "settings/settings.h"

/* With a store and with its certificates. Returns NULL on failure. */
struct settings *configuration_read(const char *path, struct error *err);

/* Logs what is valid, but is probably not what the site wants. */
void configuration_warn(const struct settings *settings);
