#include "base/log.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "control/client.h"
#include "database/mailbox.h"
#include "health/forms.h"
#include "health/storage.h"
#include "store/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PATIENCE_SECONDS = 20 };

struct status_report {
    bool json;
    struct buffer text;
    enum health_state state;
};

static struct text form_of(const struct status_report *report)
{
    return text_of(report->json ? "json" : "text");
}

static bool take_answer(struct status_report *report, struct error *err)
{
    if (!report->text.length)
        return FAIL(err, "acuityd gave an empty status");
    report->state = (enum health_state)(report->text.bytes[0] - '0');
    buffer_drop(&report->text, 1);
    return true;
}

static bool ask_daemon(struct control_client *client, struct status_report *report,
                       struct error *err)
{
    return control_ask(client, "status", form_of(report), PATIENCE_SECONDS, &report->text, err) &&
           take_answer(report, err);
}

/* It takes no lock, so it cannot keep the daemon from starting. */
static bool read_store(const struct settings *settings, struct status_report *report,
                       struct error *err)
{
    struct store_reader *reader = store_reader_open(&settings->store, err);
    struct health health = {.now = time(NULL)};
    struct queue_status queue;

    if (!reader) {
        error_prefix(err, "acuityd is not running, and its store cannot be read");
        return false;
    }

    struct store_status store = store_reader_status(reader);

    health_add_problem(&health, HEALTH_STOPPED, "AcuitydDown",
                       "The daemon is not running, so nothing is scored or delivered.");
    health_add_queues(&health);
    for (size_t i = 0; store_reader_queue_status(reader, i, &queue); i++)
        health_add_queue(&health, &queue, settings);
    health_add_store(&health, &store);
    (report->json ? health_write_json : health_write_text)(&report->text, &health);
    report->state = health.state;
    health_free(&health);

    bool sound = store_reader_check(reader, err);

    store_reader_close(reader);
    return sound;
}

static bool ask_elsewhere(const struct settings *settings, struct status_report *report,
                          struct error *err)
{
    struct database *server = NULL;

    if (settings->store.postgresql && !mailbox_open(settings->store.postgresql, &server, err))
        return false;
    if (!server)
        return read_store(settings, report, err);
    log_info("acuityd is not running here, so this is the status of the active one");

    bool answered = mailbox_ask(server, "status", form_of(report), &report->text, err);

    mailbox_close(server);
    return answered && take_answer(report, err);
}

int command_status(int argc, char **argv)
{
    struct status_report report = {0};
    const char *path = NULL;
    bool check = false, stopped = false;
    const struct option_row options[] = {
        STORE_CONFIG_OPTION(&path),
        {"json", 0, NULL, "print one JSON object", .flag = &report.json},
        {"check", 0, NULL, "exit with 1 if there is any problem", .flag = &check},
        {0},
    };
    const struct usage usage = {
        "acuity status",
        "",
        "Shows the service's problems, feeds, queues, scores and store, as its status\n"
        "page does. With the daemon stopped, it shows the queues and the store.",
        options,
        0,
        0};
    struct error err;

    options_read(&usage, argc, argv);

    struct settings *settings = configuration_load_for_store(path);
    struct control_client *client = control_connect(settings->store.state_dir, &stopped, &err);
    bool known = client ? ask_daemon(client, &report, &err)
                        : stopped && ask_elsewhere(settings, &report, &err);

    if (known)
        fputs(buffer_string(&report.text), stdout);
    else
        log_error("%s", err.text);
    if (client)
        control_disconnect(client);
    buffer_free(&report.text);
    settings_free(settings);
    return known && (!check || report.state == HEALTH_OK) ? EXIT_SUCCESS : EXIT_FAILURE;
}
