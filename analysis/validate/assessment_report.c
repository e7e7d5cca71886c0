/* The tables and plots of assessment.h. */
#include "analysis/report/curves.h"
#include "analysis/report/figure.h"
#include "analysis/validate/assessment.h"

#include <stdio.h>

enum measure {
    MEASURE_ROWS,
    MEASURE_PATIENTS,
    MEASURE_EVENTS,
    MEASURE_AUC,
    MEASURE_BOOTSTRAP,
    MEASURE_BRIER, /* from here on, they need probabilities */
    MEASURE_RATIO,
    MEASURE_IN_THE_LARGE,
    MEASURE_SLOPE,
    MEASURE_HOSMER_LEMESHOW,
    MEASURE_COUNT
};

static const struct {
    const char *name, *ideal;
} measures[MEASURE_COUNT] = {
    [MEASURE_ROWS] = {"Predictions", ""},
    [MEASURE_PATIENTS] = {"Patients", ""},
    [MEASURE_EVENTS] = {"Followed by the outcome", ""},
    [MEASURE_AUC] = {"AUC", "1"},
    [MEASURE_BOOTSTRAP] = {"AUC, by bootstrap", "1"},
    [MEASURE_BRIER] = {"Brier score", "0"},
    [MEASURE_RATIO] = {"Observed / expected", "1"},
    [MEASURE_IN_THE_LARGE] = {"Calibration in the large", "0"},
    [MEASURE_SLOPE] = {"Calibration slope", "1"},
    [MEASURE_HOSMER_LEMESHOW] = {"Hosmer-Lemeshow test", ""},
};

static struct figure measure_figure(const struct assessment *assessment, enum measure measure)
{
    if (!assessment->measured)
        return (struct figure){"too few"};
    if (measure == MEASURE_BOOTSTRAP && isnan(assessment->auc_resampled.value))
        return (struct figure){""};
    switch (measure) {
    case MEASURE_ROWS:
        return figure_count(assessment->predictions->count);
    case MEASURE_PATIENTS:
        return figure_count(assessment->patients);
    case MEASURE_EVENTS:
        return figure_count_of(assessment->events, assessment->predictions->count);
    case MEASURE_AUC:
        return figure_estimate(assessment->auc, 3);
    case MEASURE_BOOTSTRAP:
        return figure_estimate(assessment->auc_resampled, 3);
    case MEASURE_BRIER:
        return figure_number(assessment->brier, 3);
    case MEASURE_RATIO:
        return figure_estimate(assessment->calibration.ratio, 2);
    case MEASURE_IN_THE_LARGE:
        return figure_estimate(assessment->calibration.in_the_large, 2);
    case MEASURE_SLOPE:
        return figure_estimate(assessment->calibration.slope, 2);
    default:
        return figure_p_value(assessment->hosmer_lemeshow.p_external);
    }
}

static bool is_shown(const struct assessment *const *assessments, size_t count,
                     enum measure measure)
{
    if (measure == MEASURE_PATIENTS)
        return assessments[0]->predictions->patients;
    if (measure == MEASURE_HOSMER_LEMESHOW && assessments[0]->predictions->patients)
        return false;
    if (measure != MEASURE_BOOTSTRAP)
        return measure < MEASURE_BRIER || !assessments[0]->plan.points;
    for (size_t i = 0; i < count; i++) {
        if (!isnan(assessments[i]->auc_resampled.value))
            return true;
    }
    return false;
}

void assessment_add_measures(struct report *report, const struct assessment *const *assessments,
                             const char *const *names, size_t count)
{
    struct buffer columns = {0};

    buffer_add_string(&columns, "Measure (95% interval)");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&columns, "|>%s", names[i]);
    buffer_add_string(&columns, "|>Ideal");
    report_table(report, buffer_string(&columns));
    buffer_free(&columns);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (!is_shown(assessments, count, measure))
            continue;
        report_cell(report, "%s", measures[measure].name);
        for (size_t i = 0; i < count; i++)
            report_cell(report, "%s", measure_figure(assessments[i], measure).text);
        report_cell(report, "%s", measures[measure].ideal);
    }
}

