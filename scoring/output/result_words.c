#include "scoring/output/result_words.h"

#include "scoring/scores/score.h"

#include <math.h>

void add_percent(struct buffer *out, double probability)
{
    int64_t tenths = llround(probability * 1000);

    buffer_add_integer(out, tenths / 10);
    buffer_add_char(out, '.');
    buffer_add_integer(out, tenths % 10);
}

void finding_add_shortfall(struct buffer *out, const struct finding *finding)
{
    const char *before = "missing: ";

    if (finding->has_value) {
        buffer_add_string(out, "at least ");
        buffer_add_integer(out, finding->value);
        buffer_add_string(out, "; ");
    } else if (finding_has_risk(finding)) {
        add_percent(out, finding->probability);
        buffer_add_string(out, "% on what is known; ");
    }
    for (size_t i = 0; i < finding->input_count; i++) {
        if (!finding->inputs[i].missing)
            continue;
        buffer_add_string(out, before);
        buffer_add_string(out, concepts[finding->inputs[i].concept].label);
        before = ", ";
    }
}

static void add_complete(struct buffer *out, const struct finding *finding)
{
    if (finding->has_value)
        buffer_printf(out, "%d (%s)%s", finding->value, finding->band.name,
                      finding->has_probability ? ", " : "");
    if (finding->has_probability) {
        add_percent(out, finding->probability);
        buffer_add_char(out, '%');
    }
    if (!finding->has_value && finding->band.name[0])
        buffer_printf(out, " (%s)", finding->band.name);
}

void result_add_summary(struct buffer *out, const struct result *result)
{
    finding_add_summary(out, &result->finding);
}

void finding_add_summary(struct buffer *out, const struct finding *finding)
{
    if (finding->status == STATUS_COMPLETE) {
        add_complete(out, finding);
    } else if (finding->status == STATUS_INCOMPLETE) {
        if (finding->band.escalates)
            buffer_printf(out, "%s: ", finding->band.name);
        finding_add_shortfall(out, finding);
    } else {
        buffer_printf(out, "%s: %s",
                      finding->status == STATUS_WITHDRAWN ? "withdrawn" : "not scored",
                      reason_wording[finding->reason].label);
    }
}

/* Notes are appended to whatever the buffer held at `start`. */
struct notes {
    struct buffer *out;
    size_t start;
};

static struct buffer *new_sentence(struct notes notes)
{
    if (notes.out->length > notes.start)
        buffer_add_char(notes.out, ' ');
    return notes.out;
}

static void add_doubts(struct notes notes, const struct finding *finding)
{
    if (finding->status == STATUS_INCOMPLETE && finding->has_value)
        buffer_printf(new_sentence(notes), "Incomplete: the total lies between %d and %d.",
                      finding->value, finding->value_max);
    for (size_t i = 0; i < finding->input_count; i++) {
        const struct input *input = &finding->inputs[i];

        if (input->rejection && !input->missing)
            buffer_printf(new_sentence(notes), "The %s was charted as %s.",
                          concepts[input->concept].label, input_omission(input));
        else if (input->rejection)
            buffer_printf(new_sentence(notes), "The value for %s was %s.",
                          concepts[input->concept].label, rejections[input->rejection].label);
    }
}

/* Where the points, or the risk, came from. */
static void add_contributions(struct notes notes, const struct finding *finding)
{
    bool any = false;

    for (size_t i = 0; i < finding->input_count; i++) {
        const struct input *input = &finding->inputs[i];

        if (input->points <= 0)
            continue;
        buffer_add_string(any ? notes.out : new_sentence(notes), any ? ", " : "Points: ");
        buffer_add_string(notes.out, concepts[input->concept].label);
        buffer_add_char(notes.out, ' ');
        buffer_add_integer(notes.out, input->points);
        any = true;
    }
    for (size_t i = 0; i < finding->detail_count; i++) {
        if (finding->details[i].key != DETAIL_DRIVERS)
            continue;
        buffer_add_string(any ? notes.out : new_sentence(notes),
                          any ? "; " : "Risk is raised most by: ");
        buffer_add(notes.out, finding->details[i].text);
        any = true;
    }
    if (any)
        buffer_add_char(notes.out, '.');
}

static void add_not_tested(struct notes notes, const struct detail *detail)
{
    if (!detail)
        return;
    buffer_add_string(new_sentence(notes), "No result in 48 hours for: ");
    buffer_add(notes.out, detail->text);
    buffer_add_char(notes.out, '.');
}

void result_add_notes(struct buffer *out, const struct result *result, const char *note)
{
    const struct finding *finding = &result->finding;
    struct notes notes = {out, out->length};

    if (finding->reason) {
        buffer_printf(out, "%s: %s.",
                      finding->status == STATUS_WITHDRAWN ? "Withdrawn" : "Not scored",
                      reason_wording[finding->reason].label);
    }
    add_doubts(notes, finding);
    add_contributions(notes, finding);
    for (size_t i = 0; i < finding->detail_count; i++) {
        if (finding->details[i].key == DETAIL_TRIGGERS)
            buffer_printf(new_sentence(notes), "%.*s.", TEXT_ARGS(finding->details[i].text));
    }
    add_not_tested(notes, finding_detail(finding, DETAIL_NOT_TESTED));
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (finding->flags & FLAG_BIT(flag))
            buffer_add_string(new_sentence(notes), flag_wording[flag].label);
    }
    if (note && !finding->reason)
        buffer_add_string(new_sentence(notes), note);
}

const char *score_title(const struct result *result)
{
    return result->score == SCORE_OF_SITE ? result->score_name
                                          : built_in_score(result->score)->title;
}

void result_add_stored_notes(struct buffer *out, const struct result *result)
{
    result_add_notes(out, result,
                     result->score == SCORE_OF_SITE ? NULL : built_in_score(result->score)->note);
}
