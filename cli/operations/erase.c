/* erase.c - acuity erase: removes a patient from the store. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/operations/stored.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static bool wipe(struct admin_client *client, int64_t seconds, struct error *err)
{
    bool wiped = false;

    for (int64_t waited = 0; request_wipe(client, &wiped, err); waited++) {
        if (wiped)
            return true;
        if (waited >= seconds)
            return FAIL(err, "an export, backup or query is still reading the store, so old copies "
                             "of the data remain in its files; run this again when that has ended");
        if (!waited)
            log_info("waiting for a command that is reading the store");
        sleep(1);
    }
    return false;
}

static bool found_any(const struct erasure_report *report)
{
    return report->numbers || report->messages_deleted || report->messages_redacted;
}

static void print_report(const struct erasure_report *report)
{
    printf("Patient numbers erased:    %" PRId64 "\n", report->numbers);
    printf("Messages deleted:          %" PRId64 "\n", report->messages_deleted);
    printf("Shared messages redacted:  %" PRId64 "\n", report->messages_redacted);
    printf("Results deleted:           %" PRId64 "\n", report->results_deleted);
    printf("Deliveries cancelled:      %" PRId64 "\n", report->deliveries_cancelled);
}

/* It wipes even if nothing was found, which is how an erasure that was cut short is finished. */
static bool erase(struct admin_client *client, struct patient_number id, bool force, int64_t wait,
                  struct error *err)
{
    struct erasure_report report;

    if (!request_erase(client, id, force, &report, err))
        return false;
    if (found_any(&report))
        print_report(&report);
    return wipe(client, wait, err) &&
           (!report.met_damage ||
            FAIL(err, "some stored messages are damaged, and could not be searched")) &&
           (found_any(&report) || FAIL(err, "the store holds nothing under that number, and no old "
                                            "copy of anything already erased"));
}

int command_erase(int argc, char **argv)
{
    const char *config = NULL;
    const char *authority = NULL;
    int64_t wait = 60;
    bool force = false;
    const struct option_row options[] = {
        STORE_CONFIG_OPTION(&config),
        AUTHORITY_OPTION(&authority),
        {"force", 0, NULL, "even if the patient is in hospital", .flag = &force},
        {"wait", 0, "SECONDS", "how long to wait for an export or backup; default: 60",
         .integer = &wait},
        {0},
    };
    const struct usage usage = {
        "acuity erase",
        "PATIENT",
        "Removes a patient from the store's files, with every number that leads to them:\n"
        "state, messages, results and undelivered results. It cannot be undone. Backups\n"
        "and destinations keep their own copies.",
        options,
        1,
        1};
    const char *number = options_read(&usage, argc, argv).items[0];
    struct settings *settings = configuration_load_for_store(config);
    struct patient_number id = {text_of(number), text_of(authority)};
    struct error err;
    struct admin_client *client = stored_begin_change(settings, false, id, &err);
    bool erased = client && erase(client, id, force, wait, &err);

    admin_disconnect(client);
    settings_free(settings);
    return exit_status(erased, &err);
}
