#include "analysis/fit/basis.h"

#include <math.h>

enum { MOST_KNOTS = 8 };

/* A number gives a ramp from each knot to the next, or one over its whole range if it has no knots.
 * A code or a set gives a factor for each of its levels. */
struct shape {
    enum feature feature;
    size_t knot_count;
    double knots[MOST_KNOTS];
};

#define KNOTS(...)                                                                                 \
    sizeof((double[]){__VA_ARGS__}) / sizeof(double),                                              \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* The features that Haidar and Manzur name. They rank the discharge type as one input, where they
 * rank each age group apart, so it is taken as one number; as separate codes it would give about
 * 0.01 more AUC. Glucose is 0, 1 or 3 and HbA1c 0, 1 or 10, with untested as 0. The age groups are
 * under 30, 30 to 59, and 60 or over. The diagnosis group, of nine, is that of the first diagnosis,
 * unless the second and third share one. Total procedures include laboratory tests. */
static const enum feature published[] = {
    FEATURE_LAE,
    FEATURE_TOTAL_VISITS,
    FEATURE_DOSE_CHANGE,
    FEATURE_GLUCOSE_LEVEL,
    FEATURE_HBA1C_LEVEL,
    FEATURE_AGAINST_ADVICE,
    FEATURE_AGE_GROUP,
    FEATURE_DIAGNOSIS_GROUP,
    FEATURE_DISCHARGE_NUMBER,
    FEATURE_DIABETES_MEDICATION,
};

/* Where a feed lacks the first of a pair, which is a local observation, the second stands in. */
static const enum feature published_pairs[][2] = {
    {FEATURE_TOTAL_PROCEDURES, FEATURE_PROCEDURES},
    {FEATURE_NUM_DIAGNOSES, FEATURE_CODED_DIAGNOSES},
};

/* The ridge penalty on a ramp's weight is one on the rise between two knots, so the curves are
 * smooth, and flat where there are few stays. */
static const struct shape splines[] = {
    {FEATURE_INPATIENT_STAYS, KNOTS(0, 1, 2, 3, 5, 8, 12)},
    {FEATURE_EMERGENCY_VISITS, KNOTS(0, 1, 2, 4, 8, 16)},
    {FEATURE_OUTPATIENT_VISITS, KNOTS(0, 1, 3, 8, 16)},
    {FEATURE_LENGTH_OF_STAY, KNOTS(0, 1, 2, 4, 7, 14, 28)},
    {FEATURE_AGE, KNOTS(15, 35, 55, 65, 75, 85, 95)},
    {FEATURE_CHARLSON, KNOTS(0, 1, 2, 3, 5, 8, 12)},
    {FEATURE_PROCEDURES, KNOTS(0, 1, 3, 6)},
    {FEATURE_NUM_MEDICATIONS, KNOTS(0, 8, 14, 20, 40)},
    {FEATURE_NUM_DIAGNOSES, KNOTS(1, 5, 9, 16, 30)},
    {FEATURE_TOTAL_PROCEDURES, KNOTS(0, 30, 60, 120)},
    {FEATURE_DIABETES_MEDICATION},
    {FEATURE_MEDICATION_CHANGED},
    {FEATURE_INSULIN},
    {FEATURE_SEX},
    {FEATURE_ADMISSION_TYPE},
    {FEATURE_ADMISSION_SOURCE},
    {FEATURE_SERVICE},
    {FEATURE_DISCHARGE},
    {FEATURE_GLUCOSE},
    {FEATURE_HBA1C},
    {FEATURE_PRINCIPAL_CONDITION},
    {FEATURE_CONDITIONS},
};

/* Each of these is crossed with every later one. */
static const struct shape crossed[] = {
    {FEATURE_DISCHARGE},
    {FEATURE_INPATIENT_STAYS, KNOTS(0, 2, 6)},
    {FEATURE_AGE, KNOTS(45, 85)},
    {FEATURE_LENGTH_OF_STAY, KNOTS(1, 8)},
    {FEATURE_CHARLSON, KNOTS(1, 5)},
};

