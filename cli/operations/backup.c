/* backup.c - acuity backup and acuity restore. */
#include "cli/commands.h"
#include "cli/operations/audit.h"
#include "cli/operations/stored.h"

#include <inttypes.h>
#include <stdio.h>

int command_backup(int argc, char **argv)
{
    const char *config = NULL;
    const struct option_row options[] = {STORE_CONFIG_OPTION(&config), {0}};
    const struct usage usage = {
        "acuity backup",
        "FILE",
        "Copies the store to a new private file, while the daemon runs or not. The copy\n"
        "holds everything that had been acknowledged when the command began.",
        options,
        1,
        1};
    const char *path = options_read(&usage, argc, argv).items[0];

    if (strcmp(path, "-") == 0)
        usage_error(&usage, "a backup must be a file, not standard output");

    struct stored_view view = view_open(config, NULL, NULL);

    view.failed = view.failed || !store_reader_backup(view.reader, path, &view.error);
    if (!view.failed)
        printf("Backed up the store as of message %" PRId64 ".\n",
               store_reader_status(view.reader).totals.messages);
    return view_close(&view);
}

int command_restore(int argc, char **argv)
{
    const char *config = NULL;
    const struct option_row options[] = {STORE_CONFIG_OPTION(&config), {0}};
    const struct usage usage = {
        "acuity restore",
        "FILE",
        "Checks a backup, and makes it the store in state_dir. The daemon must be stopped,\n"
        "and any old store moved away.",
        options,
        1,
        1};
    const char *path = options_read(&usage, argc, argv).items[0];
    struct settings *settings = configuration_load_for_store(config);
    struct error err;
    bool restored = store_restore(path, &settings->store, &err);

    if (restored) {
        audit_reading(&settings->store, 0);
        puts("Restored. Start acuityd, and resend the feed from before the backup was taken.");
    }
    settings_free(settings);
    return exit_status(restored, &err);
}
