#include "analysis/phenotype/review_estimates.h"

#include "analysis/phenotype/model_error.h"
#include "base/memory.h"

#include <stdlib.h>

enum { DRAWS = 10000 };

/* These give the best estimate, or with `random`, one draw. */

/* A share drawn from the stratum's beta distribution, with Jeffreys's prior. That prior adds a case
 * note that is half a case. Added to each of many small strata, it would pull their sum towards a
 * half and make it look too certain. So the `peers` that are summed share one prior: the rest of
 * its pull and of its narrowing is undone. One draw may then lie outside 0 to 1. */
static double draw_share(double found, double reviewed, size_t peers, struct random *random)
{
    double share = random_beta(random, found + 0.5, reviewed - found + 0.5);

    if (reviewed == 0)
        return share;

    double mean = (found + 0.5) / (reviewed + 1), undone = 1 - 1 / (double)peers;

    return mean + undone * (found / reviewed - mean) +
           (share - mean) * sqrt(1 + undone * 2 / reviewed);
}

static double cases_by_review(const struct stratum *stratum, size_t peers, struct random *random)
{
    double found = (double)stratum->cases, reviewed = (double)stratum->reviewed;
    double people = (double)stratum->people;

    if (stratum->reviewed == stratum->people)
        return found;
    if (random)
        return people * draw_share(found, reviewed, peers, random);
    return people * (stratum->reviewed ? found / reviewed : 0.5);
}

/* Even if the model is right, the number of cases varies by chance. */
static double cases_by_model(const struct stratum *stratum, double error, struct random *random)
{
    double chance = random ? sqrt(stratum->variance) * random_normal(random) : 0;

    return fmin(fmax(error * stratum->expected_cases + chance, 0), (double)stratum->people);
}

/* The same at every site. */
static double model_error(const struct strata *strata, struct random *random)
{
    double expected = 0, coded = 0;

    for (const struct stratum *at = strata->items; at < strata->items + strata->count; at++) {
        if (at->coded)
            coded += cases_by_review(at, 1, NULL);
        else
            expected += at->expected_cases;
    }
    return random ? model_error_in_uncoded(random, expected, coded) : 1;
}

static void count_cases(double *cases, const struct strata *strata, enum uncoded_source uncoded,
                        struct random *random)
{
    double error = model_error(strata, random);
    size_t coded = 0;

    for (size_t s = 0; s < strata->count; s++)
        coded += strata->items[s].coded;
    for (size_t s = 0; s < strata->count; s++) {
        const struct stratum *stratum = &strata->items[s];

        if (stratum->coded || uncoded == UNCODED_FROM_REVIEW)
            cases[s] =
                cases_by_review(stratum, stratum->coded ? coded : strata->count - coded, random);
        else
            cases[s] = uncoded == UNCODED_FROM_MODEL ? cases_by_model(stratum, error, random) : 0;
    }
}

static void keep_within_people(double *cases, double *others)
{
    double people = *cases + *others;

    if (*cases < 0 || *others < 0) {
        *cases = *cases < 0 ? 0 : people;
        *others = people - *cases;
    }
}

static struct confusion_matrix confusion_of(const struct strata *strata,
                                            const struct cohort *algorithm, const double *cases)
{
    struct confusion_matrix confusion = {0};

    for (size_t s = 0; s < strata->count; s++)
        confusion_add(&confusion, stratum_is_flagged(&strata->items[s], algorithm),
                      (double)strata->items[s].people, cases[s]);
    keep_within_people(&confusion.tp, &confusion.fp);
    keep_within_people(&confusion.fn, &confusion.tn);
    return confusion;
}

struct reviewed_flags review_of_flags(const struct strata *strata, const struct cohort *algorithm)
{
    struct reviewed_flags flags = {0};

    for (const struct stratum *at = strata->items; at < strata->items + strata->count; at++) {
        if (stratum_is_flagged(at, algorithm)) {
            flags.strata++;
            flags.case_notes += at->reviewed;
            flags.cases += at->cases;
        }
    }
    return flags;
}

