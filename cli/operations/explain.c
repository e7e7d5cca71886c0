/* explain.c - acuity explain: why this patient has this score. */
#include "cli/commands.h"
#include "cli/operations/result_index.h"
#include "parsers/hl7/hl7_time.h"
#include "scoring/alerts/rules.h"
#include "scoring/output/result_json.h"
#include "scoring/output/result_words.h"
#include "scoring/scores/score.h"

#include <inttypes.h>
#include <stdlib.h>

struct explanation {
    struct stored_view view;
    bool json;
    int64_t at; /* or NO_TIME */
    struct result_index index;
    size_t next; /* in the index */
};

static void add_json(struct explanation *explanation, const struct viewed_result *viewed,
                     const struct indexed_result *indexed)
{
    struct json json = {.out = &explanation->view.out};

    json_open_object(&json, NULL);
    result_add_json(&json, viewed->stored->result);
    if (indexed->successor)
        json_string(&json, "replaced_by", indexed->successor->id);
    if (explanation->at != NO_TIME)
        json_bool(&json, "stood", indexed->stood);
    view_add_origin(&explanation->view, &json, viewed);
    json_close_object(&json);
    buffer_add_char(json.out, '\n');
}

static void add_time(struct stored_view *view, int64_t time)
{
    calendar_add_local(&view->out, time, timezone_offset(view->settings->scoring.zone, time));
}

static void add_labelled(struct buffer *out, const char *label, struct text value)
{
    buffer_add_string(out, label);
    buffer_add_printable(out, value);
}

/* Pads the line that began at `start` to the column, leaving at least one space. */
static void pad_to(struct buffer *out, size_t start, size_t column)
{
    do
        buffer_add_char(out, ' ');
    while (out->length - start < column);
}

/* Words for the values 0 and 1. */
static const char *const answers[CONCEPT_COUNT][2] = {
    [CONCEPT_ON_OXYGEN] = {"air", "oxygen"},   [CONCEPT_PREGNANT] = {"no", "yes"},
    [CONCEPT_END_OF_LIFE] = {"no", "yes"},     [CONCEPT_DIABETES_MEDICATION] = {"no", "yes"},
    [CONCEPT_PRIOR_ADMISSION] = {"no", "yes"}, [CONCEPT_ACUTE_ADMISSION] = {"no", "yes"},
};

static void add_input_value(struct buffer *out, const struct input *input)
{
    const char *unit = concepts[input->concept].unit;

    if (input->missing) {
        buffer_add_string(out, "missing");
        if (input->rejection)
            buffer_printf(out, " (%s)", rejections[input->rejection].label);
        return;
    }
    if (input->rejection) {
        buffer_add_string(out, input_omission(input));
        return;
    }
    if (concepts[input->concept].is_yes_no && !*answers[input->concept])
        buffer_add_string(out, input->value ? "yes" : "no");
    else if (*answers[input->concept])
        buffer_add_string(out, answers[input->concept][input->value != 0]);
    else
        concept_add_value(out, input->concept, input->value);
    if (unit)
        buffer_printf(out, " %s", unit);
}

static void add_input(struct stored_view *view, const struct input *input)
{
    enum { VALUE_COLUMN = 36, POINTS_COLUMN = 48, SOURCE_COLUMN = 59 };
    struct buffer *out = &view->out;
    size_t start = out->length;

    buffer_printf(out, "    %s", concepts[input->concept].label);
    pad_to(out, start, VALUE_COLUMN);
    add_input_value(out, input);
    if (input->points != NO_POINTS && !input->missing) {
        pad_to(out, start, POINTS_COLUMN);
        buffer_printf(out, "%2d point%s", input->points, input->points == 1 ? "" : "s");
    }
    if (input->time != NO_TIME) {
        pad_to(out, start, SOURCE_COLUMN);
        add_time(view, input->time);
    }
    if (input->message.length) {
        pad_to(out, start, SOURCE_COLUMN);
        add_labelled(out, "from message ", input->message);
    }
    for (size_t flag = 0; flag < FLAG_COUNT; flag++) {
        if (input->flags & FLAG_BIT(flag))
            buffer_printf(out, " [%s]", flag_wording[flag].name);
    }
    buffer_add_char(out, '\n');
}

static void add_words(struct buffer *out, const char *before, const struct result *result,
                      void (*word)(struct buffer *out, const struct result *result))
{
    struct buffer words = {0};

    word(&words, result);
    if (words.length) {
        add_labelled(out, before, buffer_text(&words));
        buffer_add_char(out, '\n');
    }
    buffer_free(&words);
}

