#include "scoring/models/term_model.h"

static uint64_t levels_of(const struct term_input *input, const struct features *features,
                          enum feature feature)
{
    uint64_t levels = 0;

    for (size_t i = 0; i < input->level_count; i++) {
        const struct level *level = &input->levels[i];

        if (feature >= FEATURE_FIRST_SET)
            levels |= (features_set(features, feature) >> level->condition & 1) << i;
        else if (memcmp(&level->code, features_code(features, feature), sizeof level->code) == 0)
            return (uint64_t)1 << i;
    }
    return levels;
}

void term_model_encode(const struct term_model *model, const struct features *features,
                       struct encoded *encoded)
{
    *encoded = (struct encoded){.assumed = model->used & ~features->known};
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        const struct term_input *input = &model->inputs[feature];
        uint64_t bit = FEATURE_BIT(feature);

        if (!(model->used & features->known & bit))
            continue;
        if (feature < FEATURE_FIRST_CODE) {
            double number = features->numbers[feature];

            encoded->values[feature].number = number;
            if (number < input->least || number > input->most)
                encoded->outside |= bit;
            continue;
        }
        encoded->values[feature].levels = levels_of(input, features, feature);
        if (feature < FEATURE_FIRST_SET && !encoded->values[feature].levels)
            encoded->unfamiliar |= bit;
    }
    encoded->assumed |= encoded->unfamiliar;
}

static inline double ramp(const struct factor *factor, double number)
{
    if (number <= factor->low)
        return 0;
    return number >= factor->high ? 1 : (number - factor->low) / (factor->high - factor->low);
}

static inline double factor_value(const struct term_model *model, const struct factor *factor,
                                  const struct encoded *encoded, uint64_t assumed)
{
    const struct term_input *input = &model->inputs[factor->feature];
    bool average = assumed & FEATURE_BIT(factor->feature);
    double value;

    if (factor->feature < FEATURE_FIRST_CODE)
        value = ramp(factor, average ? input->mean : encoded->values[factor->feature].number);
    else if (average)
        value = input->levels[factor->level].share;
    else
        value = (double)(encoded->values[factor->feature].levels >> factor->level & 1);
    return factor->negated ? 1 - value : value;
}

static inline double product(const struct term_model *model, const struct term *term,
                             const struct encoded *encoded, uint64_t assumed)
{
    double value = 1;

    for (size_t i = 0; i < term->factor_count && value != 0; i++)
        value *= factor_value(model, &term->factors[i], encoded, assumed);
    return value;
}

uint64_t term_features(const struct term *term)
{
    uint64_t features = 0;

    for (size_t i = 0; i < term->factor_count; i++)
        features |= FEATURE_BIT(term->factors[i].feature);
    return features;
}

double term_value(const struct term_model *model, const struct term *term,
                  const struct encoded *encoded)
{
    return product(model, term, encoded, encoded->assumed);
}

double term_model_logit(const struct term_model *model, const struct encoded *encoded)
{
    double logit = model->intercept;

    for (size_t i = 0; i < model->term_count; i++)
        logit +=
            model->terms[i].weight * product(model, &model->terms[i], encoded, encoded->assumed);
    return logit;
}

static void add_effects(const struct term_model *model, const struct term *term,
                        const struct encoded *encoded, struct effects *effects)
{
    double value = product(model, term, encoded, encoded->assumed);
    uint64_t seen = 0;

    for (size_t i = 0; i < term->factor_count; i++) {
        const struct factor *factor = &term->factors[i];
        uint64_t bit = FEATURE_BIT(factor->feature);

        if (seen & bit)
            continue;
        seen |= bit;

        double effect =
            term->weight * (value - product(model, term, encoded, encoded->assumed | bit));

        effects->features[factor->feature] += effect;
        if (factor->feature >= FEATURE_FIRST_SET &&
            (encoded->values[factor->feature].levels >> factor->level & 1))
            effects->conditions[model->inputs[factor->feature].levels[factor->level].condition] +=
                effect;
    }
}

void term_model_effects(const struct term_model *model, const struct encoded *encoded,
                        struct effects *effects)
{
    *effects = (struct effects){0};
    for (size_t i = 0; i < model->term_count; i++)
        add_effects(model, &model->terms[i], encoded, effects);
}