/* A feed that gives only the first few diagnoses of each stay says nothing by their number. */
static const struct shape full_coding = {FEATURE_CODED_DIAGNOSES, KNOTS(1, 5, 9, 16, 30)};

struct factors {
    struct factor items[MOST_LEVELS];
    size_t count;
};

static struct factors factors_of(const struct shape *shape, const struct term_model *inputs)
{
    const struct term_input *input = &inputs->inputs[shape->feature];
    struct factor factor = {shape->feature, .low = input->least, .high = input->most};
    struct factors factors = {0};

    if (!(inputs->used & FEATURE_BIT(shape->feature)))
        return factors;
    if (shape->feature < FEATURE_FIRST_CODE && shape->knot_count == 0)
        factors.items[factors.count++] = factor;
    for (size_t i = 1; i < shape->knot_count; i++) {
        factor.low = fmax(shape->knots[i - 1], input->least);
        factor.high = fmin(shape->knots[i], input->most);
        if (factor.high > factor.low)
            factors.items[factors.count++] = factor;
    }
    for (; factor.level < input->level_count; factor.level++)
        factors.items[factors.count++] = factor;
    return factors;
}

static void add_term(struct terms *terms, double scale, const struct factor *factors, size_t count,
                     struct arena *arena)
{
    struct factor *copy = arena_alloc(arena, count * sizeof *copy);

    memcpy(copy, factors, count * sizeof *copy);
    ARENA_APPEND(arena, terms, ((struct term){scale, copy, count}));
}

static void add_shape(struct terms *terms, const struct shape *shape, double scale,
                      const struct term_model *inputs, struct arena *arena)
{
    struct factors factors = factors_of(shape, inputs);

    for (size_t i = 0; i < factors.count; i++)
        add_term(terms, scale, &factors.items[i], 1, arena);
}

static void add_crossing(struct terms *terms, const struct shape *a, const struct shape *b,
                         const struct term_model *inputs, struct arena *arena)
{
    struct factors first = factors_of(a, inputs), second = factors_of(b, inputs);

    for (size_t i = 0; i < first.count; i++) {
        for (size_t k = 0; k < second.count; k++)
            add_term(terms, 1, (struct factor[]){first.items[i], second.items[k]}, 2, arena);
    }
}

/* A ramp over a number's whole range has a weight as large as that range, so it is penalised as a
 * weight for each unit would be. */
static void add_linear(struct terms *terms, enum feature feature, const struct term_model *inputs,
                       struct arena *arena)
{
    const struct term_input *input = &inputs->inputs[feature];

    add_shape(terms, &(struct shape){feature}, fmax(1, input->most - input->least), inputs, arena);
}

static void add_published(struct terms *terms, const struct term_model *inputs, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(published); i++)
        add_linear(terms, published[i], inputs, arena);
    for (size_t i = 0; i < COUNT_OF(published_pairs); i++) {
        bool absent = !(inputs->used & FEATURE_BIT(published_pairs[i][0]));

        add_linear(terms, published_pairs[i][absent], inputs, arena);
    }
}

static void add_splines(struct terms *terms, const struct term_model *inputs, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(splines); i++)
        add_shape(terms, &splines[i], 1, inputs, arena);
    if (inputs->inputs[full_coding.feature].most > full_coding.knots[1])
        add_shape(terms, &full_coding, 1, inputs, arena);
    for (size_t a = 0; a < COUNT_OF(crossed); a++) {
        for (size_t b = a + 1; b < COUNT_OF(crossed); b++)
            add_crossing(terms, &crossed[a], &crossed[b], inputs, arena);
    }
}

struct terms basis_terms(enum basis basis, const struct term_model *inputs, struct arena *arena)
{
    struct terms terms = {0};

    (basis == BASIS_PUBLISHED ? add_published : add_splines)(&terms, inputs, arena);
    return terms;
}
