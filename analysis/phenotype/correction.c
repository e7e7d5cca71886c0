#include "analysis/phenotype/correction.h"

#include "analysis/phenotype/model_error.h"
#include "analysis/phenotype/strata.h"
#include "analysis/stats/distributions.h"
#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

enum { DRAWS = 4000 };

/* The model as a test, at a cut-off on its log odds. A strict cut-off lets few look-alikes through
 * but misses mild cases, and a lenient one does the opposite. */
enum model_test {
    STRICT_TEST,  /* at the median of xSpec */
    AVERAGE_TEST, /* the mean of every cut-off from the median of the non-cases up to that */
    TEST_COUNT
};

struct tests {
    double lenient, strict;                                /* the two medians */
    double in_cases[TEST_COUNT], in_non_cases[TEST_COUNT]; /* the shares that are positive */
};

/* Some people, and the cases among them by each test and by PheValuator. */
struct tally {
    double people, by_test[TEST_COUNT], expected;
};

/* The parts that two algorithms cut the evaluation cohort into. The model errs differently in each,
 * so each is drawn by itself. */
enum part { BY_NEITHER, BY_FIRST, BY_SECOND, BY_BOTH, UNCODED, PART_COUNT };

static double test_result(const struct tests *tests, enum model_test test, double log_odds)
{
    if (log_odds >= tests->strict)
        return 1;
    if (test == STRICT_TEST || log_odds <= tests->lenient)
        return 0;
    return (log_odds - tests->lenient) / (tests->strict - tests->lenient);
}

/* The log odds of xSpec, or of the people outside xSens, in order. */
static double *sorted_log_odds(const struct cohorts *cohorts, const double *log_odds,
                               size_t everyone, bool cases, size_t *count)
{
    double *values = xcalloc(everyone, sizeof *values);

    *count = 0;
    for (size_t person = 0; person < everyone; person++) {
        if (cases ? cohorts->xspec.has[person] : !cohorts_possible_case(cohorts, person))
            values[(*count)++] = log_odds[person];
    }
    sort_numbers(values, *count);
    return values;
}

static double share_positive(const struct tests *tests, enum model_test test,
                             const double *log_odds, size_t count)
{
    double positive = 0;

    for (size_t i = 0; i < count; i++)
        positive += test_result(tests, test, log_odds[i]);
    return positive / (double)count;
}

static struct tests measure_tests(const struct cohorts *cohorts, const double *log_odds,
                                  size_t everyone)
{
    size_t case_count, non_case_count;
    double *cases = sorted_log_odds(cohorts, log_odds, everyone, true, &case_count);
    double *non_cases = sorted_log_odds(cohorts, log_odds, everyone, false, &non_case_count);
    struct tests tests = {sorted_quantile(non_cases, non_case_count, 0.5),
                          sorted_quantile(cases, case_count, 0.5)};

    for (enum model_test test = 0; test < TEST_COUNT; test++) {
        tests.in_cases[test] = share_positive(&tests, test, cases, case_count);
        tests.in_non_cases[test] = share_positive(&tests, test, non_cases, non_case_count);
    }
    free(cases);
    free(non_cases);
    return tests;
}

/* Rogan and Gladen's formula is linear, so it can be summed person by person. */
static double corrected(const struct tests *tests, enum model_test test, double log_odds)
{
    double gap = tests->in_cases[test] - tests->in_non_cases[test];

    return gap > 0 ? (test_result(tests, test, log_odds) - tests->in_non_cases[test]) / gap : 0;
}

/* One for each stratum. */
static struct tally *tally_strata(const struct strata *strata, const struct cohorts *cohorts,
                                  const struct diagnostic_model *model, size_t everyone)
{
    struct tests tests = measure_tests(cohorts, model->unseen_log_odds, everyone);
    struct tally *tallies = xcalloc(strata->count, sizeof *tallies);

    for (size_t person = 0; person < everyone; person++) {
        if (strata->of_person[person] == NOT_FOUND)
            continue;

        struct tally *tally = &tallies[strata->of_person[person]];
        double p = model->probability[person], log_odds = model->unseen_log_odds[person];
        bool sure = cohorts->xspec.has[person];

        tally->people++;
        tally->expected += p;
        /* The tests take xSpec for cases, so only PheValuator's figure can doubt them. */
        tally->by_test[STRICT_TEST] += sure ? p : corrected(&tests, STRICT_TEST, log_odds);
        tally->by_test[AVERAGE_TEST] += sure ? 1 : corrected(&tests, AVERAGE_TEST, log_odds);
    }
    return tallies;
}

