#include "analysis/phenotype/review_estimates.h"

#include "analysis/stats/random.h"
#include "base/memory.h"

#include <stdlib.h>

enum { DRAWS = 10000 };

/* Even if the model is right, the number of cases varies by chance. */
static double cases_by_model(const struct stratum *stratum, struct random *random)
{
    double chance = random ? sqrt(stratum->variance) * random_normal(random) : 0;

    return fmin(fmax(stratum->expected_cases + chance, 0), (double)stratum->people);
}

/* Fills in each stratum's cases: the best estimate, or with `random`, one draw. */
static void count_cases(double *cases, const struct strata *strata, enum uncoded_source uncoded,
                        struct random *random)
{
    for (size_t s = 0; s < strata->count; s++) {
        const struct stratum *stratum = &strata->items[s];
        double found = (double)stratum->cases, reviewed = (double)stratum->reviewed;
        double people = (double)stratum->people;

        if (!stratum->coded && uncoded == UNCODED_FROM_MODEL)
            cases[s] = cases_by_model(stratum, random);
        else if (stratum->reviewed == stratum->people)
            cases[s] = found;
        else if (random)
            cases[s] = people * random_beta(random, found + 0.5, reviewed - found + 0.5);
        else
            cases[s] = people * (stratum->reviewed ? found / reviewed : 0.5);
    }
}

static struct confusion_matrix confusion_of(const struct strata *strata,
                                            const struct cohort *algorithm, const double *cases)
{
    struct confusion_matrix confusion = {0};

    for (size_t s = 0; s < strata->count; s++)
        confusion_add(&confusion, stratum_is_flagged(&strata->items[s], algorithm),
                      (double)strata->items[s].people, cases[s]);
    return confusion;
}

static struct estimate estimate_measure(struct confusion_matrix best,
                                        const struct confusion_matrix *draws, enum measure measure)
{
    double value = confusion_measure(best, measure), *values = xcalloc(DRAWS, sizeof *values);
    struct estimate estimate = NO_ESTIMATE;
    size_t count = 0;

    for (size_t d = 0; d < DRAWS; d++) {
        values[count] = confusion_measure(draws[d], measure);
        if (!isnan(values[count]))
            count++;
    }
    if (!isnan(value) && count) {
        estimate = estimate_from_draws(value, values, count);
        /* Draws never quite reach 0 or 1, and an estimate can. */
        estimate.low = fmin(estimate.low, value);
        estimate.high = fmax(estimate.high, value);
    }
    free(values);
    return estimate;
}

static struct review_estimate summarise(const struct strata *strata, const struct cohort *algorithm,
                                        struct confusion_matrix best,
                                        const struct confusion_matrix *draws)
{
    struct review_estimate estimate = {.performance.confusion = best};
    size_t flagged_strata = 0;

    for (const struct stratum *at = strata->items; at < strata->items + strata->count; at++) {
        if (stratum_is_flagged(at, algorithm)) {
            flagged_strata++;
            estimate.case_notes += at->reviewed;
            estimate.cases += at->cases;
        }
    }

    bool unseen = flagged_strata && !estimate.case_notes;

    if (unseen)
        estimate.performance.confusion = (struct confusion_matrix){NAN, NAN, NAN, NAN};
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        estimate.performance.measures[measure] =
            unseen ? NO_ESTIMATE : estimate_measure(best, draws, measure);
    estimate.ppv_is_exact = flagged_strata == 1 && !unseen;
    if (estimate.ppv_is_exact)
        estimate.performance.measures[PPV] =
            estimate_proportion((double)estimate.cases, (double)estimate.case_notes);
    return estimate;
}

struct review_estimate *review_estimates(const struct strata *strata, const struct cohorts *cohorts,
                                         enum uncoded_source uncoded, uint64_t seed)
{
    size_t count = cohorts->algorithm_count;
    struct review_estimate *estimates = xcalloc(count, sizeof *estimates);
    struct confusion_matrix(*draws)[DRAWS] = xcalloc(count, sizeof *draws);
    double *cases = xcalloc(strata->count + 1, sizeof *cases);
    struct random streams = random_seeded(seed);

    for (size_t d = 0; d < DRAWS; d++) {
        /* The coded strata come first, so they draw alike whatever `uncoded` is. */
        struct random random = random_seeded(random_bits(&streams));

        count_cases(cases, strata, uncoded, &random);
        for (size_t a = 0; a < count; a++)
            draws[a][d] = confusion_of(strata, &cohorts->algorithms[a], cases);
    }
    count_cases(cases, strata, uncoded, NULL);
    for (size_t a = 0; a < count; a++) {
        const struct cohort *algorithm = &cohorts->algorithms[a];

        estimates[a] =
            summarise(strata, algorithm, confusion_of(strata, algorithm, cases), draws[a]);
    }
    free(cases);
    free(draws);
    return estimates;
}
