/* alerts.c - acuity alerts: how many alerts each ward would get, from files or from the store. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/operations/stored.h"
#include "cli/replay/message_files.h"
#include "cli/replay/rehearsal.h"
#include "cli/text_table.h"
#include "scoring/alerts/rules.h"
#include "scoring/output/result_json.h"
#include "scoring/scores/score.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { DEFAULT_DAYS = 28, MOST_WARDS = 100000, MOST_MINUTES = 7 * 24 * 60 };

struct request {
    const char *config, *from, *score;
    double repeat_minutes, grace_minutes; /* NAN if not given */
    int64_t days;
    bool json, list;
};

struct trial {
    struct request request;
    struct scoring_config config; /* with only the pagers */
    const char *names[MOST_DESTINATIONS];
    struct rehearsal rehearsal;
    struct burden burden;
    struct buffer out;
    int64_t since; /* for the store */
    bool refused_any;
};

/* The setting */

static uint64_t score_bit(const struct usage *usage, const struct scoring_config *config,
                          const char *name)
{
    for (size_t i = 0; i < config->score_count; i++) {
        if (text_is_any_case(text_of(name), config->scores[i]->name) &&
            score_can_alert(config->scores[i]))
            return (uint64_t)1 << i;
    }
    usage_error(usage, "--score takes the name of a score that has bands, not '%s'", name);
}

static void override(const struct usage *usage, struct trial *trial, struct route *route)
{
    const struct request *request = &trial->request;
    bool has_band = false;

    if (request->score)
        route->scores = score_bit(usage, &trial->config, request->score);
    for (size_t i = 0; request->from && i < trial->config.score_count; i++) {
        route->pager.from_ranks[i] = score_band_rank(trial->config.scores[i], request->from);
        has_band |= route->pager.from_ranks[i] && route->scores >> i & 1;
    }
    if (request->from && !has_band)
        usage_error(usage, "--from takes a band of the pager's score, not '%s'", request->from);
    if (!isnan(request->repeat_minutes))
        route->pager.repeat_after = llround(request->repeat_minutes * MINUTE);
    if (!isnan(request->grace_minutes))
        route->pager.grace = llround(request->grace_minutes * MINUTE);
}

static void choose_pagers(const struct usage *usage, struct trial *trial,
                          const struct settings *settings)
{
    struct scoring_config *config = &trial->config;

    *config = settings->scoring;
    config->route_count = 0;
    config->pager_digest = 1;
    for (size_t i = 0; i < settings->destination_count; i++) {
        if (!settings->destinations[i].route.pager.is_on)
            continue;
        trial->names[config->route_count] = settings->destinations[i].name;
        config->routes[config->route_count++] = settings->destinations[i].route;
    }
    if (!config->route_count) {
        trial->names[0] = "default";
        config->routes[config->route_count++] =
            (struct route){1, 1U << SCORE_NEWS2, .pager = DEFAULT_PAGER};
    }
    for (size_t i = 0; i < config->route_count; i++)
        override(usage, trial, &config->routes[i]);
    trial->rehearsal.config = config;
}

/* The messages */

static bool add_from_file(void *context, const char *path, const struct hl7_file_message *message)
{
    struct trial *trial = context;
    struct error err;

    if (rehearsal_add(&trial->rehearsal, message->bytes, END_OF_TIME, &err))
        return true;
    if (file_may_report(path))
        log_error("%s: line %zu: message %zu: %s", path, message->line, message->number, err.text);
    trial->refused_any = true;
    return true;
}

static bool add_from_store(void *context, const struct stored_entry *entry)
{
    struct trial *trial = context;
    struct error err;

    if (entry->received >= trial->since && entry->message.length &&
        !(entry->flags & (ENTRY_REFUSED | ENTRY_QUARANTINED | ENTRY_IGNORED)) &&
        !rehearsal_add(&trial->rehearsal, entry->message, entry->received, &err))
        log_warning("a stored message is left out: %s", err.text);
    return true;
}

/* Each alert */

static const char *name_of_pager(const struct trial *trial, uint32_t route_key)
{
    size_t index = 0;

    while (trial->config.routes[index].key != route_key)
        index++;
    return trial->names[index];
}

