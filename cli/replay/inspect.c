#include "analysis/survey/proposal.h"
#include "base/log.h"
#include "cli/analysis/publish.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/replay/message_files.h"
#include "cli/replay/replay.h"
#include "health/advice.h"

#include <stdlib.h>
#include <time.h>

struct inspection {
    struct replay *replay;
    struct survey *survey; /* NULL when messages are listed instead */
    bool json;
    bool all_hl7;
    struct buffer line;
};

/* What --list says of a message. */
struct listing {
    struct text type, trigger, control_id, identifier;
    size_t obx_count;
};

static struct listing listing_of(const struct facts *facts)
{
    const struct hl7_message *message = &facts->message;
    struct text identifiers = hl7_field(hl7_find(message, "PID"), 3);
    struct listing listing = {
        .control_id = facts->control_id,
        .identifier = hl7_decode(message, hl7_component(message, identifiers, 1)),
    };

    survey_message_type(message, &listing.type, &listing.trigger);
    for (size_t i = 0; i < message->segment_count; i++)
        listing.obx_count += hl7_segment_is(&message->segments[i], "OBX");
    return listing;
}

static void list_as_json(struct buffer *out, const char *path,
                         const struct hl7_file_message *message, const struct engine_output *output)
{
    struct listing listing = listing_of(&output->facts);
    struct json json = {.out = out};

    json_open_object(&json, NULL);
    json_string(&json, "file", path);
    json_integer(&json, "line", (int64_t)message->line);
    json_text(&json, "type", listing.type);
    json_text(&json, "trigger", listing.trigger);
    json_text(&json, "control_id", listing.control_id);
    json_text(&json, "first_identifier", listing.identifier);
    json_integer(&json, "obx", (int64_t)listing.obx_count);
    json_string(&json, "outcome", verdict_names[output->verdict]);
    if (verdict_is_refusal(output->verdict))
        json_string(&json, "cause", output->error.text);
    json_close_object(&json);
}

static void list_as_text(struct buffer *out, const char *path,
                         const struct hl7_file_message *message, const struct engine_output *output)
{
    struct listing listing = listing_of(&output->facts);
    struct buffer plain = {0};

    buffer_printf(
        &plain, "%s:%zu: %.*s^%.*s %.*s, PID-3 %.*s, %zu OBX: %s", path, message->line,
        TEXT_ARGS(listing.type), TEXT_ARGS(listing.trigger), TEXT_ARGS(listing.control_id),
        TEXT_ARGS(listing.identifier.length ? listing.identifier : TEXT("empty")),
        listing.obx_count,
        verdict_is_refusal(output->verdict) ? output->error.text : verdict_names[output->verdict]);
    buffer_add_printable(out, buffer_text(&plain));
    buffer_free(&plain);
}

static void observe(void *context, const struct engine_output *output)
{
    survey_add(((struct inspection *)context)->survey, output);
}

static bool inspect_message(void *context, const char *path, const struct hl7_file_message *message)
{
    struct inspection *inspection = context;
    const struct engine_output *output =
        engine_process(inspection->replay->engine, message->bytes, ENGINE_REPLAY, NO_TIME);

    if (output->verdict == VERDICT_NOT_HL7 || output->verdict == VERDICT_FAILED) {
        if (file_may_report(path))
            log_error("%s: line %zu: %s", path, message->line, output->error.text);
        inspection->all_hl7 = false;
    }
    if (inspection->survey) {
        replay_follow(inspection->replay, message->bytes, output);
        return true;
    }
    inspection->line.length = 0;
    (inspection->json ? list_as_json : list_as_text)(&inspection->line, path, message, output);
    buffer_add_char(&inspection->line, '\n');
    return publish_file("-", buffer_text(&inspection->line));
}

enum output_form { WHOLE_REPORT, EVERY_CODE, MAPPING_ALONE };

static bool publish_survey(struct survey *survey, bool as_json, enum output_form form)
{
    struct buffer mapping = {0};
    struct buffer out = {0};

    survey_finish(survey);
    proposal_add(&mapping, survey);
    if (as_json) {
        struct json json = {.out = &out};

        json_open_object(&json, NULL);
        survey_add_json(survey, &json, advice_for);
        json_text(&json, "mapping", buffer_text(&mapping));
        json_close_object(&json);
        buffer_add_char(&out, '\n');
    } else if (form == MAPPING_ALONE) {
        buffer_add(&out, buffer_text(&mapping));
    } else {
        struct report *report = survey_report(survey, form == EVERY_CODE, advice_for);

        report_write(report, REPORT_TEXT, &out);
        report_free(report);
        buffer_printf(&out, "\n%s", buffer_string(&mapping));
    }

    bool written = publish_file("-", buffer_text(&out));
    buffer_free(&mapping);
    buffer_free(&out);
    return written;
}

int command_inspect(int argc, char **argv)
{
    struct inspection inspection = {.all_hl7 = true};
    const char *config = NULL;
    bool all = false;
    bool list = false;
    bool mapping = false;
    const struct option_row options[] = {
        CONFIG_OPTION(&config),
        {"json", 0, NULL, "print JSON, not tables", .flag = &inspection.json},
        {"all", 0, NULL, "list every unmapped code, not only the commonest", .flag = &all},
        {"mapping", 0, NULL, "print only the guessed mapping", .flag = &mapping},
        {"list", 0, NULL, "print a line for each message instead", .flag = &list},
        {0},
    };
    const struct usage usage = {
        "acuity inspect",
        "FILE...",
        "Shows what a feed holds: its message types and codes, what is unmapped or\n"
        "rejected, and how often each score would be complete. Ends with a guessed\n"
        "mapping for you to check and paste. Guesses are never applied.",
        options,
        1,
        ANY_NUMBER,
    };
    struct operands files = options_read(&usage, argc, argv);

    if (mapping && (list || inspection.json))
        usage_error(&usage, "--mapping cannot go with --list or --json");

    struct settings *settings = configuration_load(config);
    struct replay replay = replay_begin(&settings->scoring);
    replay.observe = observe;
    replay.context = &inspection;
    inspection.replay = &replay;
    inspection.survey = list ? NULL : survey_new(&settings->scoring, time(NULL));

    bool done = files_each_message(files, configuration_largest_message(settings),
                                   (struct message_visitor){inspect_message, &inspection});
    if (inspection.survey) {
        done &= publish_survey(inspection.survey, inspection.json,
                               mapping ? MAPPING_ALONE
                               : all   ? EVERY_CODE
                                       : WHOLE_REPORT);
        survey_free(inspection.survey);
    }
    buffer_free(&inspection.line);
    replay_end(&replay);
    settings_free(settings);
    return done && inspection.all_hl7 ? EXIT_SUCCESS : EXIT_FAILURE;
}
