#include "scoring/result.h"

#include "base/calendar.h"

#include <assert.h>

const char *const status_names[STATUS_COUNT] = {
    [STATUS_COMPLETE] = "complete",
    [STATUS_INCOMPLETE] = "incomplete",
    [STATUS_NOT_SCORED] = "not_scored",
    [STATUS_WITHDRAWN] = "withdrawn",
};

const struct wording reason_wording[REASON_COUNT] = {
    [REASON_NONE] = {"", ""},
    [REASON_UNDER_AGE] = {"under_age", "the patient is too young for this score"},
    [REASON_PREGNANT] = {"pregnant", "the patient is pregnant"},
    [REASON_END_OF_LIFE] = {"end_of_life", "the patient is on end-of-life care"},
    [REASON_DIED] = {"died", "the patient died"},
    [REASON_HOSPICE] = {"hospice", "the patient went to hospice care"},
    [REASON_NO_INPUTS] = {"no_inputs", "its observations were deleted or moved"},
    [REASON_NOT_IN_COHORT] = {"not_in_cohort", "the score does not apply to this visit"},
    [REASON_TIME_CHANGED] = {"time_changed", "its time was corrected, and it is issued anew"},
    [REASON_VISIT_CANCELLED] = {"visit_cancelled", "the visit was cancelled"},
    [REASON_DISCHARGE_CANCELLED] = {"discharge_cancelled", "the discharge was cancelled"},
    [REASON_DELETED] = {"deleted", "the visit or patient was deleted"},
    [REASON_WRONG_PATIENT] = {"wrong_patient", "the visit belongs to another patient"},
    [REASON_MERGED] = {"merged", "the visit was merged with one that has its own result"},
    [REASON_CHART_CHANGED] = {"chart_changed", "another chart now applies to the patient"},
};

const struct wording historical_wording[HISTORICAL_REASON_COUNT] = {
    [HISTORICAL_LATER_RESULT] = {"later_result", "a later complete result already stood"},
    [HISTORICAL_VISIT_ENDED] = {"visit_ended", "it was entered after the visit had ended"},
    [HISTORICAL_DIED_SINCE] = {"died_since", "it was entered after the patient had died"},
    [HISTORICAL_DIED_BEFORE] = {"died_before",
                                "it is timed after the recorded death, with no charted pulse"},
    [HISTORICAL_LATER_ALERT] = {"later_alert", "a rebuild made it, and a later result alerts"},
    [HISTORICAL_END_OF_LIFE] = {"end_of_life", "a rebuild made it, and end-of-life care has begun"},
};

