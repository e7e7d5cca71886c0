#include "base/log.h"
#include "cli/commands.h"
#include "cli/replay/message_files.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command commands[] = {
    /* Feeds */
    {"score", command_score, "Replay HL7 files, and print every result"},
    {"inspect", command_inspect, "Show what a feed holds, and guess a mapping for it"},

    /* Live and stored data */
    {"send", command_send, "Send HL7 files over MLLP, and report the replies"},
    {"receive", command_receive, "Be a test destination: acknowledge and print what arrives"},
    {"status", command_status, "Show the service's health, counts and queues"},
    {"import", command_import, "Load past messages into the store, as history"},
    {"explain", command_explain, "Show why a patient has each score, and where it was sent"},
    {"ward", command_ward, "List the patients in hospital, sickest first"},
    {"alerts", command_alerts, "Count the alerts that each ward would get in a day"},
    {"resend", command_resend, "List parked results, and queue them again"},
    {"rescore", command_rescore, "Work out open stays again, or list what that would change"},
    {"reload", command_reload, "Have the daemon read its configuration again"},
    {"erase", command_erase, "Remove a patient from the store"},
    {"backup", command_backup, "Copy the store to a file, while the daemon runs"},
    {"restore", command_restore, "Make a store from a backup"},
    {"export", command_export, "Write out stored data"},

    /* Validation */
    {"validate", command_validate, "Check scores against what then happened, and recalibrate them"},

    /* Models */
    {"train", command_train, "Fit a local model to a feed"},

    /* Cohorts */
    {"phenotype", command_phenotype, "Build cohorts, and measure how right their definitions are"},

    {0},
};

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then a failed write, like a full disk */

    int status = command_dispatch("acuity", commands, argc, argv);

    files_report_the_rest();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_error("cannot write to standard output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
