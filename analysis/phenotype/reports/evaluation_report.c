#include "analysis/phenotype/correction.h"
#include "analysis/phenotype/reports/model_section.h"
#include "analysis/phenotype/reports/ranking_section.h"
#include "base/memory.h"

#include <stdlib.h>

static const char *const known_biases[] = {
    "PPV is understated. The model may not see the defining codes, so a true case with a thin "
    "record gets a low probability. Against published case note reviews, the first version of "
    "PheValuator was a median of 21 points low (Swerdel et al. 2022), and on simulated heart "
    "attacks this one is about 19 points low. Specificity is understated for the same reason.",
    "Sensitivity can be out either way. Cases that leave no trace in these records, such as those "
    "treated elsewhere, cannot be seen, and mimics that get the same treatment count as cases.",
    "The model learns from the surest cases, which are also the most severe and the most fully "
    "recorded. It favours algorithms that resemble xSpec.",
    "The prevalence is an input, not a finding. If it is set too high, PPV rises and sensitivity "
    "falls.",
    "Its intervals show sampling error alone. These biases are often far larger.",
};

struct findings {
    const struct cohorts *cohorts;
    const struct model_options *options;
    struct evaluation evaluation;
    struct correction correction; /* zeroed if the model is weak */
    struct disclosure disclosure;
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

static void add_json(struct json *json, const struct findings *findings)
{
    const struct evaluation *evaluation = &findings->evaluation;

    json_count(json, "evaluated", evaluation->people);
    json_number(json, "expected_cases", evaluation->expected_cases);
    json_open_object(json, "algorithms");
    for (size_t a = 0; a < findings->cohorts->algorithm_count; a++) {
        parts_json_open_algorithm(json, &findings->cohorts->algorithms[a]);
        if (findings->correction.performances)
            performance_json(json, "corrected", &findings->correction.performances[a]);
        performance_json_members(json, &evaluation->expected[a]);
        json_open_array(json, "cut_points");
        for (size_t c = 0; c < findings->options->cut_point_count; c++) {
            json_open_object(json, NULL);
            json_number(json, "cut_point", findings->options->cut_points[c]);
            performance_json_members(json, &evaluation->at_cut_point[a][c]);
            json_close_object(json);
        }
        json_close_array(json);
        json_close_object(json);
    }
    json_close_object(json);
}

static void add_corrected(struct report *report, const struct findings *findings)
{
    const struct ranking_section section = {
        {findings->cohorts, findings->correction.performances, findings->disclosure},
        &findings->correction.ranking,
        "corrected",
        "No case note was read: this rests on a model.",
        "Take these as a short list. The model favours whichever is most like xSpec, and on "
        "invented data with random settings the first was the true best only about half the time. "
        "A review of about 300 case notes is far more exact: see 'acuity phenotype sample'.",
    };

    ranking_section_add_verdict(report, &section);
    report_heading(report, "Likely performance");
    report_paragraph(
        report,
        "These figures are corrected for the errors of the model. Go by the range, and not by the "
        "figure before it. The ranges rest on assumed limits, and have been checked only on "
        "invented data, where they held the truth at least eight times in ten overall. They are "
        "wide because records alone cannot tell a mild case from a look-alike, and more people "
        "will not narrow them. The top of each sensitivity's range supposes that every case has a "
        "code. Sensitivity can lie below its range if half the cases have no code, and PPV if most "
        "coded stays are look-alikes. Only case notes can show either.");
    ranking_section_add_table(report, &section);
    measures_add_plots(report, &section.measured);
    report_page_only(report, true);
    report_subheading(report, "With specificity and NPV");
    measures_add_table(report, &section.measured);
    report_page_only(report, false);
}

static void add_published(struct report *report, const struct findings *findings)
{
    const struct evaluation *evaluation = &findings->evaluation;
    const struct measured measured = {findings->cohorts, evaluation->expected,
                                      findings->disclosure};

    report_heading(report, "PheValuator's figures, uncorrected");
    report_paragraph(
        report,
        "Use these only to compare with published studies. Their PPV is often 15 to "
        "30 points too low, and they can put algorithms in the wrong order. Among the "
        "%s people evaluated, the model expects %s cases (%s).",
        count_shown(evaluation->people, findings->disclosure).text,
        count_shown((size_t)llround(evaluation->expected_cases), findings->disclosure).text,
        figure_percent(evaluation->expected_cases / (double)evaluation->people).text);
    measures_add_table(report, &measured);
    if (!findings->correction.performances)
        parts_add_long_names(report, findings->cohorts);
    report_subheading(report, "Expected confusion matrix");
    measures_add_confusion(report, &measured);
    report_note(report, "A flagged person with probability p adds p to TP and 1 - p to FP; anyone "
                        "else adds p to FN and 1 - p to TN. Brackets hold exact 95%% intervals.");
}

static void add_cut_points(struct report *report, const struct findings *findings)
{
    size_t count = findings->cohorts->algorithm_count;
    struct performance *performances = xcalloc(count, sizeof *performances);
    const struct measured measured = {findings->cohorts, performances, findings->disclosure,
                                      .counts_people = true};

    for (size_t c = 0; c < findings->options->cut_point_count; c++) {
        for (size_t a = 0; a < count; a++)
            performances[a] = findings->evaluation.at_cut_point[a][c];
        report_subheading(report, "With a cut-point: a case is anyone at %g%% or more",
                          100 * findings->options->cut_points[c]);
        measures_add_table(report, &measured);
    }
    free(performances);
}

/* The evaluation cohort, or a sample of it, has counts that the whole cohorts do not show. */
static void protect_evaluated(struct findings *findings)
{
    const struct evaluation *evaluation = &findings->evaluation;

    for (size_t g = 0; g < GROUP_COUNT; g++)
        disclosure_protect(&findings->disclosure, evaluation->groups[g].people);
    for (size_t a = 0; a < findings->cohorts->algorithm_count; a++) {
        for (size_t b = 0; b < findings->cohorts->algorithm_count; b++) {
            struct confusion_matrix first = evaluation->expected[a].confusion,
                                    second = evaluation->expected[b].confusion;

            disclosure_protect(&findings->disclosure,
                               (size_t)llround(fabs(first.tp + first.fp - second.tp - second.fp)));
        }
    }
}

struct report *evaluation_report(const struct extract *extract, const struct cohorts *cohorts,
                                 const struct diagnostic_model *model, uint64_t seed)
{
    struct findings findings = {cohorts, &extract->study->model,
                                evaluation_run(extract, cohorts, model, seed),
                                .disclosure = parts_disclosure(extract, cohorts, NULL)};

    protect_evaluated(&findings);

    struct report *report = parts_start("Phenotype evaluation", extract, findings.disclosure);

    json_count(report_json(report), "seed", seed);
    if (!model->is_weak) {
        findings.correction = correction_run(extract, cohorts, model, seed);
        add_corrected(report, &findings);
    }
    model_section_add_warning(report, model);
    add_json(report_json(report), &findings);
    parts_json_cohorts(report_json(report), extract, cohorts);
    add_published(report, &findings);
    add_cut_points(report, &findings);
    add_biases(report);
    model_section_add(report, extract, model, &findings.evaluation, findings.disclosure);
    report_page_only(report, true);
    parts_add_attrition(report, extract, cohorts, findings.disclosure);
    parts_add_code_sets(report, extract, findings.disclosure);
    report_page_only(report, false);
    correction_free(&findings.correction);
    evaluation_free(&findings.evaluation);
    return count_finish(report, &extract->data, findings.disclosure);
}
