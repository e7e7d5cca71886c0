/* acuity score: replays files through the engine, and prints every result. */
#include "scoring/scores/score.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/replay/replay.h"
#include "scoring/output/oru.h"
#include "scoring/output/result_json.h"
#include "scoring/output/result_words.h"

#include <stdio.h>
#include <stdlib.h>

enum { WRITE_BYTES = 64 * 1024 };

struct printer {
    const struct scoring_config *config;
    void (*add)(struct printer *printer, const struct issued_result *issued, int64_t sent);
    struct buffer out;
    bool has_heading;
};

static void add_json(struct printer *printer, const struct issued_result *issued,
                     int64_t sent UNUSED)
{
    struct json json = {.out = &printer->out};

    json_open_object(&json, NULL);
    result_add_json(&json, &issued->result);
    json_close_object(&json);
}

static void add_hl7(struct printer *printer, const struct issued_result *issued, int64_t sent)
{
    oru_add(&printer->out,
            &(struct oru_request){printer->config, &(struct oru_format){0}, issued, sent,
                                  .has_replaced = true, .had_final = issued->corrects_final});
}

static void add_cell(struct buffer *out, struct text text, size_t width)
{
    size_t start = out->length;

    buffer_add_printable(out, text);
    do
        buffer_add_char(out, ' ');
    while (out->length < start + width);
}

static void add_row(struct printer *printer, const struct issued_result *issued,
                    int64_t sent UNUSED)
{
    const struct result *result = &issued->result;
    struct buffer *out = &printer->out;

    if (!printer->has_heading)
        buffer_add_string(
            out, "TIME (UTC)            PATIENT      VISIT        SCORE            RESULT\n");
    printer->has_heading = true;
    calendar_add_iso(out, result->time);
    buffer_add_string(out, "  ");
    add_cell(out, result->patient, 13);
    add_cell(out, result->visit.length ? result->visit : TEXT("-"), 13);
    add_cell(out, result_score_name(result), 17);
    result_add_summary(out, result);
    if (result->replaces[0] && result->finding.status != STATUS_WITHDRAWN)
        buffer_add_string(out, " [replaces]");
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (result->finding.flags & FLAG_BIT(flag))
            buffer_printf(out, " [%s]", flag_wording[flag].name);
    }
}

static void write_out(struct printer *printer)
{
    fwrite(buffer_text(&printer->out).at, 1, printer->out.length, stdout);
    printer->out.length = 0;
}

static void print_results(void *context, const struct engine_output *output)
{
    struct printer *printer = context;

    for (size_t i = 0; i < output->results.count; i++) {
        printer->add(printer, output->results.items[i], output->facts.sent);
        buffer_add_char(&printer->out, '\n');
        if (printer->out.length >= WRITE_BYTES)
            write_out(printer);
    }
}

int command_score(int argc, char **argv)
{
    const char *path = NULL;
    bool json = false;
    bool hl7 = false;
    const struct usage usage = {
        "acuity score",
        "FILE...",
        "Replays HL7 files through the engine that the daemon runs, and prints every\n"
        "result, whether or not a destination would be sent it. Stores nothing.\n"
        "A FILE of - is standard input.",
        (const struct option_row[]){
            CONFIG_OPTION(&path),
            {"json", .help = "print JSON Lines instead of a table", .flag = &json},
            {"hl7", .help = "print ORU^R01 messages instead of a table", .flag = &hl7},
            {0}},
        1,
        ANY_NUMBER};
    struct operands files = options_read(&usage, argc, argv);

    if (json && hl7)
        usage_error(&usage, "give --json or --hl7, not both");

    struct settings *settings = configuration_load(path);
    struct printer printer = {&settings->scoring, json ? add_json : hl7 ? add_hl7 : add_row};
    struct replay replay = replay_begin(&settings->scoring);

    replay.observe = print_results;
    replay.context = &printer;

    bool all_read = replay_files(&replay, files, configuration_largest_message(settings));
    write_out(&printer);
    buffer_free(&printer.out);
    replay_end(&replay);
    settings_free(settings);
    return all_read ? EXIT_SUCCESS : EXIT_FAILURE;
}
