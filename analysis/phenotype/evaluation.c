#include "analysis/phenotype/evaluation.h"

#include "analysis/stats/random.h"
#include "base/memory.h"

#include <stdlib.h>

/* Selection sampling (Knuth's algorithm S), which keeps people in order. */
static struct index_list choose_people(const struct cohort *cohort, size_t most, uint64_t seed)
{
    struct index_list chosen = {0};
    struct random random = random_seeded(~seed); /* not the stream that chose the training people */
    size_t wanted = LESSER(most, cohort->size), left = cohort->size;

    for (uint32_t person = 0; chosen.count < wanted; person++) {
        if (cohort->has[person] && random_below(&random, left--) < wanted - chosen.count)
            LIST_APPEND(&chosen, person);
    }
    return chosen;
}

/* A cut-point of 0 stands for the expected value. */
static struct performance judge(const struct cohort *algorithm, const struct index_list *people,
                                const double *probability, double cut_point)
{
    struct confusion_matrix confusion = {0};

    for (size_t i = 0; i < people->count; i++) {
        double p = probability[people->items[i]];

        confusion_add(&confusion, algorithm->has[people->items[i]], 1,
                      cut_point > 0 ? p >= cut_point : p);
    }
    return performance_of(confusion);
}

static void summarise(struct evaluation *evaluation, const struct cohorts *cohorts, uint32_t person,
                      double p)
{
    struct group_summary *group =
        &evaluation->groups[cohorts->xspec.has[person]   ? GROUP_XSPEC
                            : cohorts->xsens.has[person] ? GROUP_XSENS_ONLY
                                                         : GROUP_OUTSIDE];

    evaluation->expected_cases += p;
    group->expected_cases += p;
    group->people++;
    group->uncertain += p >= 0.3 && p <= 0.7;
    group->bins[LESSER((int)(p * PROBABILITY_BINS), PROBABILITY_BINS - 1)]++;
}

struct evaluation evaluation_run(const struct extract *extract, const struct cohorts *cohorts,
                                 const struct diagnostic_model *model, uint64_t seed)
{
    const struct model_options *options = &extract->study->model;
    struct index_list people =
        choose_people(&cohorts->evaluation, (size_t)options->most_evaluated, seed);
    struct evaluation evaluation = {
        .people = people.count,
        .expected = xcalloc(cohorts->algorithm_count, sizeof *evaluation.expected),
        .at_cut_point = xcalloc(cohorts->algorithm_count, sizeof *evaluation.at_cut_point),
    };

    for (size_t i = 0; i < people.count; i++)
        summarise(&evaluation, cohorts, people.items[i], model->probability[people.items[i]]);
    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        evaluation.expected[a] = judge(&cohorts->algorithms[a], &people, model->probability, 0);
        for (size_t c = 0; c < options->cut_point_count; c++)
            evaluation.at_cut_point[a][c] =
                judge(&cohorts->algorithms[a], &people, model->probability, options->cut_points[c]);
    }
    free(people.items);
    return evaluation;
}

void evaluation_free(struct evaluation *evaluation)
{
    free(evaluation->expected);
    free(evaluation->at_cut_point);
}
