#include "cli/analysis/phenotype.h"

static struct report *evaluate(struct phenotyping *run, uint64_t seed)
{
    struct diagnostic_model model = {0};
    struct report *report = NULL;

    if (!phenotyping_read(run, (struct extract_needs){.features = true}))
        return NULL;
    if (!run->cohorts.evaluation.size)
        error_set(&run->error, "%s: the evaluation cohort holds nobody", run->study.path);
    else if (diagnostic_fit(&model, &run->extract, &run->cohorts, seed, &run->error))
        report = evaluation_report(&run->extract, &run->cohorts, &model, seed);
    diagnostic_free(&model);
    return report;
}

int phenotype_evaluate(int argc, char **argv)
{
    struct phenotyping run = {0};
    int64_t seed = 1;
    double cut_point = NAN;
    const struct option_row options[] = {
        OMOP_OPTION_ROWS(&run),
        {"cut-point", 0, "P",
         "also count as cases those at P or more; default: the study's, or 0.5",
         .real = &cut_point},
        {"seed", 0, "N", "for the training sample and its folds; default: 1", .integer = &seed},
        PUBLISH_OPTION_ROWS(&run.publish),
        {0},
    };
    const struct usage usage = {
        "acuity phenotype evaluate",
        "STUDY.yaml",
        "Says which algorithm is best and whether its lead is clear, with a range for\n"
        "each one's sensitivity and PPV. A model, trained on the surest cases and\n"
        "non-cases, stands in for reviewers. PheValuator's own figures follow.",
        options,
        1,
        1};
    struct operands operands = phenotyping_options(&run, &usage, argc, argv);

    if (cut_point <= 0 || cut_point >= 1)
        usage_error(&usage, "--cut-point must be above 0 and below 1");
    if (!study_load(&run.study, operands.items[0], &run.error))
        return phenotyping_finish(&run, NULL);
    if (!isnan(cut_point)) {
        run.study.model.cut_points[0] = cut_point;
        run.study.model.cut_point_count = 1;
    }
    return phenotyping_finish(&run, evaluate(&run, (uint64_t)seed));
}
