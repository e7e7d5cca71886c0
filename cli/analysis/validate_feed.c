#include "analysis/validate/feed/feed.h"
#include "analysis/validate/feed/feed_comparison.h"
#include "base/log.h"
#include "cli/analysis/provenance.h"
#include "cli/analysis/validate.h"
#include "cli/configuration.h"
#include "cli/operations/audit.h"
#include "cli/replay/replay.h"
#include "store/reader.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct feed_options {
    struct validate_options common;
    const char *config, *outcomes, *since, *until, *earlier, *by, *rival, *rows, *spells;
    int64_t horizon_hours, repeat_minutes; /* -1 if not given */
};

/* What the request points to. */
struct notes {
    struct feed_log log;
    struct group_fields fields;
    struct outcome_file outcomes;
    struct buffer results, spells;
};

static void free_notes(struct notes *notes)
{
    feed_log_free(&notes->log);
    group_fields_free(&notes->fields);
    outcome_file_free(&notes->outcomes);
    buffer_free(&notes->results);
    buffer_free(&notes->spells);
}

static void observe(void *context, const struct engine_output *output)
{
    struct notes *notes = context;

    feed_log_add(&notes->log, output);
    group_fields_note(&notes->fields, output);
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

/* Sets *report as feed_validate() does. */
static bool play_and_validate(struct report **report, struct settings *settings,
                              struct operands files, struct notes *notes,
                              struct feed_request *request, bool *all_read, struct error *err)
{
    struct replay replay = replay_begin(&settings->scoring);

    replay.observe = observe;
    replay.context = notes;
    *all_read = replay_files(&replay, files, configuration_largest_message(settings));
    bool done = (files.count || play_store(settings, &replay, err)) &&
                feed_validate(report, &notes->log, replay.engine, request, err);

    replay_end(&replay);
    return done;
}

static int run(struct settings *settings, const struct provenance_of_report *made,
               struct notes *notes, struct feed_request *request,
               const struct feed_options *options)
{
    struct report *report = NULL;
    struct error err;
    bool whole = true;

    request->outcomes = options->outcomes ? &notes->outcomes : NULL;
    request->result_rows = options->rows ? &notes->results : NULL;
    request->spell_rows = options->spells ? &notes->spells : NULL;
    bool done = (!options->outcomes || outcome_file_read(options->outcomes, settings->scoring.zone,
                                                         &notes->outcomes, &err)) &&
                play_and_validate(&report, settings, made->files, notes, request, &whole, &err);

    if (report && !whole)
        report_subtitle(report, "Some of the feed could not be read, so outcomes may be missing.");
    if (report)
        provenance_add(report, made);
    if (report && options->rows)
        whole &= publish_private_file(options->rows, buffer_text(&notes->results));
    if (report && options->spells)
        whole &= publish_private_file(options->spells, buffer_text(&notes->spells));
    int status = validate_finish(report, &options->common, done ? NULL : &err);

    return whole ? status : EXIT_FAILURE;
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

static void choose_period(const struct usage *usage, const struct settings *settings,
                          const struct feed_options *options, struct feed_request *request)
{
    request->since = options->since ? day_start(usage, settings, options->since) : NO_TIME;
    request->until =
        options->until ? day_start(usage, settings, options->until) + DAY - 1 : END_OF_TIME;
    request->earlier_since =
        options->earlier ? day_start(usage, settings, options->earlier) : NO_TIME;
    if (options->earlier && request->earlier_since >= request->since)
        usage_error(usage,
                    "the period of --earlier ends where --since starts, so give a later --since");
}

static struct target *named_target(const struct usage *usage, struct targets *targets,
                                   const char *name)
{
    struct target *target = targets_find(targets, text_of(name));
    struct buffer known = {0};

    if (target || !name)
        return target;
    for (size_t i = 0; i < targets->count; i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", targets->items[i].name);
    usage_error(usage, "there is no score \"%s\" to validate; this configuration has %s", name,
                buffer_string(&known));
}

static void choose_scores(const struct usage *usage, const struct settings *settings,
                          const struct feed_options *options, struct feed_request *request)
{
    enum { MOST_HOURS = 30 * 24, MOST_MINUTES = MOST_HOURS * 60 };
    struct error err;

    if (options->horizon_hours == 0 || options->horizon_hours > MOST_HOURS)
        usage_error(usage, "--horizon-hours takes 1 to %d", MOST_HOURS);
    if (options->repeat_minutes > MOST_MINUTES)
        usage_error(usage, "--repeat-minutes takes up to %d", MOST_MINUTES);
    request->repeat = options->repeat_minutes < 0 ? -1 : options->repeat_minutes * MINUTE;
    targets_list(&request->targets, &settings->scoring, GREATER(options->horizon_hours, 0) * HOUR);
    request->only = named_target(usage, &request->targets, options->common.score);
    request->rival = named_target(usage, &request->targets, options->rival);
    if (request->only && !target_repeats(request->only) &&
        (options->horizon_hours > 0 || options->repeat_minutes >= 0))
        usage_error(usage,
                    "--horizon-hours and --repeat-minutes are for a score that repeats, and "
                    "%s has one result a visit",
                    request->only->name);
    if (request->rival && !request->only)
        usage_error(usage, "--compare needs --score, which names the other");
    if (request->rival && !feed_can_compare(request->only, request->rival, &err))
        usage_error(usage, "%s", err.text);
}

static void choose_groups(const struct usage *usage, const char *by, struct group_fields *fields)
{
    struct error err;

    if (!group_fields_add(fields, "ethnicity", &err) || !group_fields_add(fields, by, &err))
        usage_error(usage, "--by: %s", err.text);
}

/* Before the feed is played, which can take minutes. */
static void check_new_file(const struct usage *usage, const char *path)
{
    if (path && strcmp(path, "-") == 0)
        usage_error(usage, "rows name patients, so they go only to a file");
    if (path && access(path, F_OK) == 0)
        usage_error(usage, "%s exists; rows go to a new file, which only you can read", path);
}

int validate_feed(int argc, char **argv)
{
    struct feed_options options = {VALIDATE_DEFAULTS, .horizon_hours = -1, .repeat_minutes = -1};
    const struct option_row rows[] = {
        {"config", 'c', "FILE", "default: none for files, else " SETTINGS_DEFAULT_PATH,
         .string = &options.config},
        {"outcomes", 0, "FILE", "a CSV of visit, outcome and time, in place of ADT's",
         .string = &options.outcomes},
        {"horizon-hours", 0, "N", "for scores that repeat; default: each one's own",
         .integer = &options.horizon_hours},
        {"repeat-minutes", 0, "N", "between repeated alerts; default: the pager's, or 60",
         .integer = &options.repeat_minutes},
        {"since", 0, "DATE", "count only results from this day on", .string = &options.since},
        {"until", 0, "DATE", "take the feed to end with this day", .string = &options.until},
        {"earlier", 0, "DATE", "show the change from the period between this day and --since",
         .string = &options.earlier},
        {"by", 0, "FIELDS", "more groups, as in race,deprivation=ZPD-3", .string = &options.by},
        {"compare", 0, "NAME", "compare --score with this one, on the same patients",
         .string = &options.rival},
        {"rows", 0, "FILE", "write each result and its outcome to a private CSV",
         .string = &options.rows},
        {"episodes", 0, "FILE", "write each stay's alerts and event to a private CSV",
         .string = &options.spells},
        RECALIBRATION_OPTION_ROWS(&options.common),
        THRESHOLDS_OPTION_ROW(&options.common),
        VALIDATE_OPTION_ROWS(&options.common, "20,000"),
        {0}};
    const struct usage usage = {
        "acuity validate feed",
        "[FILE...]",
        "Checks every score against what then happened to the patients, from HL7 files or,\n"
        "with none, from the store. Give ADT and results in the order in which they came.\n"
        "A score in points is judged at its own bands, and the rest at --thresholds.",
        rows,
        0,
        ANY_NUMBER};
    struct operands files = options_read(&usage, argc, argv);
    struct notes notes = {0};
    struct feed_request request = {validate_plan(&usage, &options.common, 20000),
                                   .fields = &notes.fields,
                                   .recalibration = validate_recalibration(&options.common)};

    choose_groups(&usage, options.by, &notes.fields);
    check_new_file(&usage, options.rows);
    check_new_file(&usage, options.spells);
    struct settings *settings =
        (files.count ? configuration_load : configuration_load_for_store)(options.config);
    const struct provenance_of_report made = {usage.command,    argc,         argv,    files,
                                              options.outcomes, !files.count, settings};

    notes.log.config = &settings->scoring;
    choose_scores(&usage, settings, &options, &request);
    choose_period(&usage, settings, &options, &request);
    int status = run(settings, &made, &notes, &request, &options);

    free_notes(&notes);
    settings_free(settings);
    return status;
}
