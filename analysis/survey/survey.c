#include "analysis/survey/survey.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "parsers/decimal.h"
#include "parsers/hl7/charset.h"
#include "scoring/scores/score.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_KINDS = 500, LONGEST_SAMPLE = 80, MOST_SITE_SEGMENT_FIELDS = 30 };

const char *const verdict_names[VERDICT_COUNT] = {
    [VERDICT_APPLIED] = "applied",
    [VERDICT_UNUSED] = "unused",
    [VERDICT_OWN_RESULT] = "own_result",
    [VERDICT_RESENT] = "resent",
    [VERDICT_ACK] = "ack",
    [VERDICT_NOT_HL7] = "not_hl7",
    [VERDICT_NO_PATIENT] = "no_patient",
    [VERDICT_NO_TIME] = "no_time",
    [VERDICT_WRONG_PROCESSING_ID] = "wrong_processing_id",
    [VERDICT_OVER_LIMIT] = "over_limit",
    [VERDICT_FAILED] = "failed",
};

/* The fields that a site's configuration depends on, beside those of its Z segments. */
static const struct watched_field {
    const char *name;
    size_t field, components;
} watched_fields[] = {
    {"MSH-3", 3, 1},   {"MSH-4", 4, 1},   {"MSH-11", 11, 1}, {"MSH-12", 12, 1},
    {"MSH-18", 18, 1}, {"PV1-2", 2, 1},   {"PV1-3.1", 3, 1}, {"PV1-14", 14, 2},
    {"PV1-36", 36, 1}, {"PV2-38", 38, 2}, {"OBX-11", 11, 1},
};

static struct surveyed_score *score_named(struct survey *survey, struct text name)
{
    struct tally_row *row = tally_add(&survey->pool, &survey->scores, name, SIZE_MAX);

    if (!row->detail)
        row->detail = arena_zeroed(&survey->pool.arena, 1, sizeof(struct surveyed_score));
    return row->detail;
}

struct survey *survey_new(const struct scoring_config *config, int64_t now)
{
    struct survey *survey = xcalloc(1, sizeof *survey);

    survey->config = config;
    survey->first_time = END_OF_TIME;
    survey->last_time = NO_TIME;
    survey->check = feed_check_new(FEED_SAMPLE);
    survey->now = now;
    for (size_t i = 0; i < config->score_count; i++)
        score_named(survey, text_of(config->scores[i]->name));
    return survey;
}

void survey_free(struct survey *survey)
{
    arena_free(&survey->pool.arena);
    buffer_free(&survey->key);
    sender_survey_free(&survey->senders);
    feed_check_free(survey->check);
    free(survey);
}

/* Counts the key that has been built up, and empties it. */
static struct tally_row *count_key(struct survey *survey, struct tally *tally, size_t limit)
{
    struct tally_row *row = tally_add(&survey->pool, tally, buffer_text(&survey->key), limit);

    survey->key.length = 0;
    return row;
}

static void add_to_key(struct survey *survey, const struct hl7_message *message, struct text field)
{
    struct text normal = hl7_normalise(message, text_head(field, 2 * (size_t)LONGEST_SAMPLE));

    buffer_add(&survey->key, utf8_head(normal, LONGEST_SAMPLE));
    if (normal.length > LONGEST_SAMPLE)
        buffer_add_string(&survey->key, "...");
}

void survey_message_type(const struct hl7_message *message, struct text *type, struct text *trigger)
{
    struct text field = hl7_field(message->segment_count ? message->segments : NULL, 9);

    *type = hl7_decode(message, hl7_component(message, field, 1));
    *trigger = hl7_decode(message, hl7_component(message, field, 2));
}

static void count_type(struct survey *survey, const struct facts *facts)
{
    struct text type;
    struct text trigger;

    survey_message_type(&facts->message, &type, &trigger);
    buffer_add(&survey->key, utf8_head(type, LONGEST_SAMPLE));
    if (trigger.length)
        buffer_add_char(&survey->key, '^');
    buffer_add(&survey->key, utf8_head(trigger, LONGEST_SAMPLE));

    struct tally_row *row = count_key(survey, &survey->types, MOST_KINDS);
    if (row && facts->event != EVENT_UNUSED && facts->event != EVENT_OWN_RESULT)
        row->detail = survey;
}

/* The tally for the field that the key names, or NULL if there are too many. */
static struct tally *field_values(struct survey *survey)
{
    struct tally_row *row = count_key(survey, &survey->fields, MOST_KINDS);

    if (row && !row->detail)
        row->detail = arena_zeroed(&survey->pool.arena, 1, sizeof(struct tally));
    return row ? row->detail : NULL;
}

/* Counts the first components of a value under the field that the key names. */
static void count_field(struct survey *survey, const struct hl7_message *message, struct text field,
                        size_t components)
{
    struct text parts[2] = {NO_TEXT, NO_TEXT};
    struct tally *values = field_values(survey);

    if (!values)
        return;
    hl7_components(message, field, parts, components);
    add_to_key(survey, message,
               text_head(field, parts[0].length + (parts[1].length ? parts[1].length + 1 : 0)));
    count_key(survey, values, MOST_SAMPLES);
}