enum effect {
    EFFECT_SENSITIVITY,
    EFFECT_SPECIFICITY,
    EFFECT_PPV,
    EFFECT_NPV,
    EFFECT_ALERTS,
    EFFECT_ALERTED,
    EFFECT_CAUGHT,
    EFFECT_BENEFIT,
    EFFECT_COUNT
};

/* The second name is for rows that share their outcomes. */
static const char *const effect_names[EFFECT_COUNT][2] = {
    [EFFECT_SENSITIVITY] = {"Sensitivity", "Sensitivity, by result"},
    [EFFECT_SPECIFICITY] = {"Specificity", "Specificity, by result"},
    [EFFECT_PPV] = {"PPV", "PPV, by result"},
    [EFFECT_NPV] = {"NPV", "NPV, by result"},
    [EFFECT_ALERTS] = {"Alerts per 100 patients", "Such results per 100 patients"},
    [EFFECT_ALERTED] = {"Patients alerted", "Patients with any"},
    [EFFECT_CAUGHT] = {NULL, "  of those with the outcome"},
    [EFFECT_BENEFIT] = {"Net benefit per 100", "Net benefit per 100 results"},
};

static struct figure effect_figure(const struct assessment *assessment, const struct cutoff *cutoff,
                                   enum effect effect)
{
    const struct share *shares[EFFECT_COUNT] = {&cutoff->sensitivity,
                                                &cutoff->specificity,
                                                &cutoff->ppv,
                                                &cutoff->npv,
                                                [EFFECT_ALERTED] = &cutoff->alerted,
                                                [EFFECT_CAUGHT] = &cutoff->patients_caught};
    size_t rows = assessment->predictions->count, alerts = cutoff->tp + cutoff->fp;

    if (shares[effect])
        return figure_percent_estimate(shares[effect]->estimate);
    if (effect == EFFECT_ALERTS)
        return figure_number(100 * (double)alerts / (double)assessment->patients, 1);
    return figure_number(100 * net_benefit(cutoff->tp, cutoff->fp, rows, cutoff->threshold), 1);
}

struct figure assessment_cutoff_name(const struct assessment *assessment, size_t cutoff)
{
    const struct assessment_plan *plan = &assessment->plan;
    struct figure name;

    if (plan->threshold_names[cutoff])
        snprintf(name.text, sizeof name.text, "%s", plan->threshold_names[cutoff]);
    else
        snprintf(name.text, sizeof name.text, "%g%% or more", 100 * plan->thresholds[cutoff]);
    return name;
}

void assessment_start_cutoff_table(struct report *report, const struct assessment *assessment,
                                   const char *title, size_t first)
{
    struct buffer columns = {0};

    buffer_add_string(&columns, title);
    for (size_t i = first; i < LESSER(first + CUTOFFS_ABREAST, assessment->plan.threshold_count);
         i++)
        buffer_printf(&columns, "|>%s", assessment_cutoff_name(assessment, i).text);
    report_table(report, buffer_string(&columns));
    buffer_free(&columns);
}

static bool has_effect(const struct assessment *assessment, enum effect effect)
{
    switch (effect) {
    case EFFECT_ALERTS:
        return !assessment->episodes;
    case EFFECT_ALERTED:
        return assessment->predictions->patients;
    case EFFECT_CAUGHT:
        return assessment->plan.rows_share_outcomes && !assessment->episodes;
    case EFFECT_BENEFIT:
        return !assessment->plan.points;
    default:
        return true;
    }
}