static void add_historical_reasons(struct buffer *out, const struct result *result)
{
    for (size_t reason = 0; reason < HISTORICAL_REASON_COUNT; reason++) {
        if (result->historical & HISTORICAL_BIT(reason))
            buffer_printf(out, "  History, because %s.\n", historical_wording[reason].label);
    }
}

static void add_origin(struct stored_view *view, const struct viewed_result *viewed)
{
    struct buffer *out = &view->out;
    const struct result *result = viewed->stored->result;
    struct text ward = store_reader_ward(view->reader, viewed->stored->number);

    buffer_printf(out, "  Result %s", result->id);
    if (*result->replaces)
        buffer_printf(out, ", replacing %s", result->replaces);
    add_labelled(out, ", for patient ", result->patient);
    if (result->visit.length)
        add_labelled(out, ", visit ", result->visit);
    if (ward.length)
        add_labelled(out, ", on ward ", ward);
    if (result->cause.length &&
        !(viewed->entry->flags & ENTRY_JOB && text_is(result->cause, "rebuild")))
        add_labelled(out, "\n  Caused by message ", result->cause);
    else
        buffer_add_string(out, "\n  Caused by a rebuild");
    buffer_add_string(out, viewed->entry->flags & ENTRY_JOB        ? ", scored "
                           : viewed->entry->flags & ENTRY_IMPORTED ? ", imported "
                                                                   : ", received ");
    add_time(view, viewed->entry->received);
    add_labelled(out, " (acuityd ", viewed->entry->version);
    buffer_printf(out, ", configuration %016" PRIx64 ")\n", viewed->entry->config_digest);
}

static void add_delivery(void *context, const struct stored_delivery *delivery,
                         struct text destination)
{
    struct stored_view *view = context;
    struct buffer *out = &view->out;

    add_labelled(out, "  To ", destination);
    buffer_printf(out, ": %s", delivery_state_names[delivery->state]);
    if (delivery->state == DELIVERY_DELIVERED && delivery->changed != NO_TIME) {
        buffer_add_string(out, ", acknowledged ");
        add_time(view, delivery->changed);
    }
    if (delivery->reason.length)
        add_labelled(out, delivery->state == DELIVERY_PARKED ? ": " : "; once parked for ",
                     delivery->reason);
    buffer_add_char(out, '\n');
}

static void add_deliveries(struct stored_view *view, const struct stored_result *stored)
{
    size_t length = view->out.length;

    store_reader_each_delivery(view->reader, stored->number, add_delivery, view);
    if (view->out.length == length)
        buffer_add_string(&view->out, "  Not sent to any destination\n");
}

static const char *mark_of(const struct explanation *explanation,
                           const struct indexed_result *indexed)
{
    if (explanation->at == NO_TIME)
        return "";
    if (indexed->stood)
        return "[stood then] ";
    return indexed->made > explanation->at ? "[made later] " : "";
}

static void add_text(struct explanation *explanation, const struct viewed_result *viewed,
                     const struct indexed_result *indexed)
{
    struct stored_view *view = &explanation->view;
    struct buffer *out = &view->out;
    const struct result *result = viewed->stored->result;

    buffer_printf(out, "\n%s%s%s at ", mark_of(explanation, indexed),
                  indexed->successor ? "[replaced] " : "", score_title(result));
    add_time(view, result->time);
    add_words(out, ": ", result, result_add_summary);
    for (size_t i = 0; i < result->finding.input_count; i++)
        add_input(view, &result->finding.inputs[i]);
    add_words(out, "  ", result, result_add_stored_notes);
    add_historical_reasons(out, result);
    add_origin(view, viewed);
    if (indexed->successor)
        buffer_printf(out, "  Replaced by %s\n", indexed->successor->id);
    add_deliveries(view, viewed->stored);
}

/* An alert is shown with the result that it carries, or else with the one before it. */
static bool is_alert_chosen(const struct explanation *explanation, const struct alert *alert)
{
    const struct indexed_result *results = explanation->index.items;

    for (size_t i = explanation->next; i-- > 0;) {
        if (!alert->result_id[0] || strcmp(results[i].id, alert->result_id) == 0)
            return results[i].is_chosen;
    }
    return true;
}

