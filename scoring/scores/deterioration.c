#include "scoring/scores/deterioration.h"

#include "scoring/models/deterioration_model.h"
#include "scoring/models/models.h"

/* A risk under the cut-off need not be a low one. */
static const struct band bands[] = {{"below-cutoff", "", false, 1}, {"high", "H", true, 2}};

void deterioration_set_risk(struct finding *finding, double probability, bool is_high,
                            bool is_complete)
{
    finding->status = is_complete ? STATUS_COMPLETE : STATUS_INCOMPLETE;
    finding->has_probability = true;
    finding->probability = finding->probability_max = probability;
    finding->band = is_complete || is_high ? bands[is_high] : INCOMPLETE_BAND;
}

void deterioration_add_inputs(const struct deterioration_inputs *inputs, uint32_t measures,
                              uint32_t missing, struct finding *finding)
{
    for (enum measure measure = 0; measure < MEASURE_FIRST_DERIVED; measure++) {
        uint32_t bit = MEASURE_BIT(measure);

        if (!(measures & (inputs->found | missing) & bit))
            continue;

        struct input *input = finding_add_input(finding, measure_rows[measure].concept);

        if (inputs->found & bit)
            reading_fill_input(&inputs->latest[measure], input);
        input->missing |= (missing & bit) != 0;
        /* A test does not show that anybody has seen the patient. */
        input->uncharted |= measure_is_test(measure);
    }
}

static void add_not_tested(uint32_t measures, struct workspace *workspace, struct finding *finding)
{
    struct buffer *names = &workspace->scratch;

    names->length = 0;
    for (enum measure measure = MEASURE_FIRST_TEST; measure < MEASURE_FIRST_DERIVED; measure++) {
        if (!(measures & MEASURE_BIT(measure)))
            continue;
        buffer_add_string(names, names->length ? ", " : "");
        buffer_add_string(names, concepts[measure_rows[measure].concept].name);
    }
    if (names->length)
        finding_add_text(finding, DETAIL_NOT_TESTED,
                         arena_copy(&workspace->arena, buffer_text(names)));
}

static bool is_beyond_training(const struct term_model *model, const double *values)
{
    for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++) {
        const struct deterioration_feature *row = &deterioration_feature_rows[feature];
        const struct term_input *input = &model->inputs[feature];
        double step = measure_rows[row->measure].step;

        if (row->statistic == STATISTIC_LATEST && term_model_uses(model, feature) &&
            (values[feature] < input->least - step || values[feature] > input->most + step))
            return true;
    }
    return false;
}

static void apply_model(const struct deterioration_score *score UNUSED, const struct stay *stay,
                        const struct deterioration_inputs *inputs, struct finding *finding)
{
    const struct model *model = models_get(stay->config->models, SCORE_DETERIORATION);
    uint32_t measures = deterioration_measures(&model->terms);
    struct text drivers[MOST_DRIVERS];
    struct deterioration_risk risk;

    deterioration_assess(&model->terms, &inputs->features, &risk);
    /* A recalibration changes the probabilities, and not who is alerted on. */
    deterioration_set_risk(finding, model_probability(model, risk.logit),
                           logistic(risk.logit) >= model->cutoff, !risk.missing);
    deterioration_add_inputs(inputs, measures, risk.missing, finding);
    finding_add_text(finding, DETAIL_MODEL, text_of(model->name));

    size_t count = deterioration_drivers(&model->terms, &risk, inputs->values, drivers,
                                         &stay->workspace->arena);

    for (size_t i = 0; i < count; i++)
        finding_add_text(finding, DETAIL_DRIVERS, drivers[i]);
    add_not_tested(measures & ~inputs->found, stay->workspace, finding);
    if (is_beyond_training(&model->terms, inputs->values))
        finding->flags |= FLAG_BIT(FLAG_CLAMPED);
}

static const struct score *news2_of(const struct stay *stay)
{
    return stay->config->scores[SCORE_NEWS2];
}

/* A model knows nothing of dangers that were rare in training, so it can give a dying patient a
 * small risk. A receiver of this score alone must still hear of NEWS2's concern. */
static void add_concern(const struct band *news2, struct workspace *workspace,
                        struct finding *finding)
{
    struct buffer *words = &workspace->scratch;