static void tally_parts(struct tally parts[PART_COUNT], const struct strata *strata,
                        const struct tally *tallies, const struct cohort *first,
                        const struct cohort *second)
{
    memset(parts, 0, PART_COUNT * sizeof *parts);
    for (size_t s = 0; s < strata->count; s++) {
        const struct stratum *stratum = &strata->items[s];
        struct tally *part =
            &parts[stratum->coded ? BY_FIRST * stratum_is_flagged(stratum, first) +
                                        BY_SECOND * stratum_is_flagged(stratum, second)
                                  : UNCODED];

        part->people += tallies[s].people;
        part->expected += tallies[s].expected;
        for (enum model_test test = 0; test < TEST_COUNT; test++)
            part->by_test[test] += tallies[s].by_test[test];
    }
}

/* The best estimate, or with `random`, one draw. The upper limit is everyone, since a thin record
 * cannot show that a coded person is not a case. */
static double coded_cases(const struct tally *part, struct random *random)
{
    double middle = fmin(fmax(part->by_test[AVERAGE_TEST], 0), part->people);
    double least = fmin(fmax(fmin(part->by_test[STRICT_TEST], part->expected), 0), middle);

    if (!random || part->people == 0)
        return middle;

    double cases = model_error_draw(random, least, middle, part->people);

    /* With sampling error, which is the larger doubt in a part of few people. */
    return part->people * random_beta(random, cases + 0.5, fmax(part->people - cases, 0) + 0.5);
}

static double uncoded_cases(const struct tally parts[PART_COUNT], struct random *random)
{
    double expected = parts[UNCODED].expected, coded = 0;

    if (!random)
        return expected;
    for (enum part part = 0; part < UNCODED; part++)
        coded += coded_cases(&parts[part], NULL);
    return fmin(expected * model_error_in_uncoded(random, expected, coded), parts[UNCODED].people);
}

struct pair {
    struct confusion_matrix first, second;
};

static struct pair judge_pair(const struct tally parts[PART_COUNT], struct random *random)
{
    struct pair pair = {0};

    for (enum part part = 0; part < PART_COUNT; part++) {
        double cases =
            part == UNCODED ? uncoded_cases(parts, random) : coded_cases(&parts[part], random);

        confusion_add(&pair.first, part == BY_FIRST || part == BY_BOTH, parts[part].people, cases);
        confusion_add(&pair.second, part == BY_SECOND || part == BY_BOTH, parts[part].people,
                      cases);
    }
    return pair;
}

static struct performance judge(const struct tally parts[PART_COUNT], struct random random)
{
    struct confusion_matrix *draws = xcalloc(DRAWS, sizeof *draws);

    for (size_t d = 0; d < DRAWS; d++)
        draws[d] = judge_pair(parts, &random).first;

    struct performance performance =
        performance_from_draws(judge_pair(parts, NULL).first, draws, DRAWS, CORRECTION_LEVEL);

    free(draws);
    return performance;
}

static double share_won_by_first(const struct tally parts[PART_COUNT], struct random random)
{
    size_t wins = 0;

    for (size_t d = 0; d < DRAWS; d++) {
        struct pair pair = judge_pair(parts, &random);

        wins += ranking_beats(pair.first, pair.second);
    }
    return share_of(wins, DRAWS);
}

/* For the other end of each range: see model_error_in_uncoded(). */
static void expect_no_uncoded_cases(struct tally parts[PART_COUNT])
{
    parts[UNCODED].expected = 0;
}

struct correction correction_run(const struct extract *extract, const struct cohorts *cohorts,
                                 const struct diagnostic_model *model, uint64_t seed)
{
    assert(!model->is_weak);

    const struct cohort *algorithms = cohorts->algorithms;
    size_t count = cohorts->algorithm_count;
    struct strata strata = strata_build(extract, cohorts, false);
    struct tally *tallies = tally_strata(&strata, cohorts, model, extract->data.people.count);
    struct correction correction = {xcalloc(count, sizeof *correction.performances)};
    struct tally parts[PART_COUNT];

    for (size_t a = 0; a < count; a++) {
        tally_parts(parts, &strata, tallies, &algorithms[a], &algorithms[a]);
        correction.performances[a] = judge(parts, random_seeded(seed));
        expect_no_uncoded_cases(parts);

        struct performance if_all_coded = judge(parts, random_seeded(seed));

        performance_widen(&correction.performances[a], &if_all_coded);
    }
    correction.ranking = ranking_start(correction.performances, count);
    for (size_t a = 0; a < count; a++) {
        tally_parts(parts, &strata, tallies, &algorithms[correction.ranking.order[0]],
                    &algorithms[a]);

        double won = share_won_by_first(parts, random_seeded(seed));

        expect_no_uncoded_cases(parts);
        correction.ranking.beaten[a] = fmin(won, share_won_by_first(parts, random_seeded(seed)));
    }
    free(tallies);
    strata_free(&strata);
    return correction;
}

void correction_free(struct correction *correction)
{
    free(correction->performances);
    ranking_free(&correction->ranking);
}