static void add_alert(struct explanation *explanation, const struct viewed_result *viewed)
{
    struct stored_view *view = &explanation->view;
    const struct result *alert = viewed->stored->result;
    struct json json = {.out = &view->out};

    if (explanation->json) {
        json_open_object(&json, NULL);
        alert_add_json(&json, alert);
        view_add_origin(view, &json, viewed);
        json_close_object(&json);
        buffer_add_char(json.out, '\n');
        return;
    }
    buffer_printf(&view->out, "\nAlert (%s) at ", alert_kind_names[alert->alert.kind]);
    add_time(view, alert->alert.made);
    add_labelled(&view->out, "\n  ", alert->alert.line);
    buffer_printf(&view->out, "\n  Alert %s%s%s\n", alert->id,
                  alert->alert.result_id[0] ? ", for result " : "", alert->alert.result_id);
    add_deliveries(view, viewed->stored);
}

static void explain(void *context, const struct viewed_result *viewed)
{
    struct explanation *explanation = context;

    if (viewed->stored->result->alert.kind) {
        if (is_alert_chosen(explanation, &viewed->stored->result->alert))
            add_alert(explanation, viewed);
        return;
    }
    assert(explanation->next < explanation->index.count); /* both walks see one snapshot */

    const struct indexed_result *indexed = &explanation->index.items[explanation->next++];
    if (indexed->is_chosen)
        (explanation->json ? add_json : add_text)(explanation, viewed, indexed);
}

static void add_number(struct buffer *out, const char *before, struct patient_number id)
{
    add_labelled(out, before, id.number);
    if (id.authority.length)
        add_labelled(out, " of ", id.authority);
}

static void add_heading(struct explanation *explanation)
{
    const struct patient_match *patient = explanation->view.patient;
    struct buffer *out = &explanation->view.out;
    size_t count = explanation->index.count;
    size_t chosen = result_index_chosen(&explanation->index);

    add_number(out, "Patient ", patient->id);
    for (size_t i = 0; i < patient->number_count; i++) {
        if (!text_equal(patient->numbers[i].number, patient->id.number))
            add_number(out, ", also ", patient->numbers[i]);
    }
    buffer_printf(out, ": %zu result%s", count, count == 1 ? "" : "s");
    if (explanation->at != NO_TIME) {
        buffer_printf(out, "; %zu for ", chosen);
        add_time(&explanation->view, explanation->at);
    } else if (chosen < count) {
        buffer_printf(out, "; the last %zu", chosen);
    }
    buffer_add_string(out, count > 1 ? ", in the order made\n" : "\n");
}

/* A time stands for the whole of its minute, or of its day, and so for the end of that. */
static int64_t end_of(const struct hl7_time *time, const struct timezone_rules *zone)
{
    struct civil_time end = time->civil;

    end.hour = time->precision < TO_HOUR ? 23 : end.hour;
    end.minute = time->precision < TO_MINUTE ? 59 : end.minute;
    end.second = time->precision < TO_SECOND ? 59 : end.second;
    return time->has_offset ? calendar_join(end) - time->offset
                            : timezone_resolve(zone, end, END_OF_TIME);
}

int command_explain(int argc, char **argv)
{
    struct explanation explanation = {.at = NO_TIME};
    const char *config = NULL;
    const char *authority = NULL;
    const char *at = NULL;
    struct hl7_time time = {0};
    int64_t last = 0;
    const struct option_row options[] = {
        STORE_CONFIG_OPTION(&config),
        AUTHORITY_OPTION(&authority),
        {"at", 0, "TIME", "only the scores at that time, such as '2026-03-10 14:30'",
         .string = &at},
        {"last", 0, "N", "only the N most recent results", .integer = &last},
        {"json", 0, NULL, "print JSON Lines, a result or an alert to a line",
         .flag = &explanation.json},
        {0},
    };
    const struct usage usage = {
        "acuity explain",
        "PATIENT",
        "Shows a patient's stored results: each input with its points and the message that\n"
        "carried it, and where the result was sent; and their alerts. PATIENT is any\n"
        "number that the patient has had.",
        options,
        1,
        1};
    struct operands operands = options_read(&usage, argc, argv);

    if (at && (!hl7_time_parse(text_of(at), &time) || time.precision < TO_DAY))
        usage_error(&usage, "--at takes a date and time, such as '2026-03-10 14:30', not '%s'", at);
    explanation.view = view_open(config, operands.items[0], authority);
    explanation.index = result_index_read(&explanation.view);
    if (at) {
        explanation.at = end_of(&time, explanation.view.settings->scoring.zone);
        result_index_choose_at(&explanation.index, explanation.at);
    }
    if (last)
        result_index_choose_last(&explanation.index, (size_t)last);
    if (!explanation.view.failed && !explanation.json)
        add_heading(&explanation);
    view_each_result_and_alert(&explanation.view, explain, &explanation);
    free(explanation.index.items);
    return view_close(&explanation.view);
}
