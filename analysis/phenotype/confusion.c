#include "analysis/phenotype/confusion.h"

#include "analysis/stats/distributions.h"
#include "base/memory.h"

#include <stdlib.h>

struct share {
    double part, rest;
};

/* F1 is no share, but rises with this one: see from_share(). */
static struct share share_behind(struct confusion_matrix m, enum measure measure)
{
    const struct share shares[MEASURE_COUNT] = {
        [SENSITIVITY] = {m.tp, m.fn}, [SPECIFICITY] = {m.tn, m.fp}, [PPV] = {m.tp, m.fp},
        [NPV] = {m.tn, m.fn},         [F1] = {m.tp, m.fp + m.fn},
    };

    return shares[measure];
}

static double from_share(double share, enum measure measure)
{
    return measure == F1 ? 2 * share / (1 + share) : share;
}

double confusion_measure(struct confusion_matrix confusion, enum measure measure)
{
    struct share share = share_behind(confusion, measure);
    double whole = share.part + share.rest;

    return whole > 0 ? from_share(share.part / whole, measure) : NAN;
}

/* A sum of probabilities that should be whole can fall a rounding error short. */
static double cut_down(double count)
{
    return floor(count + 1e-6);
}

static struct estimate estimate_measure(struct confusion_matrix confusion, enum measure measure)
{
    struct share share = share_behind(confusion, measure);
    double value = confusion_measure(confusion, measure), whole = cut_down(share.part + share.rest);

    if (isnan(value))
        return NO_ESTIMATE;
    if (whole < 1)
        return (struct estimate){value, 0, 1, NAN};

    struct estimate exact = estimate_proportion(cut_down(share.part), whole);

    return (struct estimate){value, fmin(value, from_share(exact.low, measure)),
                             fmax(value, from_share(exact.high, measure)), NAN};
}

struct performance performance_of(struct confusion_matrix confusion)
{
    struct performance performance = {confusion};

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        performance.measures[measure] = estimate_measure(confusion, measure);
    return performance;
}

struct performance performance_from_draws(struct confusion_matrix best,
                                          const struct confusion_matrix *draws, size_t count,
                                          double level)
{
    struct performance performance = {best};
    double *values = xcalloc(count, sizeof *values);

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        double value = confusion_measure(best, measure);
        size_t known = 0;

        for (size_t d = 0; d < count; d++) {
            values[known] = confusion_measure(draws[d], measure);
            if (!isnan(values[known]))
                known++;
        }
        performance.measures[measure] = NO_ESTIMATE;
        if (isnan(value) || !known)
            continue;
        sort_numbers(values, known);
        /* Draws never quite reach 0 or 1, and an estimate can. */
        performance.measures[measure] =
            (struct estimate){value, fmin(value, sorted_quantile(values, known, (1 - level) / 2)),
                              fmax(value, sorted_quantile(values, known, (1 + level) / 2)), NAN};
    }
    free(values);
    return performance;
}

void performance_widen(struct performance *performance, const struct performance *other)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        struct estimate *estimate = &performance->measures[measure];

        if (isnan(estimate->value))
            continue;
        estimate->low = fmin(estimate->low, other->measures[measure].low);
        estimate->high = fmax(estimate->high, other->measures[measure].high);
    }
}

void performance_json_members(struct json *json, const struct performance *performance)
{
    static const char *const keys[MEASURE_COUNT] = {"sensitivity", "specificity", "ppv", "npv",
                                                    "f1"};

    json_number(json, "tp", performance->confusion.tp);
    json_number(json, "fp", performance->confusion.fp);
    json_number(json, "fn", performance->confusion.fn);
    json_number(json, "tn", performance->confusion.tn);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        estimate_json(json, keys[measure], performance->measures[measure]);
}

void performance_json(struct json *json, const char *key, const struct performance *performance)
{
    json_open_object(json, key);
    performance_json_members(json, performance);
    json_close_object(json);
}