    finding->flags |= FLAG_BIT(FLAG_NEWS2_ESCALATES);
    if (finding->band.escalates)
        return;
    words->length = 0;
    buffer_add_string(words, news2->escalates ? "NEWS2 is " : "NEWS2 has a warning");
    buffer_add_string(words, news2->escalates ? news2->name : "");
    buffer_add_string(words, ": act on that, whatever this risk");
    finding_add_text(finding, DETAIL_TRIGGERS, arena_copy(&workspace->arena, buffer_text(words)));
}

static void follow_news2(const struct score *score, const struct stay *stay, int64_t time,
                         struct finding *finding)
{
    const uint64_t shared_flags = FLAG_BIT(FLAG_AGE_UNKNOWN) | FLAG_BIT(FLAG_UNRECORDABLE) |
                                  FLAG_BIT(FLAG_PREGNANCY_DOUBTFUL) | FLAG_BIT(FLAG_OBSTETRIC) |
                                  FLAG_BIT(FLAG_PREGNANCY_CARRIED);
    const struct deterioration_score *own = (const struct deterioration_score *)score;
    const uint64_t flags = finding->flags & shared_flags;
    const struct band news2_band = finding->band;
    const bool news2_escalates = finding_escalates(finding);
    struct deterioration_inputs inputs;

    deterioration_features(stay, time, finding->value, &inputs);
    finding_clear(finding);
    finding->flags = flags;
    own->conclude(own, stay, &inputs, finding);
    if (news2_escalates)
        add_concern(&news2_band, stay->workspace, finding);
}

static bool minds_person(const struct score *score UNUSED, const struct stay *stay,
                         const struct patient *before)
{
    return before->birth_date != stay->patient->birth_date ||
           news2_of(stay)->minds_person(news2_of(stay), stay, before);
}

static const struct band *band_at(const struct score *score UNUSED, size_t index)
{
    return index < COUNT_OF(bands) ? &bands[index] : NULL;
}

static enum reason exclusion(const struct score *score UNUSED, const struct stay *stay,
                             int64_t time)
{
    return news2_of(stay)->exclusion(news2_of(stay), stay, time);
}

const struct score deterioration_score = {
    .name = "deterioration",
    .code = "DETERIORATION",
    .title = "Risk of deterioration",
    .note =
        "This local model does not replace NEWS2; escalate on NEWS2 or concern, whatever the risk.",
    .id = SCORE_DETERIORATION,
    .outcome = OUTCOME_DETERIORATION,
    .horizon = DAY,
    .cadence = EACH_SET,
    .follow_news2 = follow_news2,
    .minds_person = minds_person,
    .band_at = band_at,
    .exclusion = exclusion,
    .lines =
        (const struct line[]){
            {"DETERIORATION", "Risk of deterioration", "NM", line_probability, .unit = "%",
             .alerts = true},
            {"DETERIORATION_PARTIAL", "Risk of deterioration, incomplete", "ST", line_partial,
             .alerts = true},
            {"DETERIORATION_NOT_SCORED", "Risk of deterioration, not scored", "ST", line_not_scored,
             .alerts = true, .is_notice = true},
            {"DETERIORATION_BAND", "Band of the risk of deterioration", "ST", line_band,
             .alerts = true},
            {0},
        },
};

struct deterioration_score *deterioration_score_new(const struct scoring_config *config,
                                                    int64_t horizon, struct arena *arena)
{
    const struct score *news2 = config->scores[SCORE_NEWS2];
    struct deterioration_score *own = arena_alloc(arena, sizeof *own);
    size_t count = news2->source_count;
    struct source *sources = arena_zeroed(arena, count + MEASURE_FIRST_DERIVED, sizeof *sources);

    for (size_t i = 0; i < count; i++) {
        sources[i] = news2->sources[i];
        sources[i].needed = false;
    }
    for (enum measure measure = 0; measure < MEASURE_FIRST_DERIVED; measure++)
        sources[count++] =
            (struct source){measure_rows[measure].concept,
                            (measure_is_test(measure) ? TEST_HOURS : VITAL_SIGN_HOURS) * HOUR};
    *own = (struct deterioration_score){deterioration_score, apply_model};
    own->score.horizon = horizon;
    own->score.other_charts = news2->other_charts;
    own->score.sources = sources;
    own->score.source_count = count;
    return own;
}