/* Only their kinds, never the numbers. */
static void count_identifiers(struct survey *survey, const struct hl7_message *message,
                              struct text field)
{
    while (field.length) {
        struct text parts[5];

        field = hl7_components(message, field, parts, COUNT_OF(parts));
        buffer_add_string(&survey->key, "PID-3");

        struct tally *values = field_values(survey);
        if (!values)
            return;
        buffer_add_string(&survey->key, "^^^");
        add_to_key(survey, message, parts[3]);
        buffer_add_char(&survey->key, '^');
        add_to_key(survey, message, parts[4]);
        count_key(survey, values, MOST_SAMPLES);
    }
}

static void count_fields(struct survey *survey, const struct hl7_message *message,
                         const struct hl7_segment *segment)
{
    struct text name = hl7_field(segment, 0);

    for (size_t i = 0; i < COUNT_OF(watched_fields); i++) {
        const struct watched_field *watched = &watched_fields[i];

        if (hl7_segment_is(segment, watched->name) && hl7_field(segment, watched->field).length) {
            buffer_add_string(&survey->key, watched->name);
            count_field(survey, message, hl7_field(segment, watched->field), watched->components);
        }
    }
    if (hl7_segment_is(segment, "PID"))
        count_identifiers(survey, message, hl7_field(segment, 3));
    for (size_t i = 1; name.length == 3 && name.at[0] == 'Z' && i <= MOST_SITE_SEGMENT_FIELDS;
         i++) {
        if (hl7_field(segment, i).length) {
            buffer_printf(&survey->key, "%.3s-%zu", name.at, i);
            count_field(survey, message, hl7_field(segment, i), 2);
        }
    }
}

static struct text keep(struct survey *survey, struct text text)
{
    return arena_copy(&survey->pool.arena, utf8_head(text, LONGEST_IDENTIFIER));
}

static struct surveyed_code *count_code(struct survey *survey, struct tally *codes,
                                        const struct hl7_message *message, struct text field)
{
    struct code_match match = mapping_match(survey->config->mapping, message, field);

    buffer_add(&survey->key, text_head(match.code, LONGEST_IDENTIFIER));
    buffer_add_char(&survey->key, '\0');
    buffer_add(&survey->key, text_head(match.system, LONGEST_IDENTIFIER));

    struct tally_row *row = count_key(survey, codes, MOST_CODES);
    if (!row)
        return NULL;
    if (!row->detail) {
        struct surveyed_code *code = row->detail =
            arena_zeroed(&survey->pool.arena, 1, sizeof *code);
        struct text name = hl7_component(message, field, 2);

        code->match = match;
        code->match.code = keep(survey, match.code);
        code->match.system = keep(survey, match.system);
        code->name =
            keep(survey, hl7_text(message, name.length ? name : hl7_component(message, field, 5)));
    }
    ((struct surveyed_code *)row->detail)->count++;
    return row->detail;
}

static void count_sample(struct survey *survey, struct tally *samples,
                         const struct hl7_message *message, const struct hl7_segment *obx)
{
    add_to_key(survey, message, hl7_field(obx, 5));
    buffer_add_char(&survey->key, '|');
    add_to_key(survey, message, hl7_field(obx, 6));
    count_key(survey, samples, MOST_SAMPLES);
}

static void count_number(struct surveyed_code *code, const struct hl7_message *message,
                         struct text value)
{
    struct decimal number;

    /* A structured number starts with an empty comparator. */
    value = text_trim(text_skip(value, value.at[0] == message->delimiters.component));
    if (!decimal_take(&value, &number))
        return;

    double size = (double)number.millionths / (double)MILLIONTHS;
    code->numbers++;
    code->zeros += size == 0;
    code->bare_numbers_over_one += size > 1 && !text_trim(value).length;
    code->cool_numbers += size != 0 && (size < 34 || (size > 50 && size < 93.2));
}

/* `codes` has the code of each OBX, by its place in the message. */
static void count_observation(struct survey *survey, const struct hl7_message *message,
                              const struct observation *observation, struct surveyed_code **codes)
{
    struct surveyed_code *code = codes[observation->segment - message->segments];
    enum rejection rejection = observation->values[0].rejection;

    survey->future_readings += (observation->flags & READING_FUTURE) != 0;
    if (observation->action == OBSERVATION_DELETE || observation->action == OBSERVATION_CLEAR)
        return;
    if (observation->flags & READING_FROM_FIELD) {
        if (rejection && rejection != REJECTED_UNOBTAINABLE)
            tally_add(&survey->pool, &survey->rejected_fields,
                      text_of(concepts[observation->values[0].concept].name), MOST_KINDS);
    } else if (code) {
        code->outcomes[rejection]++;
        if (rejection)
            count_sample(survey, &code->rejected_samples[rejection], message, observation->segment);
    }
}