static struct performance summarise(struct reviewed_flags flags, struct confusion_matrix best,
                                    const struct confusion_matrix *draws)
{
    if (flags.strata && !flags.case_notes)
        best = (struct confusion_matrix){NAN, NAN, NAN, NAN};

    struct performance performance = performance_from_draws(best, draws, DRAWS, 0.95);

    if (reviewed_flags_are_exact(flags))
        performance.measures[PPV] =
            estimate_proportion((double)flags.cases, (double)flags.case_notes);
    return performance;
}

static double share_won(const struct confusion_matrix *best, const struct confusion_matrix *other)
{
    size_t wins = 0;

    for (size_t d = 0; d < DRAWS; d++)
        wins += ranking_beats(best[d], other[d]);
    return share_of(wins, DRAWS);
}

/* Fills in each algorithm's draws and its performance. */
static void simulate(struct performance *performances, struct confusion_matrix (*draws)[DRAWS],
                     const struct strata *strata, const struct cohorts *cohorts,
                     enum uncoded_source uncoded, uint64_t seed)
{
    const struct cohort *algorithms = cohorts->algorithms;
    double *cases = xcalloc(strata->count + 1, sizeof *cases);
    struct random streams = random_seeded(seed);

    for (size_t d = 0; d < DRAWS; d++) {
        /* The coded strata come first, so they draw alike whatever `uncoded` is. */
        struct random random = random_seeded(random_bits(&streams));

        count_cases(cases, strata, uncoded, &random);
        for (size_t a = 0; a < cohorts->algorithm_count; a++)
            draws[a][d] = confusion_of(strata, &algorithms[a], cases);
    }
    count_cases(cases, strata, uncoded, NULL);
    for (size_t a = 0; a < cohorts->algorithm_count; a++)
        performances[a] = summarise(review_of_flags(strata, &algorithms[a]),
                                    confusion_of(strata, &algorithms[a], cases), draws[a]);
    free(cases);
}

/* See model_error_in_uncoded(). */
static void allow_for_no_uncoded_cases(struct review_estimates *estimates,
                                       struct confusion_matrix (*draws)[DRAWS],
                                       const struct strata *strata, const struct cohorts *cohorts,
                                       uint64_t seed)
{
    struct ranking *ranking = &estimates->ranking;
    struct performance *if_all_coded = xcalloc(ranking->count, sizeof *if_all_coded);

    simulate(if_all_coded, draws, strata, cohorts, UNCODED_LEFT_OUT, seed);
    for (size_t a = 0; a < ranking->count; a++) {
        performance_widen(&estimates->performances[a], &if_all_coded[a]);
        ranking->beaten[a] =
            fmin(ranking->beaten[a], share_won(draws[ranking->order[0]], draws[a]));
    }
    free(if_all_coded);
}

struct review_estimates review_estimates(const struct strata *strata, const struct cohorts *cohorts,
                                         enum uncoded_source uncoded, uint64_t seed)
{
    size_t count = cohorts->algorithm_count;
    struct review_estimates estimates = {xcalloc(count, sizeof *estimates.performances)};
    struct confusion_matrix(*draws)[DRAWS] = xcalloc(count, sizeof *draws);

    simulate(estimates.performances, draws, strata, cohorts, uncoded, seed);
    estimates.ranking = ranking_start(estimates.performances, count);
    for (size_t a = 0; a < count; a++)
        estimates.ranking.beaten[a] = share_won(draws[estimates.ranking.order[0]], draws[a]);
    if (uncoded == UNCODED_FROM_MODEL)
        allow_for_no_uncoded_cases(&estimates, draws, strata, cohorts, seed);
    free(draws);
    return estimates;
}

void review_estimates_free(struct review_estimates *estimates)
{
    free(estimates->performances);
    ranking_free(&estimates->ranking);
}