const struct wording flag_wording[FLAG_COUNT] = {
    [FLAG_UNVERIFIED] = {"unverified", "It uses preliminary or unverified readings."},
    [FLAG_AGE_UNKNOWN] =
        {"age_unknown",
         "The patient's age is unknown or in doubt; check that this score suits them."},
    [FLAG_CARRIED] = {"carried",
                      "Oxygen, or SpO2 scale 2, is taken to hold as it was last recorded."},
    [FLAG_HISTORICAL] = {"historical", "Not current: a later result exists, or the visit is over."},
    [FLAG_FUTURE_TIME] = {"future_time", "A reading is dated in the future; check its time."},
    [FLAG_FROM_GCS] = {"from_gcs", "Consciousness is taken from the Glasgow coma score."},
    [FLAG_TRIAGE_SCALE] =
        {"triage_scale", "GAPS was built on Manchester triage, and this site's scale may differ."},
    [FLAG_REVIEW_DISCHARGE] = {"review_discharge",
                               "Discharge is unusual at this score; consider senior review."},
    [FLAG_MESSAGE_QUARANTINED] = {"message_quarantined",
                                  "A message about this patient could not be read, so the score "
                                  "may be out of date or too low."},
    [FLAG_CLAMPED] = {"clamped", "An input lay outside the model's range, and its limit was used."},
    [FLAG_DERIVED] = {"derived", "eGFR is derived from creatinine."},
    [FLAG_NOSOCOMIAL] = {"nosocomial", "Timed from an infection that began in hospital."},
    [FLAG_SYMPTOMS_UNKNOWN] = {"symptoms_unknown",
                               "No symptom onset is recorded; the model is for patients with "
                               "symptoms."},
    [FLAG_STAY_OUT_OF_RANGE] = {"stay_out_of_range",
                                "The model was fitted on stays of 1 to 14 days."},
    [FLAG_SHORT_HISTORY] =
        {"short_history", "Under 12 months of past visits are known, so the risk may be too low."},
    [FLAG_URGENCY_UNKNOWN] =
        {"urgency_unknown", "The type of admission is unknown, so LACE and LAE may be 3 too low."},
    [FLAG_DESTINATION_UNKNOWN] = {"destination_unknown",
                                  "Where the patient went is unknown, and it matters to the risk."},
    [FLAG_UNCODED] = {"uncoded", "The stay has no coded diagnoses yet, so LACE may be too low."},
    [FLAG_ASSUMED] = {"assumed",
                      "An input was unknown or new to the model, and an average was used."},
    [FLAG_AFTER_DISCHARGE] =
        {"after_discharge",
         "The patient is recorded as discharged before these observations; check where they are."},
    [FLAG_AFTER_DEATH] =
        {"after_death",
         "The patient is recorded as having died before these observations; check who they are."},
    [FLAG_UNMATCHED] = {"unmatched", "The number matches no registered patient, so age and orders "
                                     "may be unknown; check who they are."},
    [FLAG_UNRECORDABLE] =
        {"unrecordable",
         "A vital sign could not be recorded, which may mean serious illness; review now."},
    [FLAG_OXYGEN_RISING] =
        {"oxygen_rising",
         "The need for oxygen has risen sharply, which the points do not show; review now."},
    [FLAG_COMA_SCORE_WORSE] =
        {"coma_score_worse",
         "The patient is charted as alert beside a coma score of 12 or less; the worse counts."},
    [FLAG_SOURCE_IGNORED] =
        {"source_ignored",
         "A second source for a vital sign was idle or invalid, and was ignored."},
    [FLAG_PREGNANCY_DOUBTFUL] =
        {"pregnancy_doubtful",
         "A pregnancy is recorded but does not fit the sex or age, so it was ignored."},
    [FLAG_OBSTETRIC] = {"obstetric",
                        "This is an obstetric visit, and the score does not apply in pregnancy."},
    [FLAG_WOULD_ESCALATE] = {"would_escalate",
                             "These observations call for review, although this score does not "
                             "apply; review now, on the patient's own chart."},
    [FLAG_TRIGGER_UNKNOWN] =
        {"trigger_unknown",
         "Something that can raise the level, such as consciousness, is not known."},
    [FLAG_PREGNANCY_CARRIED] = {"pregnancy_carried",
                                "A pregnancy was recorded in an earlier visit; check that this is "
                                "the right chart."},
    [FLAG_MATERNITY_ONLY] = {"maternity_only",
                             "It is the maternity chart that calls for this review."},
    [FLAG_TRIGGER_UNREADABLE] =
        {"trigger_unreadable", "Staff charted something that can raise the level, such as "
                               "consciousness or a concern, and it cannot be read; check it now."},
    [FLAG_NEWS2_ESCALATES] = {"news2_escalates", "NEWS2 calls for a review of this patient."},
    [FLAG_CREATININE_HIGH] =
        {"creatinine_high",
         "Creatinine is high and has no baseline, so this may be acute or chronic; repeat it."},
    [FLAG_CREATININE_LOW] = {"creatinine_low", "Creatinine is below the reference interval."},
    [FLAG_CREATININE_RISE] =
        {"creatinine_rise",
         "Creatinine has risen by over 26 umol/L within 7 days; consider repeating it."},
    [FLAG_BASELINE_DOUBTFUL] =
        {"baseline_doubtful",
         "An earlier creatinine has no exact value, so the stage may be too low."},
};

struct text result_score_name(const struct result *result)
{
    return text_of(result->score_name);
}