static void count_content(struct survey *survey, const struct facts *facts)
{
    const struct hl7_message *message = &facts->message;
    struct surveyed_code **codes = xcalloc(message->segment_count, sizeof(struct surveyed_code *));
    bool undecodable = false;

    for (size_t i = 0; i < message->segment_count; i++) {
        const struct hl7_segment *segment = &message->segments[i];

        count_fields(survey, message, segment);
        undecodable |= !message->plain &&
                       memmem(segment->line.at, segment->line.length, REPLACEMENT_CHARACTER, 3);
        if (facts->event == EVENT_ORDER && hl7_segment_is(segment, "OBR"))
            count_code(survey, &survey->orders, message, hl7_field(segment, 4));
        if (hl7_segment_is(segment, "OBX"))
            codes[i] = count_code(survey, &survey->codes, message, hl7_field(segment, 3));
        if (codes[i] && hl7_field(segment, 5).length && !hl7_is_null(hl7_field(segment, 5))) {
            count_sample(survey, &codes[i]->samples, message, segment);
            count_number(codes[i], message, hl7_field(segment, 5));
        }
    }
    for (size_t i = 0; i < facts->subjects.count; i++) {
        const struct subject *subject = &facts->subjects.items[i];

        for (size_t j = 0; j < subject->observations.count; j++)
            count_observation(survey, message, &subject->observations.items[j], codes);
        survey->without_visit += subject->observations.count && !subject->visit.number.length &&
                                 !subject->visit.account.length;
    }
    survey->undecodable += undecodable;
    free(codes);
}

static void count_finding(struct surveyed_score *score, const struct finding *finding, int change)
{
    score->statuses[finding->status] += change;
    for (size_t i = 0; finding->status == STATUS_INCOMPLETE && i < finding->input_count; i++)
        score->missing[finding->inputs[i].concept] += finding->inputs[i].missing ? change : 0;
}

static void count_results(struct survey *survey, const struct engine_output *output)
{
    for (size_t i = 0; i < output->results.count; i++) {
        const struct issued_result *issued = output->results.items[i];
        struct surveyed_score *score = score_named(survey, result_score_name(&issued->result));

        count_finding(score, &issued->result.finding, 1);
        if (issued->replaced)
            count_finding(score, issued->replaced, -1);
    }
    for (size_t i = 0; i < output->mentions.count; i++)
        survey->birth_date_conflicts += output->mentions.items[i].birth_date_conflict;
}

void survey_add(struct survey *survey, const struct engine_output *output)
{
    const struct facts *facts = &output->facts;

    feed_check_see(survey->check, survey->config, output, survey->now);
    count_results(survey, output);
    if (output->is_job)
        return;
    survey->messages++;
    survey->verdicts[output->verdict]++;
    if (facts->message.segment_count)
        count_type(survey, facts);
    if (verdict_is_refusal(output->verdict))
        tally_add(&survey->pool, &survey->refusals, text_of(output->error.text), MOST_KINDS);
    if (output->verdict != VERDICT_APPLIED)
        return;
    survey->other_processing_id +=
        !text_is_any_case(facts->processing_id.length ? facts->processing_id : TEXT("P"),
                          survey->config->processing_id);
    survey->subjects_left_out += facts->subjects_left_out;
    survey->first_time = LESSER(survey->first_time, facts->sent);
    survey->last_time = GREATER(survey->last_time, facts->sent);
    count_content(survey, facts);
    sender_survey_add(&survey->senders, facts);
}

/* A sample is older than any fast clock in it, so only ADT's clock can show one up. */
static void add_fast_clocks(struct survey *survey)
{
    for (size_t i = 0; i < survey->senders.senders.count; i++) {
        const struct surveyed_sender *sender = survey->senders.senders.items[i]->detail;
        int64_t ahead = sender_findings(&survey->senders, sender).clock_offset;

        if (ahead > 0)
            feed_problems_add(&survey->status, &survey->pool.arena, "ClockAhead",
                              "MSH-7 from %s%s%s is about %" PRId64
                              " min ahead of the ADT messages around it.",
                              sender->application.at, sender->facility.length ? " at " : "",
                              sender->facility.at, ahead / MINUTE);
    }
}

void survey_finish(struct survey *survey)
{
    survey->status = feed_check_problems(survey->check, survey->now, &survey->pool.arena);
    tally_sort(&survey->senders.senders);
    add_fast_clocks(survey);
    tally_sort(&survey->types);
    tally_sort(&survey->refusals);
    tally_sort(&survey->codes);
    tally_sort(&survey->orders);
    for (size_t i = 0; i < survey->fields.count; i++)
        tally_sort(survey->fields.items[i]->detail);
    for (size_t i = 0; i < survey->codes.count; i++) {
        struct surveyed_code *code = survey->codes.items[i]->detail;

        tally_sort(&code->samples);
        for (size_t j = 0; j < REJECTION_COUNT; j++)
            tally_sort(&code->rejected_samples[j]);
    }
}
