#include "scoring/models/deterioration_model.h"

#include <math.h>

uint32_t deterioration_measures(const struct term_model *model)
{
    uint32_t measures = 0;

    for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++) {
        if (term_model_uses(model, feature))
            measures |= MEASURE_BIT(deterioration_feature_rows[feature].measure);
    }
    return measures;
}

static uint32_t missing_measures(const struct term_model *model,
                                 const struct deterioration_features *features)
{
    uint32_t missing = features->rejected ? features->rejected & deterioration_measures(model) : 0;

    for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++) {
        const struct deterioration_feature *row = &deterioration_feature_rows[feature];

        if (features->levels[feature] == UNKNOWN_LEVEL && row->statistic == STATISTIC_LATEST &&
            measure_rows[row->measure].is_core && term_model_usually_knows(model, feature))
            missing |= MEASURE_BIT(row->measure);
    }
    return missing;
}

/* Whether an unknown feature is so because one of those measures is missing. */
static bool follows_from(const struct term_model *model, unsigned feature, uint32_t missing)
{
    enum measure measure = deterioration_feature_rows[feature].measure;

    return measure == MEASURE_SHOCK_INDEX || measure == MEASURE_ROX_INDEX
               ? term_model_usually_knows(model, feature)
               : missing & MEASURE_BIT(measure) && term_model_uses(model, feature);
}

void deterioration_assess(const struct term_model *model,
                          const struct deterioration_features *features,
                          struct deterioration_risk *risk)
{
    risk->logit = term_model_walk(model, features->levels, risk->effects);
    risk->missing = missing_measures(model, features);
    if (!risk->missing)
        return;

    /* Staff skip the signs of patients who look well, and a model would learn to trust the gap. */
    struct deterioration_features filled = *features;
    double effects[MOST_FEATURES];

    for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++) {
        if (filled.levels[feature] == UNKNOWN_LEVEL && follows_from(model, feature, risk->missing))
            filled.levels[feature] = term_model_median_level(model, feature);
    }
    risk->logit = fmax(risk->logit, term_model_walk(model, filled.levels, effects));
}
