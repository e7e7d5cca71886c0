/* survey_json.c - a survey for a program to read. docs/connecting.md lists the keys. */
#include "analysis/survey/survey.h"

static void add_counts(struct json *json, const char *key, const struct tally *tally)
{
    json_open_object(json, key);
    for (size_t i = 0; i < tally->count; i++) {
        json_key(json, tally->items[i]->key);
        json_count(json, NULL, tally->items[i]->count);
    }
    json_close_object(json);
}

static void add_samples(struct json *json, const struct tally *samples)
{
    for (enum sample_part part = SAMPLE_VALUE; part <= SAMPLE_UNIT; part++) {
        json_open_array(json, part == SAMPLE_VALUE ? "values" : "units");
        for (size_t i = 0; i < samples->count; i++) {
            if (!sample_part_repeats(samples, i, part))
                json_text(json, NULL, sample_part(samples->items[i]->key, part));
        }
        json_close_array(json);
    }
}

static void add_outcomes(struct json *json, const struct surveyed_code *code)
{
    json_count(json, "usable", code->outcomes[NOT_REJECTED]);
    json_open_object(json, "rejected");
    for (size_t why = NOT_REJECTED + 1; why < REJECTION_COUNT; why++) {
        if (!code->outcomes[why])
            continue;
        json_open_object(json, rejections[why].name);
        json_count(json, "count", code->outcomes[why]);
        add_samples(json, &code->rejected_samples[why]);
        json_close_object(json);
    }
    json_close_object(json);
}

static void add_codes(struct json *json, const char *key, const struct tally *codes, bool orders)
{
    json_open_array(json, key);
    for (size_t i = 0; i < codes->count; i++) {
        const struct surveyed_code *code = surveyed_code_at(codes, i);
        bool mapped = code->match.measure && (!orders || code->match.site);

        json_open_object(json, NULL);
        json_text(json, "code", code->match.code);
        json_text(json, "system", code->match.system);
        json_text(json, "name", code->name);
        json_count(json, "count", code->count);
        if (mapped)
            json_string(json, "concept", code->match.measure->name);
        else
            json_null(json, "concept");
        if (code->match.look_alike)
            json_string(json, "look_alike", code->match.look_alike);
        if (!orders)
            add_samples(json, &code->samples);
        if (!orders && mapped)
            add_outcomes(json, code);
        json_close_object(json);
    }
    json_close_array(json);
}

static void add_scores(struct json *json, const struct survey *survey)
{
    json_open_object(json, "scores");
    for (size_t i = 0; i < survey->scores.count; i++) {
        const struct surveyed_score *score = survey->scores.items[i]->detail;
        double complete = (double)score->statuses[STATUS_COMPLETE];

        json_key(json, survey->scores.items[i]->key);
        json_open_object(json, NULL);
        for (size_t status = 0; status < STATUS_WITHDRAWN; status++)
            json_integer(json, status_names[status], score->statuses[status]);
        json_number(json, "share_complete",
                    complete / (complete + (double)score->statuses[STATUS_INCOMPLETE]));
        json_open_object(json, "missing");
        for (size_t concept = 0; concept < CONCEPT_COUNT; concept ++) {
            if (score->missing[concept] > 0)
                json_integer(json, concepts[concept].name, score->missing[concept]);
        }
        json_close_object(json);
        json_close_object(json);
    }
    json_close_object(json);
}

static void add_problems(struct json *json, const struct survey *survey)
{
    json_open_object(json, "problems");
    add_counts(json, "refused", &survey->refusals);
    add_counts(json, "unreadable_fields", &survey->rejected_fields);
    json_count(json, "other_processing_id", survey->other_processing_id);
    json_count(json, "undecodable", survey->undecodable);
    json_count(json, "patients_left_out", survey->subjects_left_out);
    json_count(json, "birth_date_conflicts", survey->birth_date_conflicts);
    json_count(json, "future_readings", survey->future_readings);
    json_count(json, "without_visit", survey->without_visit);
    json_count(json, "unlisted_observations", survey->codes.overflow);
    json_close_object(json);
}

static void add_status(struct json *json, const struct feed_problems *problems, adviser advise)
{
    json_open_array(json, "status");
    for (size_t i = 0; i < problems->count; i++) {
        json_open_object(json, NULL);
        json_string(json, "name", problems->items[i].name);
        json_string(json, "text", problems->items[i].words);
        json_string(json, "advice", advise(problems->items[i].name));
        json_close_object(json);
    }
    json_close_array(json);
}

static void add_senders(struct json *json, const struct sender_survey *survey)
{
    static const char *const devices[] = {"no", "marked", "unmarked", "spot_checks"};
    static const char *const authorities[] = {"sound", "missing", "not_in_adt"};

    json_open_array(json, "senders");
    for (size_t i = 0; i < survey->senders.count; i++) {
        const struct surveyed_sender *sender = survey->senders.items[i]->detail;
        struct sender_findings findings = sender_findings(survey, sender);

        json_open_object(json, NULL);
        json_text(json, "application", sender->application);
        json_text(json, "facility", sender->facility);
        json_count(json, "messages", sender->messages);
        json_string(json, "device", devices[findings.device]);
        json_string(json, "authority", authorities[findings.authority]);
        json_integer(json, "clock_offset_seconds", findings.clock_offset);
        json_close_object(json);
    }
    json_close_array(json);
}

void survey_add_json(const struct survey *survey, struct json *json, adviser advise)
{
    json_count(json, "messages", survey->messages);
    if (survey->last_time != NO_TIME) {
        json_time(json, "first_sent", survey->first_time);
        json_time(json, "last_sent", survey->last_time);
    }
    add_counts(json, "types", &survey->types);
    json_open_object(json, "outcomes");
    for (size_t i = 0; i < VERDICT_COUNT; i++) {
        if (survey->verdicts[i])
            json_count(json, verdict_names[i], survey->verdicts[i]);
    }
    json_close_object(json);
    add_problems(json, survey);
    add_status(json, &survey->status, advise);
    add_senders(json, &survey->senders);
    json_open_object(json, "fields");
    for (size_t i = 0; i < survey->fields.count; i++) {
        if (field_is_category(survey->fields.items[i])) {
            json_key(json, survey->fields.items[i]->key);
            add_counts(json, NULL, survey->fields.items[i]->detail);
        }
    }
    json_close_object(json);
    add_codes(json, "codes", &survey->codes, false);
    add_codes(json, "orders", &survey->orders, true);
    add_scores(json, survey);
}
