/* import.c - acuity import: loads past messages as history. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/operations/history_span.h"
#include "cli/operations/stored.h"
#include "cli/replay/message_files.h"
#include "parsers/timezone.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A batch holds up the live feed for a millisecond or two. */
enum { BATCH_MESSAGES = 128, BATCH_BYTES = 64 * 1024 };

struct import {
    struct settings *settings;
    struct admin_client *client;
    bool failed;
    struct error error;

    struct text messages[BATCH_MESSAGES];
    struct {
        const char *path;
        size_t number, line;
    } sources[BATCH_MESSAGES];
    size_t count, bytes;
    struct arena arena;
    struct buffer reply;

    int64_t loaded, already_held, refused, deliveries;
    struct history_days days;
};

static void report_message(const struct import *import, size_t index, struct text cause)
{
    if (file_may_report(import->sources[index].path))
        log_error("%s: line %zu: message %zu: %.*s", import->sources[index].path,
                  import->sources[index].line, import->sources[index].number, TEXT_ARGS(cause));
}

static void count_outcome(struct import *import, size_t index, const struct import_outcome *outcome)
{
    int64_t time = outcome->adt_time;

    if (verdict_is_refusal(outcome->verdict)) {
        import->refused++;
        report_message(import, index, outcome->refusal);
    } else if (outcome->verdict == VERDICT_RESENT) {
        import->already_held++;
    } else {
        import->loaded++;
    }
    if (outcome->birth_date_conflict)
        report_message(import, index, TEXT("not applied: its birth date is not the patient's"));
    import->deliveries += (int64_t)outcome->deliveries;
    if (time > 0)
        history_count(&import->days,
                      (time + timezone_offset(import->settings->scoring.zone, time)) / DAY);
}

static bool send_batch(struct import *import)
{
    struct import_outcome outcomes[BATCH_MESSAGES];

    if (import->count && !import->failed)
        import->failed = !request_import(import->client, import->messages, import->count, outcomes,
                                         &import->reply, &import->error);
    for (size_t i = 0; !import->failed && i < import->count; i++)
        count_outcome(import, i, &outcomes[i]);
    import->count = import->bytes = 0;
    arena_reset(&import->arena);
    return !import->failed;
}

static bool add_message(void *context, const char *path, const struct hl7_file_message *message)
{
    struct import *import = context;
    size_t index = import->count++;

    import->messages[index] = arena_copy(&import->arena, message->bytes);
    import->sources[index].path = path;
    import->sources[index].number = message->number;
    import->sources[index].line = message->line;
    import->bytes += message->bytes.length;
    return (import->count < BATCH_MESSAGES && import->bytes < BATCH_BYTES) || send_batch(import);
}

static void print_day(const char *before, int64_t day, const char *after)
{
    struct civil_time date = calendar_split(day * DAY);

    printf("%s%04d-%02d-%02d%s", before, date.year, date.month, date.day, after);
}

static void print_history(const struct history_days *days)
{
    if (!days->count) {
        puts("No admissions, transfers or discharges were found, so history_since stays as it is.");
        return;
    }

    struct history_span span = history_span(days);

    print_day("The ADT messages run up to ", span.last_day, ".\n");
    if (span.earlier_messages)
        printf("%" PRId64 " of them come before a break in the files, which the date below leaves "
               "out.\n",
               span.earlier_messages);
    puts("If no admission is missing from the date below to the start of the live feed, set:");
    print_day("\nhistory_since: ", span.first_day, "\n");
}

static void print_report(const struct import *import)
{
    printf("%" PRId64 " imported, %" PRId64 " already in the store, %" PRId64 " refused.\n",
           import->loaded, import->already_held, import->refused);
    if (import->deliveries)
        printf("%" PRId64 " queued, to replace results that were already sent.\n",
               import->deliveries);
    if (!import->failed)
        print_history(&import->days);
}

int command_import(int argc, char **argv)
{
    const char *config = NULL;
    const struct option_row options[] = {STORE_CONFIG_OPTION(&config), {0}};
    const struct usage usage = {
        "acuity import",
        "FILE...",
        "Loads past messages as history, while the daemon runs or not, and prints the\n"
        "history_since that they support. It never overrides newer facts, and sends only\n"
        "replacements of results already sent. Importing a file again changes nothing.",
        options,
        1,
        ANY_NUMBER};
    struct operands files = options_read(&usage, argc, argv);
    struct import import = {.settings = configuration_load_for_store(config)};
    bool all_read = false;

    import.client =
        stored_begin_change(import.settings, true, (struct patient_number){0}, &import.error);
    import.failed = !import.client;
    if (import.client) {
        all_read = files_each_message(files, configuration_largest_message(import.settings),
                                      (struct message_visitor){add_message, &import});
        import.failed = !send_batch(&import) || !admin_finish_jobs(import.client, &import.error);
        print_report(&import);
    }
    admin_disconnect(import.client);
    settings_free(import.settings);
    arena_free(&import.arena);
    buffer_free(&import.reply);
    free(import.days.items);
    if (import.failed)
        return exit_status(false, &import.error);
    return all_read && !import.refused ? EXIT_SUCCESS : EXIT_FAILURE;
}
