#include "analysis/validate/feed.h"
#include "base/log.h"
#include "cli/audit.h"
#include "cli/configuration.h"
#include "cli/replay.h"
#include "cli/validate.h"
#include "store/reader.h"

#include <stdlib.h>
#include <time.h>

static void observe(void *log, const struct engine_output *output)
{
    feed_log_add(log, output);
}

static bool play_entry(void *context, const struct stored_entry *entry)
{
    struct replay *replay = context;

    if (entry->message.length && !(entry->flags & (ENTRY_REFUSED | ENTRY_QUARANTINED)))
        replay_follow(replay, entry->message,
                      engine_process(replay->engine, entry->message, ENGINE_REPLAY, NO_TIME));
    return true;
}

struct oldest_kept {
    int64_t received;
    bool follows_deleted;
};

static bool find_oldest_kept(void *context, const struct stored_entry *entry)
{
    struct oldest_kept *oldest = context;

    if (!entry->message.length) {
        oldest->follows_deleted |= !(entry->flags & (ENTRY_REDACTED | ENTRY_REFUSED | ENTRY_JOB));
        return true;
    }
    oldest->received = entry->received;
    return false;
}

/* Scores the stored messages again, so that it is today's configuration and models that are
 * validated. Past admissions are known only as far back as retention has left their messages. */
static bool play_store(struct settings *settings, struct replay *replay, struct error *err)
{
    struct store_reader *reader = store_reader_open(&settings->store, err);
    int64_t *since = &settings->scoring.history_since;
    struct oldest_kept oldest = {NO_TIME};

    if (!reader)
        return false;
    audit_reading(&settings->store, 0);

    bool read = store_reader_each(reader, find_oldest_kept, &oldest, err);

    if (*since == NO_TIME)
        *since = store_reader_first_live_day(reader);
    if (oldest.follows_deleted && *since != NO_TIME && oldest.received > *since) {
        log_warning("retention has deleted older messages, so earlier admissions count as unknown");
        *since = oldest.received;
    }
    read = read && store_reader_each(reader, play_entry, replay, err);
    store_reader_close(reader);
    return read;
}

static int run(struct settings *settings, struct operands files, const struct feed_request *request,
               const struct validate_options *options)
{
    struct feed_log log = {.config = &settings->scoring};
    struct replay replay = replay_begin(&settings->scoring);
    struct report *report = NULL;
    struct error err;

    replay.observe = observe;
    replay.context = &log;
    bool all_read = replay_files(&replay, files, configuration_largest_message(settings));
    bool done = (files.count || play_store(settings, &replay, &err)) &&
                feed_validate(&report, &log, replay.engine, request, &err);

    if (report && !all_read)
        report_subtitle(report, "Some of the feed could not be read, so outcomes may be missing.");
    int status = validate_finish(report, options, done ? NULL : &err);

    replay_end(&replay);
    feed_log_free(&log);
    return all_read ? status : EXIT_FAILURE;
}

/* The time at which that day starts in the hospital. */
static int64_t day_start(const struct usage *usage, const struct settings *settings,
                         const char *date)
{
    struct tm fields = {0};
    const char *end = strptime(date, "%F", &fields);
    struct civil_time civil = {fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday};

    if (!end || *end || !calendar_is_valid(civil))
        usage_error(usage, "\"%s\" is not a date such as 2026-01-31", date);
    return timezone_resolve(settings->scoring.zone, civil, NO_TIME);
}

int validate_feed(int argc, char **argv)
{
    struct validate_options options = VALIDATE_DEFAULTS;
    const char *config = NULL, *outcomes_path = NULL, *since = NULL, *until = NULL;
    const struct option_row rows[] = {
        {"config", 'c', "FILE", "default: none for files, else " SETTINGS_DEFAULT_PATH,
         .string = &config},
        {"outcomes", 0, "FILE", "a CSV of visit and outcome, in place of ADT's",
         .string = &outcomes_path},
        {"since", 0, "DATE", "count only results from this day on", .string = &since},
        {"until", 0, "DATE", "take the feed to end with this day", .string = &until},
        RECALIBRATION_OPTION_ROWS(&options),
        THRESHOLDS_OPTION_ROW(&options),
        VALIDATE_OPTION_ROWS(&options, "20,000"),
        {0}};
    const struct usage usage = {
        "acuity validate feed",
        "[FILE...]",
        "Checks every score against what then happened to the patients, from HL7 files or,\n"
        "with none, from the store. Give ADT and results in the order in which they came.\n"
        "NEWS2 and GAPS are judged at their clinical cut-offs, and the rest at --thresholds.",
        rows,
        0,
        ANY_NUMBER};
    struct operands files = options_read(&usage, argc, argv);
    struct outcome_file outcomes = {0};
    struct feed_request request = {validate_plan(&usage, &options, 20000), EVERY_TARGET,
                                   .outcomes = outcomes_path ? &outcomes : NULL,
                                   .recalibration = validate_recalibration(&options)};
    struct error err;

    if (options.score && !feed_find_target(options.score, &request.only))
        usage_error(&usage, "there is no score \"%s\"", options.score);
    struct settings *settings =
        (files.count ? configuration_load : configuration_load_for_store)(config);

    request.since = since ? day_start(&usage, settings, since) : NO_TIME;
    request.until = until ? day_start(&usage, settings, until) + DAY - 1 : END_OF_TIME;
    int status =
        !outcomes_path || outcome_file_read(outcomes_path, settings->scoring.zone, &outcomes, &err)
            ? run(settings, files, &request, &options)
            : validate_finish(NULL, &options, &err);

    outcome_file_free(&outcomes);
    settings_free(settings);
    return status;
}
