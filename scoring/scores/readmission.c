/* The risk that an inpatient with diabetes is admitted again within 30 days of discharge. */
#include "scoring/models/drivers.h"
#include "scoring/models/models.h"
#include "scoring/scores/readmission_features.h"
#include "scoring/scores/score.h"

/* Lists what the model cannot do without. Returns whether there is any. */
static bool add_missing(const struct term_model *model, const struct features *features,
                        struct finding *finding)
{
    uint64_t lacking = features_lacking(features, (uint64_t)model->used);

    for (uint64_t rest = lacking; rest; rest &= rest - 1) {
        enum concept concept = feature_rows[__builtin_ctzll(rest)].needs;

        if (!finding_input(finding, concept))
            finding_add_input(finding, concept)->missing = true;
    }
    return lacking != 0;
}

static void add_assumed(uint64_t assumed, struct arena *arena, struct finding *finding)
{
    struct buffer names = {0};

    for (; assumed; assumed &= assumed - 1)
        buffer_printf(&names, "%s%s", names.length ? ", " : "",
                      feature_rows[__builtin_ctzll(assumed)].name);
    finding->flags |= FLAG_BIT(FLAG_ASSUMED);
    finding_add_text(finding, DETAIL_ASSUMED, arena_copy(arena, buffer_text(&names)));
    buffer_free(&names);
}

static void apply_model(const struct model *model, const struct features *features,
                        struct arena *arena, struct finding *finding)
{
    struct text drivers[MOST_DRIVERS];
    struct encoded encoded;
    struct effects effects;

    term_model_encode(&model->terms, features, &encoded);
    finding->status = STATUS_COMPLETE;
    finding->has_probability = true;
    finding->probability = finding->probability_max =
        model_probability(model, term_model_effects(&model->terms, &encoded, &effects));

    size_t count = drivers_find(features, effects, drivers, arena);

    for (size_t i = 0; i < count; i++)
        finding_add_text(finding, DETAIL_DRIVERS, drivers[i]);
    if (encoded.assumed)
        add_assumed(encoded.assumed, arena, finding);
    if (encoded.outside)
        finding->flags |= FLAG_BIT(FLAG_CLAMPED);
}

static bool evaluate(const struct score *score UNUSED, const struct stay *stay,
                     struct finding *finding, int64_t *time)
{
    if (!readmission_applies(stay)) {
        bool reopened = stay->visit->class == CLASS_INPATIENT && stay->visit->stage == STAGE_OPEN;

        finding->reason = reopened ? REASON_DISCHARGE_CANCELLED : REASON_NOT_IN_COHORT;
        return false;
    }
    *time = stay->visit->end;
    finding->reason = readmission_exclusion(stay);
    if (finding->reason) {
        finding->status = STATUS_NOT_SCORED;
        return true;
    }

    const struct model *model = models_get(stay->config->models, SCORE_READMISSION);
    struct features features;

    readmission_features(stay, (uint64_t)model->terms.used, &features, finding);
    finding_add_text(finding, DETAIL_MODEL, text_of(model->name));
    if (features_know(&features, FEATURE_LACE)) {
        finding_add_number(finding, DETAIL_LACE, features.numbers[FEATURE_LACE]);
        finding_add_number(finding, DETAIL_LAE, features.numbers[FEATURE_LAE]);
    }
    if (add_missing(&model->terms, &features, finding))
        finding->status = STATUS_INCOMPLETE;
    else
        apply_model(model, &features, &stay->workspace->arena, finding);
    return true;
}

/* No reading brings a visit into the cohort, and vital signs are no inputs. */
static const struct source sources[] = {
    {CONCEPT_AGE, ANY_TIME, ANY_TIME},
    {CONCEPT_HBA1C, ANY_TIME, ANY_TIME},
    {CONCEPT_GLUCOSE, ANY_TIME, ANY_TIME},
    {CONCEPT_NUM_LAB_TESTS, ANY_TIME, ANY_TIME},
    {CONCEPT_NUM_MEDICATIONS, ANY_TIME, ANY_TIME},
    {CONCEPT_NUM_DIAGNOSES, ANY_TIME, ANY_TIME},
    {CONCEPT_DOSE_CHANGE_SUM, ANY_TIME, ANY_TIME},
    {CONCEPT_MEDICATION_CHANGED, ANY_TIME, ANY_TIME},
    {CONCEPT_DIABETES_MEDICATION, ANY_TIME, ANY_TIME},
    {CONCEPT_INSULIN, ANY_TIME, ANY_TIME},
};

static uint64_t remembers(const struct visit *visit)
{
    return visit_has_diabetes(visit) ? KIND_BIT(HISTORY_DIABETES) : 0;
}

const struct score readmission_score = {
    .name = "readmission",
    .code = "READMISSION",
    .title = "30-day readmission risk",
    .outcome = OUTCOME_READMISSION,
    .horizon = READMISSION_HORIZON,
    .id = SCORE_READMISSION,
    SOURCES(sources),
    .evaluate = evaluate,
    .remembers = remembers,
    .lines =
        (const struct line[]){
            {"READMISSION", "Risk of readmission within 30 days", "NM", line_probability,
             .unit = "%"},
            {"READMISSION_PARTIAL", "Readmission risk, incomplete", "ST", line_partial},
            {"LACE", "LACE index, with the Charlson weights of 1987", "NM", line_detail,
             DETAIL_LACE},
            {"LAE", "LAE index", "NM", line_detail, DETAIL_LAE},
            {0},
        },
};
