#include "analysis/fit/learners.h"

void fit_add(struct fit *sum, const struct fit *fit, double scale, struct arena *arena)
{
    sum->intercept += scale * fit->intercept;
    for (size_t i = 0; i < fit->terms.count; i++) {
        struct term term = fit->terms.items[i];
        size_t at = 0;

        while (at < sum->terms.count && !factors_equal(&sum->terms.items[at], &term))
            at++;
        term.weight *= scale;
        if (at < sum->terms.count)
            sum->terms.items[at].weight += term.weight;
        else
            ARENA_APPEND(arena, &sum->terms, term);
    }
}

struct term_model fit_to_model(const struct fit *fit, const struct term_model *inputs,
                               struct arena *arena)
{
    struct term *terms = arena_zeroed(arena, fit->terms.count + 1, sizeof *terms);
    struct term_model model = {inputs->table, 0, inputs->inputs, rounded(fit->intercept), terms};

    for (size_t i = 0; i < fit->terms.count; i++) {
        struct term term = fit->terms.items[i];

        term.weight = rounded(term.weight);
        if (term.weight == 0)
            continue;
        terms[model.term_count++] = term;
        for (size_t k = 0; k < term.factor_count; k++)
            term_model_use(&model, term.factors[k].feature);
    }
    term_model_plan(&model, arena);
    return model;
}