static void list_alert(struct trial *trial, const struct issued_result *issued)
{
    const struct result *result = &issued->result;
    const char *pager = name_of_pager(trial, issued->deliveries->route_key);
    struct buffer *out = &trial->out;
    struct json json = {.out = out};

    if (trial->request.json) {
        json_open_object(&json, NULL);
        json_string(&json, "destination", pager);
        json_text(&json, "patient", result->patient);
        json_text(&json, "ward", issued->ward);
        alert_add_json(&json, result);
        json_close_object(&json);
    } else {
        calendar_add_local(out, result->alert.made,
                           timezone_offset(trial->config.zone, result->alert.made));
        buffer_printf(out, "  %s  ", pager);
        buffer_add_printable(out, result->patient);
        buffer_add_string(out, "  ");
        buffer_add_printable(out, result->alert.line);
    }
    puts(buffer_string(out));
    out->length = 0;
}

static void observe(void *context, const struct engine_output *output)
{
    struct trial *trial = context;

    burden_see(&trial->burden, output);
    for (size_t i = 0; trial->request.list && i < output->results.count; i++) {
        if (output->results.items[i]->result.alert.kind)
            list_alert(trial, output->results.items[i]);
    }
}

/* The counts. A row with no ward is a pager's total. */

/* A feed of under a day is not scaled up, since its first hours are not like the rest. */
static double days_of(const struct trial *trial)
{
    return (double)GREATER(trial->rehearsal.seconds, DAY) / DAY;
}

static void add_json_row(struct trial *trial, const struct ward_burden *row)
{
    struct json json = {.out = &trial->out};

    json_open_object(&json, NULL);
    json_string(&json, "destination", name_of_pager(trial, row->route_key));
    if (row->ward) {
        json_string(&json, "facility", row->facility);
        json_string(&json, "ward", row->ward);
    }
    json_number(&json, "days", days_of(trial));
    json_open_object(&json, "alerts");
    for (size_t kind = ALERT_NEW; kind < ALERT_KIND_COUNT; kind++)
        json_count(&json, alert_kind_names[kind], row->alerts[kind]);
    json_close_object(&json);
    json_open_object(&json, "alerts_per_day");
    for (size_t kind = ALERT_NEW; kind < ALERT_KIND_COUNT; kind++)
        json_number(&json, alert_kind_names[kind], (double)row->alerts[kind] / days_of(trial));
    json_close_object(&json);
    json_count(&json, "sets", row->sets);
    json_count(&json, "sets_on_time", row->sets_on_time);
    json_close_object(&json);
    buffer_add_char(json.out, '\n');
}

static void add_text_row(const struct trial *trial, struct text_table *table,
                         const struct ward_burden *row)
{
    uint64_t all = 0;

    buffer_add_printable(text_table_cell(table), text_of(name_of_pager(trial, row->route_key)));
    buffer_add_printable(text_table_cell(table), text_of(row->facility));
    buffer_add_printable(text_table_cell(table), text_of(row->ward ? row->ward : "(all)"));
    for (size_t kind = ALERT_NEW; kind < ALERT_KIND_COUNT; kind++) {
        buffer_printf(text_table_cell(table), "%7.1f", (double)row->alerts[kind] / days_of(trial));
        all += row->alerts[kind];
    }
    buffer_printf(text_table_cell(table), "%7.1f", (double)all / days_of(trial));
    text_table_cell(table);
    if (row->sets)
        buffer_printf(&table->text, "%3.0f%% of %llu",
                      floor(100 * (double)row->sets_on_time / (double)row->sets),
                      (unsigned long long)row->sets);
}

static void add_row(struct trial *trial, struct text_table *table, const struct ward_burden *row)
{
    if (trial->request.json)
        add_json_row(trial, row);
    else
        add_text_row(trial, table, row);
}

static void add_pager(struct trial *trial, struct text_table *table, const struct ward_burden *rows,
                      uint32_t route_key)
{
    struct ward_burden total = {route_key};

    for (const struct ward_burden *row = rows; row < rows + trial->burden.rows.count; row++) {
        if (row->route_key != route_key)
            continue;
        if (row->ward)
            add_row(trial, table, row);
        for (size_t kind = 0; kind < ALERT_KIND_COUNT; kind++)
            total.alerts[kind] += row->alerts[kind];
        total.sets += row->sets;
        total.sets_on_time += row->sets_on_time;
    }
    add_row(trial, table, &total);
}

