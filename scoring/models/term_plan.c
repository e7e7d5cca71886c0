/* Evaluates a term model quickly. A term's factors on one feature make a part. Many terms share
 * each part, so the parts are worked out once, and the terms are then products with no branches. */
#include "scoring/models/term_model.h"

#include "base/memory.h"

#include <stdlib.h>

struct part {
    struct term term;  /* its weight is unused */
    double typical;    /* its value for a typical stay */
    uint32_t previous; /* the last part before it on the same feature, plus 1; or 0 */
};

struct product {
    double weight;
    uint32_t count, parts[MOST_FACTORS];
};

struct term_plan {
    struct {
        struct part *items;
        size_t count, capacity;
    } parts;
    uint32_t latest[FEATURE_COUNT]; /* as `previous` */
    struct product *products;       /* shortest first, so that loop ends are easy to predict */
};

static double typical_value(const struct term_model *model, const struct term *part,
                            enum feature feature)
{
    struct encoded typical = {.assumed = feature < FEATURE_FIRST_CODE ? 0 : FEATURE_BIT(feature)};

    typical.values[feature].number = model->inputs[feature].median;
    return term_value(model, part, &typical);
}

static uint32_t find_part(const struct term_model *model, struct term_plan *plan,
                          const struct term *term, enum feature feature, struct arena *arena)
{
    struct factor factors[MOST_FACTORS];
    struct part part = {{.factors = factors}, .previous = plan->latest[feature]};

    for (size_t i = 0; i < term->factor_count; i++) {
        if (term->factors[i].feature == feature)
            factors[part.term.factor_count++] = term->factors[i];
    }
    for (uint32_t at = part.previous; at; at = plan->parts.items[at - 1].previous) {
        if (factors_equal(&plan->parts.items[at - 1].term, &part.term))
            return at - 1;
    }

    size_t size = part.term.factor_count * sizeof *factors;

    part.term.factors = memcpy(arena_alloc(arena, size), factors, size);
    part.typical = typical_value(model, &part.term, feature);
    ARENA_APPEND(arena, &plan->parts, part);
    plan->latest[feature] = (uint32_t)plan->parts.count;
    return plan->latest[feature] - 1;
}

static void plan_products(struct term_model *model, struct arena *arena)
{
    struct term_plan *plan = arena_zeroed(arena, 1, sizeof *plan);
    struct product *next = arena_zeroed(arena, model->term_count + 1, sizeof *next);

    model->plan = plan;
    plan->products = next;
    for (int length = 1; length <= MOST_FACTORS; length++) {
        for (size_t i = 0; i < model->term_count; i++) {
            uint64_t features = term_features(&model->terms[i]);

            if (__builtin_popcountll(features) != length)
                continue;
            next->weight = model->terms[i].weight;
            for (; features; features &= features - 1)
                next->parts[next->count++] = find_part(
                    model, plan, &model->terms[i], (enum feature)__builtin_ctzll(features), arena);
            next++;
        }
    }
}

void term_model_plan(struct term_model *model, struct arena *arena)
{
    (model->table->level_value ? term_model_plan_trees : plan_products)(model, arena);
}

/* The caller frees them. */
static double *part_values(const struct term_model *model, const struct encoded *encoded)
{
    const struct term_plan *plan = model->plan;
    double *values = xcalloc(plan->parts.count + 1, sizeof *values);

    for (size_t i = 0; i < plan->parts.count; i++)
        values[i] = term_value(model, &plan->parts.items[i].term, encoded);
    return values;
}

double term_model_logit(const struct term_model *model, const struct encoded *encoded)
{
    double *values = part_values(model, encoded);
    double logit = model->intercept;

    for (size_t t = 0; t < model->term_count; t++) {
        const struct product *product = &model->plan->products[t];
        double value = product->weight;

        for (size_t i = 0; i < product->count; i++)
            value *= values[product->parts[i]];
        logit += value;
    }
    free(values);
    return logit;
}

/* Adds, for each of the product's parts, the weight times all its other parts. Returns the product.
 */
static double add_slopes(const struct product *product, const double *values, double *slopes)
{
    double before[MOST_FACTORS], running = product->weight;

    for (size_t i = 0; i < product->count; i++) {
        before[i] = running;
        running *= values[product->parts[i]];
    }
    running = 1;
    for (size_t i = product->count; i-- > 0;) {
        slopes[product->parts[i]] += before[i] * running;
        running *= values[product->parts[i]];
    }
    return product->weight * running;
}

static void add_effect(const struct term_model *model, const struct term *part,
                       const struct encoded *encoded, double effect, struct effects *effects)
{
    enum feature feature = part->factors[0].feature;

    effects->features[feature] += effect;
    for (size_t i = 0; feature >= FEATURE_FIRST_SET && i < part->factor_count; i++) {
        uint8_t level = part->factors[i].level;

        if (encoded->values[feature].levels >> level & 1) {
            effects->conditions[model->inputs[feature].levels[level].condition] += effect;
            return;
        }
    }
}

double term_model_effects(const struct term_model *model, const struct encoded *encoded,
                          struct effects *effects)
{
    const struct term_plan *plan = model->plan;
    double *values = part_values(model, encoded);
    double *slopes = xcalloc(plan->parts.count + 1, sizeof *slopes);
    double logit = model->intercept;

    *effects = (struct effects){0};
    for (size_t t = 0; t < model->term_count; t++)
        logit += add_slopes(&plan->products[t], values, slopes);
    for (size_t i = 0; i < plan->parts.count; i++) {
        const struct part *part = &plan->parts.items[i];

        add_effect(model, &part->term, encoded, slopes[i] * (values[i] - part->typical), effects);
    }
    free(values);
    free(slopes);
    return logit;
}
