#include "scoring/output/result_json.h"

#include "scoring/alerts/rules.h"
#include "scoring/scores/score.h"

static const char *const detail_names[DETAIL_COUNT] = {
    [DETAIL_RETURN_PROBABILITY] = "return_probability",
    [DETAIL_MODEL] = "model",
    [DETAIL_LACE] = "lace",
    [DETAIL_LAE] = "lae",
    [DETAIL_DRIVERS] = "drivers",
    [DETAIL_ASSUMED] = "assumed",
    [DETAIL_TRIGGERS] = "triggers",
    [DETAIL_RATIO] = "ratio",
    [DETAIL_NOT_TESTED] = "not_tested",
};

static void add_if_any(struct json *json, const char *key, struct text text)
{
    if (text.length)
        json_text(json, key, text);
}

static void add_flags(struct json *json, uint64_t flags)
{
    json_open_array(json, "flags");
    for (enum flag flag = 0; flag < FLAG_COUNT && flags >> flag; flag++) {
        if (flags & FLAG_BIT(flag))
            json_string(json, NULL, flag_wording[flag].name);
    }
    json_close_array(json);
}

static void add_value(struct json *json, const struct input *input)
{
    const struct concept_row *concept = &concepts[input->concept];
    bool is_number = concept->type == VALUE_QUANTITY || concept->type == VALUE_WHOLE;

    json_start_value(json, "value");
    if (!is_number)
        buffer_add_char(json->out, '"');
    concept_add_value(json->out, input->concept, input->value);
    if (!is_number)
        buffer_add_char(json->out, '"');
    if (concept->unit)
        json_string(json, "unit", concept->unit);
}

static void add_input(struct json *json, const struct input *input)
{
    json_open_object(json, concepts[input->concept].name);
    if (input->rejection && !input->missing)
        json_string(json, "value", input_omission(input));
    else if (input->rejection)
        json_string(json, "reason", rejections[input->rejection].name);
    else
        add_value(json, input);
    if (input->points != NO_POINTS)
        json_integer(json, "points", input->points);
    if (input->time != NO_TIME)
        json_time(json, "time", input->time);
    add_if_any(json, "message", input->message);
    if (input->flags)
        add_flags(json, input->flags);
    json_close_object(json);
}

/* Writes the inputs that were used, or those that were rejected, if there are any. */
static void add_inputs(struct json *json, const char *key, const struct finding *finding,
                       bool rejected)
{
    bool any = false;

    for (size_t i = 0; i < finding->input_count; i++) {
        const struct input *input = &finding->inputs[i];

        if (rejected ? !input->rejection || !input->missing : input->missing)
            continue;
        if (!any)
            json_open_object(json, key);
        any = true;
        add_input(json, input);
    }
    if (any)
        json_close_object(json);
}

static void add_list(struct json *json, const struct finding *finding, enum detail_key key)
{
    if (!finding_detail(finding, key))
        return;
    json_open_array(json, detail_names[key]);
    for (size_t i = 0; i < finding->detail_count; i++) {
        if (finding->details[i].key == key)
            json_text(json, NULL, finding->details[i].text);
    }
    json_close_array(json);
}

static void add_details(struct json *json, const struct result *result)
{
    const struct finding *finding = &result->finding;

    json_open_object(json, "details");
    for (size_t i = 0; i < finding->detail_count; i++) {
        const struct detail *detail = &finding->details[i];

        if (detail->key == DETAIL_DRIVERS || detail->key == DETAIL_TRIGGERS)
            continue;
        if (detail->key == DETAIL_SETTING)
            json_number(json, concepts[detail->concept].name, detail->number);
        else if (detail->text.length)
            json_text(json, detail_names[detail->key], detail->text);
        else
            json_number(json, detail_names[detail->key], detail->number);
    }
    add_list(json, finding, DETAIL_DRIVERS);
    add_list(json, finding, DETAIL_TRIGGERS);
    if (result->score != SCORE_OF_SITE)
        add_if_any(json, "note", text_of(built_in_score(result->score)->note));
    json_close_object(json);
}

static void add_figures(struct json *json, const struct finding *finding)
{
    bool complete = finding->status == STATUS_COMPLETE;

    if (finding->has_value)
        json_integer(json, "value", finding->value);
    if (finding->has_value && !complete)
        json_integer(json, "value_max", finding->value_max);
    add_if_any(json, "band", text_of(finding->band.name));
    if (finding_has_risk(finding)) {
        json_number(json, "probability", finding->probability);
    } else if (finding->has_probability) {
        json_open_array(json, "probability_range");
        json_number(json, NULL, finding->probability);
        json_number(json, NULL, finding->probability_max);
        json_close_array(json);
    }
}

void result_add_json(struct json *json, const struct result *result)
{
    const struct finding *finding = &result->finding;

    json_string(json, "id", result->id);
    json_string(json, "score", result->score_name);
    json_text(json, "patient", result->patient);
    add_if_any(json, "authority", result->authority);
    add_if_any(json, "visit", result->visit);
    json_time(json, "time", result->time);
    json_string(json, "status", status_names[finding->status]);
    add_if_any(json, "reason", text_of(reason_wording[finding->reason].name));
    add_figures(json, finding);
    json_open_array(json, "missing");
    for (size_t i = 0; i < finding->input_count; i++) {
        if (finding->inputs[i].missing)
            json_string(json, NULL, concepts[finding->inputs[i].concept].name);
    }
    json_close_array(json);
    add_flags(json, finding->flags);
    add_inputs(json, "inputs", finding, false);
    add_inputs(json, "rejected", finding, true);
    if (finding->detail_count)
        add_details(json, result);
    if (result->chart) {
        char checksum[CHECKSUM_LENGTH + 1];

        json_string(json, "chart", result_checksum(result, checksum));
    }
    add_if_any(json, "replaces", text_of(result->replaces));
    json_text(json, "cause", result->cause);
}

void alert_add_json(struct json *json, const struct result *alert)
{
    json_string(json, "alert", alert_kind_names[alert->alert.kind]);
    json_string(json, "id", alert->id);
    json_time(json, "made", alert->alert.made);
    json_string(json, "score", alert->score_name);
    if (alert->alert.result_id[0]) {
        json_string(json, "result", alert->alert.result_id);
        json_time(json, "time", alert->time);
    }
    if (alert->finding.has_value)
        json_integer(json, "value", alert->finding.value);
    json_text(json, "text", alert->alert.line);
}