void assessment_add_cutoffs(struct report *report, const struct assessment *assessment)
{
    size_t count = assessment->plan.threshold_count;
    bool shared = assessment->plan.rows_share_outcomes;

    for (size_t first = 0; first < count; first += CUTOFFS_ABREAST) {
        assessment_start_cutoff_table(report, assessment, shared ? "Results of" : "Alerting at",
                                      first);
        for (enum effect effect = 0; effect < EFFECT_COUNT; effect++) {
            if (!has_effect(assessment, effect))
                continue;
            report_cell(report, "%s", effect_names[effect][shared]);
            for (size_t i = first; i < LESSER(first + CUTOFFS_ABREAST, count); i++)
                report_cell(report, "%s",
                            effect_figure(assessment, &assessment->cutoffs[i], effect).text);
        }
    }
}

void assessment_add_plots(struct report *report, const struct assessment *assessment)
{
    const struct assessment_plan *plan = &assessment->plan;
    struct figure names[CUTOFF_PLACES];
    const char *labels[CUTOFF_PLACES];
    const struct marked_cutoffs marked = {assessment->cutoffs, labels, plan->threshold_count};

    for (size_t i = 0; i < plan->threshold_count; i++) {
        names[i] = assessment_cutoff_name(assessment, i);
        labels[i] = names[i].text;
    }
    curves_add_marked_roc(report, assessment->predictions, marked);
    if (plan->points) {
        curves_add_rates(report, assessment->predictions);
        curves_add_points_decision(report, assessment->predictions, marked);
        return;
    }
    curves_add_calibration(report, assessment->predictions);
    curves_add_decision(report, assessment->predictions);
}

void assessment_add_glossary(struct report *report)
{
    static const char *const terms[][2] = {
        {"95% interval", "The range, in brackets, that chance alone leaves open. It allows for "
                         "repeated scores of one patient, but not for faults in the data."},
        {"AUC", "Of two patients, one with the outcome and one without, how often the first has "
                "the higher score. 0.5 is chance. The interval is DeLong's."},
        {"Brier score",
         "The mean squared error of the risks. Compare it only on the same patients."},
        {"Observed / expected", "Above 1, more happened than the score predicted; below 1, less. "
                                "Calibration in the large is the same gap, in log-odds."},
        {"Calibration slope", "Below 1, the high risks are too high and the low risks too low. "
                              "Above 1, the risks are too alike."},
        {"Hosmer-Lemeshow test",
         "A small p means that the risks are off in some tenth of the "
         "predictions. With many rows even a harmless gap gives one; with few, a large p proves "
         "nothing. It is left out when patients repeat."},
        {"Episode", "One transfer to intensive care, death or event in the outcomes file. It is "
                    "caught if an alert came within the horizon before it, and its warning runs "
                    "from the first such alert."},
        {"Random alerts", "What the same number of alerts would catch if they fell on results "
                          "picked by lot. Repeats for a patient who is already known use up "
                          "alerts, so a useful score can fall behind these."},
        {"Sensitivity, specificity", "The share of outcomes that had an alert, and the share of "
                                     "the rest that had none. By result, an event with many "
                                     "results before it counts many times."},
        {"PPV, NPV", "The share of alerts that were right, and the share of non-alerts that were."},
        {"Net benefit", "True alerts, less the false ones weighted by how little a false one "
                        "matters at that risk."},
        {"The verdict",
         "Good needs 100 patients with the outcome and 100 without; an AUC whose "
         "whole interval is 0.70 or more; and, for risks, whole intervals of 0.80 "
         "to 1.25 for the slope and for observed / expected. A score that repeats must also be "
         "shown to catch over half of the episodes, and more than random alerts. These limits are "
         "conventions: judge them against what the score is used for."},
    };

    report_page_only(report, true);
    report_heading(report, "How to read this report");
    report_table(report, "Term|Meaning");
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        report_cell(report, "%s", terms[i][0]);
        report_cell(report, "%s", terms[i][1]);
    }
    report_page_only(report, false);
}
