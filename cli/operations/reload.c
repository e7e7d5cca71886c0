#include "base/log.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/operations/audit.h"
#include "control/client.h"

#include <stdlib.h>

enum { PATIENCE_SECONDS = 60 };

int command_reload(int argc, char **argv)
{
    const char *path = NULL;
    const struct option_row options[] = {STORE_CONFIG_OPTION(&path), {0}};
    const struct usage usage = {
        "acuity reload", "",
        "Has the running daemon read its configuration, certificates and models again,\n"
        "and waits for the outcome. If it refuses them, the old ones stay in force.",
        options};
    struct buffer reply = {0};
    struct error err;
    bool stopped = false;

    options_read(&usage, argc, argv);
    struct settings *settings = configuration_load_for_store(path);
    struct control_client *daemon = control_connect(settings->store.state_dir, &stopped, &err);
    bool ok =
        daemon && control_ask(daemon, "reload", audit_login(), PATIENCE_SECONDS, &reply, &err);

    if (!ok)
        log_error("%s", err.text);
    if (daemon)
        control_disconnect(daemon);
    buffer_free(&reply);
    settings_free(settings);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
