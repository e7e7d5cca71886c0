#include "analysis/phenotype/reports/model_section.h"
#include "analysis/phenotype/reports/parts.h"
#include "base/memory.h"

#include <stdlib.h>

static const char *const known_biases[] = {
    "PPV is understated. The model may not see the defining codes, so a true case with a thin "
    "record gets a low probability. Against published case note reviews, the first version of "
    "PheValuator was a median of 21 points low (Swerdel et al. 2022), and on simulated heart "
    "attacks this one is about 16 points low. Specificity is understated for the same reason.",
    "Sensitivity can be out either way. Cases that leave no trace in these records, such as those "
    "treated elsewhere, cannot be seen, and mimics that get the same treatment count as cases.",
    "The model learns from the surest cases, which are also the most severe and the most fully "
    "recorded. It favours algorithms that resemble xSpec.",
    "The prevalence is an input, not a finding. If it is set too high, PPV rises and sensitivity "
    "falls.",
    "The intervals show sampling error alone. These biases are often far larger.",
};

static void add_biases(struct report *report)
{
    struct json *json = report_json(report);

    report_heading(report, "Where PheValuator is known to be biased");
    json_open_array(json, "known_biases");
    for (size_t i = 0; i < COUNT_OF(known_biases); i++) {
        report_paragraph(report, "%s", known_biases[i]);
        json_string(json, NULL, known_biases[i]);
    }
    json_close_array(json);
}

static void add_json(struct json *json, const struct model_options *options,
                     const struct cohorts *cohorts, const struct evaluation *evaluation)
{
    json_count(json, "evaluated", evaluation->people);
    json_number(json, "expected_cases", evaluation->expected_cases);
    json_open_object(json, "algorithms");
    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        parts_json_open_algorithm(json, &cohorts->algorithms[a]);
        performance_json_members(json, &evaluation->expected[a]);
        json_open_array(json, "cut_points");
        for (size_t c = 0; c < options->cut_point_count; c++) {
            json_open_object(json, NULL);
            json_number(json, "cut_point", options->cut_points[c]);
            performance_json_members(json, &evaluation->at_cut_point[a][c]);
            json_close_object(json);
        }
        json_close_array(json);
        json_close_object(json);
    }
    json_close_object(json);
}

static void add_estimates(struct report *report, const struct cohorts *cohorts,
                          const struct evaluation *evaluation, size_t least)
{
    report_heading(report, "Estimated performance");
    report_paragraph(report, "Among the %s people evaluated, the model expects %s cases (%s).",
                     figure_count(evaluation->people).text,
                     figure_count((size_t)llround(evaluation->expected_cases)).text,
                     figure_percent(evaluation->expected_cases / (double)evaluation->people).text);
    parts_add_measures(report, cohorts, evaluation->expected, least);
    parts_add_forest(report, cohorts, evaluation->expected, SENSITIVITY, least);
    parts_add_forest(report, cohorts, evaluation->expected, PPV, least);
    report_subheading(report, "Expected confusion matrix");
    parts_add_confusion(report, cohorts, evaluation->expected, least);
    report_note(report, "A flagged person with probability p adds p to TP and 1 - p to FP; anyone "
                        "else adds p to FN and 1 - p to TN. Brackets hold exact 95%% intervals.");
}

static void add_cut_points(struct report *report, const struct model_options *options,
                           const struct cohorts *cohorts, const struct evaluation *evaluation,
                           size_t least)
{
    struct performance *performances = xcalloc(cohorts->algorithm_count, sizeof *performances);

    for (size_t c = 0; c < options->cut_point_count; c++) {
        for (size_t a = 0; a < cohorts->algorithm_count; a++)
            performances[a] = evaluation->at_cut_point[a][c];
        report_subheading(report, "With a cut-point: a case is anyone at %g%% or more",
                          100 * options->cut_points[c]);
        parts_add_measures(report, cohorts, performances, least);
    }
    free(performances);
}

/* Nearly all of xSpec are cases, so how far the model falls short on them hints at its bias. */
static void add_verdict(struct report *report, const struct group_summary *xspec)
{
    struct buffer hint = {0};

    if (xspec->people)
        buffer_printf(&hint, " Here it gives even the surest cases a mean probability of %s.",
                      figure_percent(xspec->expected_cases / (double)xspec->people).text);
    report_verdict(
        report, VERDICT_CAUTION, "Estimated by a model, and biased: PPV is too low",
        "No case note was read. The model often puts PPV 15 to 30 points too low.%s Use "
        "these figures to compare algorithms. A review of about 300 case notes removes the "
        "bias in PPV: see 'acuity phenotype sample'.",
        buffer_string(&hint));
    buffer_free(&hint);
}

struct report *evaluation_report(const struct extract *extract, const struct cohorts *cohorts,
                                 const struct diagnostic_model *model, uint64_t seed)
{
    struct report *report = parts_start("Phenotype evaluation by PheValuator", extract);
    struct evaluation evaluation = evaluation_run(extract, cohorts, model, seed);

    json_count(report_json(report), "seed", seed);
    model_section_add_warning(report, model);
    add_verdict(report, &evaluation.groups[GROUP_XSPEC]);
    add_json(report_json(report), &extract->study->model, cohorts, &evaluation);
    parts_json_cohorts(report_json(report), extract, cohorts);
    add_estimates(report, cohorts, &evaluation, extract->least_shown);
    add_cut_points(report, &extract->study->model, cohorts, &evaluation, extract->least_shown);
    model_section_add(report, extract, model, &evaluation);
    add_biases(report);
    report_page_only(report, true);
    parts_add_attrition(report, extract, cohorts);
    parts_add_code_sets(report, extract);
    report_page_only(report, false);
    evaluation_free(&evaluation);
    return count_finish(report, &extract->data, extract->least_shown);
}
