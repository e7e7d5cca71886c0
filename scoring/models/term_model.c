#include "scoring/models/term_model.h"

static const char *name_of(unsigned feature)
{
    return feature_rows[feature].name;
}

const struct feature_table readmission_table = {FEATURE_COUNT, FEATURE_FIRST_CODE, name_of};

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
    *encoded = (struct encoded){.assumed = (uint64_t)model->used & ~features->known};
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
                                  const struct encoded *encoded)
{
    const struct term_input *input = &model->inputs[factor->feature];
    bool average = encoded->assumed & FEATURE_BIT(factor->feature);
    double value;

    if (factor->feature < FEATURE_FIRST_CODE)
        value = ramp(factor, average ? input->mean : encoded->values[factor->feature].number);
    else if (average)
        value = input->levels[factor->level].share;
    else
        value = (double)(encoded->values[factor->feature].levels >> factor->level & 1);
    return factor->negated ? 1 - value : value;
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
    double value = 1;

    for (size_t i = 0; i < term->factor_count; i++)
        value *= factor_value(model, &term->factors[i], encoded);
    return value;
}

bool factors_equal(const struct term *a, const struct term *b)
{
    if (a->factor_count != b->factor_count)
        return false;
    for (size_t i = 0; i < a->factor_count; i++) {
        const struct factor *x = &a->factors[i], *y = &b->factors[i];

        if (x->feature != y->feature || x->negated != y->negated || x->level != y->level ||
            x->unknown_is_above != y->unknown_is_above || x->low != y->low || x->high != y->high)
            return false;
    }
    return true;
}
