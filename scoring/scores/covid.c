/* The four NEWS2-COVID scores: intensive care or death within 3 or 14 days (Carr 2021). */
#include "scoring/models/models.h"
#include "scoring/scores/covid_inputs.h"
#include "scoring/scores/score.h"

enum { ADULT = 18 };

static void apply_model(const struct stay *stay, const struct model *model, int64_t index,
                        struct finding *finding)
{
    struct input *inputs[COVID_INPUT_COUNT];
    double raw[COVID_INPUT_COUNT];
    unsigned clamped = 0;

    for (size_t i = 0; i < model->covid.term_count; i++) {
        enum covid_input input = model->covid.terms[i].input;

        raw[input] = covid_input_read(stay, index, input, finding);
        inputs[input] = &finding->inputs[finding->input_count - 1];
    }
    finding_add_text(finding, DETAIL_MODEL, text_of(model->name));
    if (finding_missing_count(finding) > 0) {
        finding->status = STATUS_INCOMPLETE;
        return;
    }
    finding->status = STATUS_COMPLETE;
    finding->has_probability = true;
    finding->probability = finding->probability_max =
        model_probability(model, covid_logit(&model->covid, raw, &clamped));
    for (; clamped; clamped &= clamped - 1)
        inputs[__builtin_ctz(clamped)]->flags |= FLAG_BIT(FLAG_CLAMPED);
}

static bool evaluate(const struct score *score, const struct stay *stay, struct finding *finding,
                     int64_t *time)
{
    struct covid_case found;
    int age;

    if (!covid_case_find(stay, &found)) {
        finding->reason = REASON_NOT_IN_COHORT;
        return false;
    }
    *time = found.index;
    if (!stay_age(stay, stay_start(stay), &age)) {
        finding->flags |= FLAG_BIT(FLAG_AGE_UNKNOWN);
    } else if (age < ADULT) {
        finding->status = STATUS_NOT_SCORED;
        finding->reason = REASON_UNDER_AGE;
        return true;
    }
    if (found.nosocomial)
        finding->flags |= FLAG_BIT(FLAG_NOSOCOMIAL);
    if (!found.onset_known)
        finding->flags |= FLAG_BIT(FLAG_SYMPTOMS_UNKNOWN);
    apply_model(stay, models_get(stay->config->models, score->id), found.index, finding);
    return true;
}

/* Any reading up to the window's end may count, if only through NEWS2. */
static const struct source sources[] = {
    {CONCEPT_SARS_COV_2, ANY_TIME, ANY_TIME, .triggers = true, .needed = true},
    {CONCEPT_SYMPTOM_ONSET, ANY_TIME, ANY_TIME},
    {CONCEPT_AGE, ANY_TIME, ANY_TIME},
    VITAL_SIGN_SOURCES(COVID_WINDOW),
    {CONCEPT_SPO2_SCALE, ANY_TIME, COVID_WINDOW},
    {CONCEPT_PREGNANT, ANY_TIME, COVID_WINDOW},
    {CONCEPT_END_OF_LIFE, ANY_TIME, COVID_WINDOW},
    {CONCEPT_CRP, 0, COVID_WINDOW},
    {CONCEPT_EGFR, 0, COVID_WINDOW},
    {CONCEPT_CREATININE, 0, COVID_WINDOW},
    {CONCEPT_UREA, 0, COVID_WINDOW},
    {CONCEPT_NEUTROPHILS, 0, COVID_WINDOW},
    {CONCEPT_LYMPHOCYTES, 0, COVID_WINDOW},
};

#define COVID_SCORE(lower, UPPER, days, basis)                                                     \
    const struct score lower##_score = {                                                           \
        .name = #lower,                                                                            \
        .code = #UPPER,                                                                            \
        .title = "COVID-19 risk at " #days " days, from " basis,                                   \
        .note = "Fitted on patients of spring 2020, before vaccines and today's treatments.",      \
        .outcome = OUTCOME_DETERIORATION,                                                          \
        .horizon = DAY * (days),                                                                   \
        .id = SCORE_##UPPER,                                                                       \
        SOURCES(sources),                                                                          \
        .evaluate = evaluate,                                                                      \
        .lines = (const struct line[]){                                                            \
            {#UPPER, "Risk of intensive care or death within " #days " days", "NM",                \
             line_probability, .unit = "%"},                                                       \
            {#UPPER "_PARTIAL", "COVID-19 risk, incomplete", "ST", line_partial},                  \
            {0}}};

COVID_SCORE(covid_3d_news2, COVID_3D_NEWS2, 3, "NEWS2")
COVID_SCORE(covid_3d, COVID_3D, 3, "NEWS2 and oxygen")
COVID_SCORE(covid_14d_news2, COVID_14D_NEWS2, 14, "NEWS2")
COVID_SCORE(covid_14d, COVID_14D, 14, "NEWS2, age and blood tests")
