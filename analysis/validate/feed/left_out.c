#include "analysis/validate/feed/left_out.h"

#include "analysis/report/figure.h"
#include "base/memory.h"

static const struct wording omission_wording[OMIT_COUNT] = {
    [OMIT_FOLLOW_UP] = {"follow_up_not_over", "Follow-up is not over"},
    [OMIT_NO_DECISION] = {"no_decision", "No admission or discharge was ever recorded"},
    [OMIT_LEFT] = {"left_before_decision", "Left before a decision, or against advice"},
    [OMIT_TRANSFERRED] = {"transferred", "Transferred elsewhere, so the outcome is unknown"},
    [OMIT_IN_INTENSIVE_CARE] = {"in_intensive_care", "Already in intensive care"},
    [OMIT_LATE] = {"after_outcome", "Scored only after the outcome was known"},
    [OMIT_NOT_SCORED] = {"not_scored", "The score does not apply"},
    [OMIT_WITHDRAWN] = {"withdrawn", "Withdrawn"},
    [OMIT_NO_VALUE] = {"no_value", "Too incomplete to give a risk"},
    [OMIT_NOT_IN_FILE] = {"not_in_outcomes", "Not in the outcomes file"},
    [OMIT_AMBIGUOUS] = {"ambiguous_visit", "Visit number shared with another stay"},
    [OMIT_NO_EVENT_TIME] = {"no_event_time", "The outcomes file gives no time for the event"},
    [OMIT_AFTER_EVENT] = {"after_event", "Already had the event in the outcomes file"},
    [OMIT_DIED_FIRST] = {"died_first", "Died before any admission, so could have none"},
    [OMIT_TRAINED_ON] = {"trained_on", "The model may have been fitted to this stay"},
};

const char *left_out_key(enum omit_reason reason)
{
    return omission_wording[reason].name;
}

/* Results that are lost for these reasons may well differ from the rest. */
void left_out_add_reservation(struct buffer *out, struct buffer *remarks,
                              const struct target_cases *cases, bool measured)
{
    static const enum omit_reason losses[] = {
        OMIT_NO_DECISION, OMIT_LEFT,      OMIT_TRANSFERRED,   OMIT_LATE,      OMIT_NO_VALUE,
        OMIT_NOT_IN_FILE, OMIT_AMBIGUOUS, OMIT_NO_EVENT_TIME, OMIT_DIED_FIRST};
    double lost = 0, counted = (double)cases->counted.count;
    double waiting = (double)cases->omitted[OMIT_FOLLOW_UP].results;

    for (size_t i = 0; i < COUNT_OF(losses); i++)
        lost += (double)cases->omitted[losses[i]].results;
    if (cases->omitted[OMIT_TRAINED_ON].results)
        buffer_printf(remarks,
                      "The model was fitted to stays in this feed, and would look better on "
                      "those than it is, so every stay that may be among them is left out%s. ",
                      measured ? "" : "; validate it on later patients");
    if (cases->omitted[OMIT_DIED_FIRST].patients >= SMALL_COUNT)
        buffer_printf(remarks,
                      "%s patients died within the horizon with no admission, and are left out. ",
                      figure_count(cases->omitted[OMIT_DIED_FIRST].patients).text);
    if (cases->omitted[OMIT_AFTER_EVENT].patients >= SMALL_COUNT && !measured)
        buffer_add_string(remarks, "Results that follow their visit's event are left out, so check "
                                   "the dates and time zone of the outcomes file. ");
    if (lost > 0.1 * (lost + counted) && measured)
        buffer_printf(out,
                      "%s of results whose follow-up is over had to be left out, which may bias "
                      "the figures. ",
                      figure_percent(lost / (lost + counted)).text);
    if (!measured && waiting > 0)
        buffer_printf(out, "Follow-up is not over for %s results. ",
                      waiting > lost + counted ? "most" : "some");
    if (!measured && lost > waiting + counted + (double)cases->omitted[OMIT_TRAINED_ON].results)
        buffer_add_string(out, "Most results had to be left out. ");
}

void left_out_add(struct report *report, const struct target_cases *cases)
{
    struct json *json = report_json(report);
    size_t shown = 0;

    json_open_object(json, "left_out");
    for (int i = OMIT_NONE + 1; i < OMIT_COUNT; i++) {
        const struct tally *tally = &cases->omitted[i];

        json_open_object(json, omission_wording[i].name);
        json_count(json, "results", tally->results);
        json_count(json, "patients", tally->patients);
        json_close_object(json);
        if (!tally->results)
            continue;
        if (!shown++)
            report_table(report, "Left out|>Patients|>Results");
        report_cell(report, "%s", omission_wording[i].label);
        report_cell(report, "%s",
                    tally->patients < SMALL_COUNT ? "under 5" : figure_count(tally->patients).text);
        report_cell(report, "%s",
                    tally->patients < SMALL_COUNT ? "hidden" : figure_count(tally->results).text);
    }
    json_close_object(json);
    if (cases->undisposed >= SMALL_COUNT)
        report_paragraph(report,
                         "%s visits ended with no admission and no known disposition "
                         "(PV1-36), and count as discharges. Any who left unseen are among "
                         "them.",
                         figure_count(cases->undisposed).text);
}
