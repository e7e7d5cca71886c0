#include "analysis/phenotype/confusion.h"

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
