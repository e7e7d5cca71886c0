/* explain.c - acuity explain: why this patient has this score. */
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/stored.h"
#include "scoring/output/result_json.h"
#include "scoring/output/result_words.h"
#include "scoring/scores/score.h"

#include <inttypes.h>
#include <stdlib.h>

struct replacement {
    char old[RESULT_ID_LENGTH + 1], new[RESULT_ID_LENGTH + 1];
};

struct explanation {
    struct stored_view view;
    bool json;
    int64_t result_count, to_skip;
    struct {
        struct replacement *items; /* in order of `old`, once all have been found */
        size_t count, capacity;
    } replacements;
};

static void survey(void *context, const struct viewed_result *viewed)
{
    struct explanation *explanation = context;
    struct replacement replacement;

    explanation->result_count++;
    memcpy(replacement.old, viewed->stored->result->replaces, sizeof replacement.old);
    memcpy(replacement.new, viewed->stored->result->id, sizeof replacement.new);
    if (*replacement.old)
        LIST_APPEND(&explanation->replacements, replacement);
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* The id of the result that replaced this one, or NULL. */
static const char *replaced_by(const struct explanation *explanation, const struct result *result)
{
    if (!explanation->replacements.count)
        return NULL;

    const struct replacement *found =
        bsearch(result->id, explanation->replacements.items, explanation->replacements.count,
                sizeof *found, compare_ids);

    return found ? found->new : NULL;
}

static void add_json(struct explanation *explanation, const struct viewed_result *viewed)
{
    struct json json = {.out = &explanation->view.out};
    const char *successor = replaced_by(explanation, viewed->stored->result);

    json_open_object(&json, NULL);
    result_add_json(&json, viewed->stored->result);
    if (successor)
        json_string(&json, "replaced_by", successor);
    view_add_audit(&explanation->view, &json, viewed);
    json_close_object(&json);
    buffer_add_char(json.out, '\n');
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
    if (*answers[input->concept])
        buffer_add_string(out, answers[input->concept][input->value != 0]);
    else
        concept_add_value(out, input->concept, input->value);
    if (unit)
        buffer_printf(out, " %s", unit);
}

static void add_input(struct buffer *out, const struct input *input)
{
    enum { VALUE_COLUMN = 36, POINTS_COLUMN = 48, SOURCE_COLUMN = 59 };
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
        calendar_add_iso(out, input->time);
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

static void add_origin(struct buffer *out, const struct viewed_result *viewed)
{
    const struct result *result = viewed->stored->result;

    buffer_printf(out, "  Result %s", result->id);
    if (*result->replaces)
        buffer_printf(out, ", replacing %s", result->replaces);
    add_labelled(out, ", for patient ", result->patient);
    if (result->visit.length)
        add_labelled(out, ", visit ", result->visit);
    if (result->cause.length)
        add_labelled(out, "\n  Caused by message ", result->cause);
    else
        buffer_add_string(out, "\n  Caused by a rebuild");
    buffer_add_string(out, viewed->entry->flags & ENTRY_JOB        ? ", scored "
                           : viewed->entry->flags & ENTRY_IMPORTED ? ", imported "
                                                                   : ", received ");
    calendar_add_iso(out, viewed->entry->received);
    add_labelled(out, " (acuityd ", viewed->entry->version);
    buffer_printf(out, ", configuration %016" PRIx64 ")\n", viewed->entry->config_digest);
}

static void add_delivery(void *context, const struct stored_delivery *delivery,
                         struct text destination)
{
    struct buffer *out = context;

    add_labelled(out, "  To ", destination);
    buffer_printf(out, ": %s", delivery_state_names[delivery->state]);
    if (delivery->state == DELIVERY_DELIVERED && delivery->changed != NO_TIME) {
        buffer_add_string(out, ", acknowledged ");
        calendar_add_iso(out, delivery->changed);
    }
    if (delivery->reason.length)
        add_labelled(out, delivery->state == DELIVERY_PARKED ? ": " : "; once parked for ",
                     delivery->reason);
    buffer_add_char(out, '\n');
}

static void add_deliveries(struct stored_view *view, const struct stored_result *stored)
{
    size_t length = view->out.length;

    store_reader_each_delivery(view->reader, stored->number, add_delivery, &view->out);
    if (view->out.length == length)
        buffer_add_string(&view->out, "  Not sent to any destination\n");
}

static void add_text(struct explanation *explanation, const struct viewed_result *viewed)
{
    struct buffer *out = &explanation->view.out;
    const struct result *result = viewed->stored->result;
    const char *successor = replaced_by(explanation, result);

    buffer_printf(out, "\n%s%s at ", successor ? "[replaced] " : "", score_title(result));
    calendar_add_iso(out, result->time);
    add_words(out, ": ", result, result_add_summary);
    for (size_t i = 0; i < result->finding.input_count; i++)
        add_input(out, &result->finding.inputs[i]);
    add_words(out, "  ", result, result_add_stored_notes);
    add_origin(out, viewed);
    if (successor)
        buffer_printf(out, "  Replaced by %s\n", successor);
    add_deliveries(&explanation->view, viewed->stored);
}

static void explain(void *context, const struct viewed_result *viewed)
{
    struct explanation *explanation = context;

    if (explanation->to_skip-- > 0)
        return;
    if (explanation->json)
        add_json(explanation, viewed);
    else
        add_text(explanation, viewed);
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
    int64_t count = explanation->result_count;

    add_number(out, "Patient ", patient->id);
    for (size_t i = 0; i < patient->number_count; i++) {
        if (!text_equal(patient->numbers[i].number, patient->id.number))
            add_number(out, ", also ", patient->numbers[i]);
    }
    buffer_printf(out, ": %" PRId64 " result%s", count, count == 1 ? "" : "s");
    if (explanation->to_skip > 0)
        buffer_printf(out, "; the last %" PRId64, count - explanation->to_skip);
    buffer_add_string(out, count > 1 ? ", in the order made\n" : "\n");
}

int command_explain(int argc, char **argv)
{
    struct explanation explanation = {0};
    const char *config = NULL;
    const char *authority = NULL;
    int64_t last = 0;
    const struct option_row options[] = {
        STORE_CONFIG_OPTION(&config),
        AUTHORITY_OPTION(&authority),
        {"last", 0, "N", "only the N most recent results", .integer = &last},
        {"json", 0, NULL, "print JSON Lines, a result to a line", .flag = &explanation.json},
        {0},
    };
    const struct usage usage = {
        "acuity explain",
        "PATIENT",
        "Shows a patient's stored results: each input with its points and the message that\n"
        "carried it, and where the result was sent. PATIENT is any number that the patient\n"
        "has had.",
        options,
        1,
        1};
    struct operands operands = options_read(&usage, argc, argv);

    explanation.view = view_open(config, operands.items[0], authority);
    view_each_result(&explanation.view, survey, &explanation);
    if (explanation.replacements.count)
        qsort(explanation.replacements.items, explanation.replacements.count,
              sizeof(struct replacement), compare_ids);
    explanation.to_skip = last ? explanation.result_count - last : 0;
    if (!explanation.view.failed && !explanation.json)
        add_heading(&explanation);
    view_each_result(&explanation.view, explain, &explanation);
    free(explanation.replacements.items);
    return view_close(&explanation.view);
}