static void print_counts(struct trial *trial)
{
    static const char *const headings[] = {"PAGER",   "SITE",         "WARD",    "    NEW",
                                           "  WORSE", " REPEAT",      "OVERDUE", "CLEARED",
                                           "    ALL", "SETS ON TIME", NULL};
    const struct ward_burden *rows = burden_sorted(&trial->burden, &trial->burden.arena);
    struct text_table table = text_table_new(headings);
    struct buffer text = {0};

    for (size_t i = 0; i < trial->config.route_count; i++)
        add_pager(trial, &table, rows, trial->config.routes[i].key);
    buffer_printf(&text, "Alerts %s, from %zu messages over %.1f days.\n\n",
                  trial->rehearsal.seconds < DAY ? "in all" : "a day",
                  trial->rehearsal.messages.count, (double)trial->rehearsal.seconds / DAY);
    text_table_finish(&table, &text);
    fputs(buffer_string(trial->request.json ? &trial->out : &text), stdout);
    buffer_free(&text);
}

static void run_trial(struct trial *trial)
{
    rehearsal_play(&trial->rehearsal, observe, trial);
    if (!trial->request.list)
        print_counts(trial);
    rehearsal_free(&trial->rehearsal);
    burden_free(&trial->burden);
    buffer_free(&trial->out);
}

static int count_in_files(const struct usage *usage, struct trial *trial, struct operands files)
{
    struct settings *settings = configuration_load(trial->request.config);

    choose_pagers(usage, trial, settings);

    bool all_read = files_each_message(files, configuration_largest_message(settings),
                                       (struct message_visitor){add_from_file, trial});
    run_trial(trial);
    settings_free(settings);
    return all_read && !trial->refused_any ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int count_in_store(const struct usage *usage, struct trial *trial)
{
    struct stored_view view = view_open(trial->request.config, NULL, NULL);

    if (view.failed)
        return view_close(&view);
    choose_pagers(usage, trial, view.settings);
    trial->since = time(NULL) - LESSER(trial->request.days, END_OF_TIME / DAY) * DAY;
    view_each_entry(&view, add_from_store, trial);
    run_trial(trial);
    return view_close(&view);
}

int command_alerts(int argc, char **argv)
{
    struct trial trial = {{.repeat_minutes = NAN, .grace_minutes = NAN, .days = DEFAULT_DAYS},
                          .burden = {.patients_to_name = 1, .most_wards = MOST_WARDS}};
    struct request *request = &trial.request;
    const struct usage usage = {
        "acuity alerts",
        "[FILE...]",
        "Counts the alerts that each ward would get in a day, and the share of sets that\n"
        "were taken on time. It plays HL7 files, or else the store's messages, to the\n"
        "configuration's pagers, or to a default one. Sends and stores nothing.",
        (const struct option_row[]){
            CONFIG_OPTION(&request->config),
            {"score", 0, "NAME", "try this score instead", .string = &request->score},
            {"from", 0, "BAND", "try alerting from this band", .string = &request->from},
            {"repeat-minutes", 0, "N", "try this time between repeats",
             .real = &request->repeat_minutes},
            {"grace-minutes", 0, "N", "try this grace before a set is overdue",
             .real = &request->grace_minutes},
            {"days", 0, "N", "use what the store received in this many days (28)",
             .integer = &request->days},
            {"list", .help = "print each alert instead of the counts", .flag = &request->list},
            {"json", .help = "print JSON Lines", .flag = &request->json},
            {0}},
        0,
        ANY_NUMBER};
    struct operands files = options_read(&usage, argc, argv);

    if (request->repeat_minutes < 0 || request->repeat_minutes > MOST_MINUTES ||
        request->grace_minutes < 0 || request->grace_minutes > MOST_MINUTES)
        usage_error(&usage, "minutes must be from 0 to %d", MOST_MINUTES);
    return files.count ? count_in_files(&usage, &trial, files) : count_in_store(&usage, &trial);
}
