/* survey.h - what a feed holds, gathered message by message for `acuity inspect`. */
#pragma once

#include "analysis/report/report.h"
#include "analysis/survey/senders.h"
#include "scoring/feed_check/feed_check.h"
#include "scoring/mapping/rules.h"

enum { MOST_CODES = 20000, MOST_SAMPLES = 40 };

/* An OBX-3, or an order's OBR-4. A sample is OBX-5, a bar, and OBX-6, with the usual delimiters. */
struct surveyed_code {
    struct code_match match;
    struct text name;
    uint64_t count;
    uint64_t outcomes[REJECTION_COUNT]; /* NOT_REJECTED counts the usable ones */
    /* Of all its values, where the samples are only the first. A cool number would be a temperature
     * under 34 C, in either scale. */
    uint64_t numbers, zeros, bare_numbers_over_one, cool_numbers;
    struct tally samples, rejected_samples[REJECTION_COUNT];
};

/* Results that still stand at the end of the feed. */
struct surveyed_score {
    int64_t statuses[STATUS_COUNT];
    int64_t missing[CONCEPT_COUNT];
};

struct survey {
    const struct scoring_config *config;
    struct tally_pool pool;
    struct buffer key;
    uint64_t messages, verdicts[VERDICT_COUNT];
    uint64_t undecodable, other_processing_id, birth_date_conflicts, subjects_left_out;
    uint64_t future_readings, without_visit;
    int64_t first_time, last_time;
    struct tally types;    /* the detail is not NULL if acuityd uses the type */
    struct tally refusals; /* by cause */
    struct tally codes;    /* the detail is a struct surveyed_code */
    struct tally orders;   /* the same */
    struct tally fields;   /* such as "PV1-14"; the detail is a tally of its values */
    struct tally rejected_fields;
    struct tally scores; /* by name; the detail is a struct surveyed_score */
    struct sender_survey senders;
    struct feed_check *check;
    int64_t now;
    struct feed_problems status; /* what the daemon's would show; set by survey_finish() */
};

/* `now` is by the wall clock, which no message should be ahead of. */
struct survey *survey_new(const struct scoring_config *config, int64_t now);
void survey_free(struct survey *survey);
/* Takes the output for a message, or for a slice of a job. */
void survey_add(struct survey *survey, const struct engine_output *output);

/* Sorts every tally. Call it after the last message. */
void survey_finish(struct survey *survey);

static inline const struct surveyed_code *surveyed_code_at(const struct tally *codes, size_t i)
{
    return codes->items[i]->detail;
}

enum sample_part { SAMPLE_VALUE, SAMPLE_UNIT };
struct text sample_part(struct text sample, enum sample_part part);
/* Whether an earlier sample has the same value, or the same unit. */
bool sample_part_repeats(const struct tally *samples, size_t index, enum sample_part part);

/* False for a Z field whose values seldom repeat, since it may hold names or numbers. */
bool field_is_category(const struct tally_row *field);

/* Says what to do about one of the status's problems. */
typedef const char *(*adviser)(const char *problem);

/* Ends with a heading for the guessed mapping, which the caller then prints as it is. */
struct report *survey_report(const struct survey *survey, bool all_codes, adviser advise);
void survey_add_json(const struct survey *survey, struct json *json, adviser advise);

/* MSH-9's first two components. In version 2.1 the second is empty. */
void survey_message_type(const struct hl7_message *message, struct text *type,
                         struct text *trigger);

extern const char *const verdict_names[VERDICT_COUNT];