struct text result_band_name(const struct result *result)
{
    return text_of(result->finding.band.name);
}

const char *result_checksum(const struct result *result, char digits[CHECKSUM_LENGTH + 1])
{
    for (int i = 0; i < CHECKSUM_LENGTH; i++)
        digits[i] = "0123456789abcdef"[result->chart >> (4 * (CHECKSUM_LENGTH - 1 - i)) & 15];
    digits[CHECKSUM_LENGTH] = '\0';
    return digits;
}

void finding_clear(struct finding *finding)
{
    memset(finding, 0, offsetof(struct finding, details));
}

struct input *finding_add_input(struct finding *finding, enum concept concept)
{
    assert(finding->input_count < MOST_INPUTS);

    struct input *input = &finding->inputs[finding->input_count++];
    *input = (struct input){.concept = concept, .points = NO_POINTS, .time = NO_TIME};
    return input;
}

static void add_detail(struct finding *finding, struct detail detail)
{
    assert(finding->detail_count < MOST_DETAILS);
    finding->details[finding->detail_count++] = detail;
}

void finding_add_number(struct finding *finding, enum detail_key key, double number)
{
    add_detail(finding, (struct detail){.key = key, .number = number});
}

void finding_add_setting(struct finding *finding, enum concept concept, int64_t value)
{
    add_detail(finding, (struct detail){DETAIL_SETTING, concept, (double)value});
}

void finding_add_text(struct finding *finding, enum detail_key key, struct text text)
{
    add_detail(finding, (struct detail){.key = key, .text = text});
}

const struct input *finding_input(const struct finding *finding, enum concept concept)
{
    for (size_t i = 0; i < finding->input_count; i++) {
        if (finding->inputs[i].concept == concept)
            return &finding->inputs[i];
    }
    return NULL;
}

const struct detail *finding_detail(const struct finding *finding, enum detail_key key)
{
    for (size_t i = 0; i < finding->detail_count; i++) {
        if (finding->details[i].key == key)
            return &finding->details[i];
    }
    return NULL;
}

const struct detail *finding_setting(const struct finding *finding, enum concept concept)
{
    for (size_t i = 0; i < finding->detail_count; i++) {
        if (finding->details[i].key == DETAIL_SETTING && finding->details[i].concept == concept)
            return &finding->details[i];
    }
    return NULL;
}

void finding_gather_flags(struct finding *finding)
{
    for (size_t i = 0; i < finding->input_count; i++)
        finding->flags |= finding->inputs[i].flags;
}

size_t finding_missing_count(const struct finding *finding)
{
    size_t count = 0;

    for (size_t i = 0; i < finding->input_count; i++)
        count += finding->inputs[i].missing;
    return count;
}

int64_t finding_oldest_charted(const struct finding *finding, int64_t time)
{
    for (size_t i = 0; i < finding->input_count; i++) {
        const struct input *input = &finding->inputs[i];

        if (input->points != NO_POINTS && !input->uncharted &&
            !(input->flags & FLAG_BIT(FLAG_CARRIED)) && input->time != NO_TIME &&
            concept_is_vital_sign(input->concept))
            time = LESSER(time, input->time);
    }
    return time;
}

/* Each of these calls for a review, whatever the points are. */
static const uint64_t escalating_flags =
    FLAG_BIT(FLAG_UNRECORDABLE) | FLAG_BIT(FLAG_OXYGEN_RISING) | FLAG_BIT(FLAG_WOULD_ESCALATE) |
    FLAG_BIT(FLAG_REVIEW_DISCHARGE) | FLAG_BIT(FLAG_CREATININE_HIGH) |
    FLAG_BIT(FLAG_TRIGGER_UNREADABLE);

bool finding_escalates(const struct finding *finding)
{
    return finding->band.escalates || finding->flags & escalating_flags;
}

const char *finding_alert(const struct finding *finding)
{
    if (finding->flags & FLAG_BIT(FLAG_HISTORICAL))
        return "";
    return finding->band.alert[0] || !(finding->flags & escalating_flags) ? finding->band.alert
                                                                          : "A";
}
