#include "analysis/validate/assessment.h"

#include "analysis/stats/auc.h"

static void count_values(struct assessment *assessment)
{
    for (struct tie tie = {0}; predictions_next_tie(assessment->predictions, &tie);) {
        assessment->distinct_values++;
        if (!assessment->plan.points && (tie.value == 0 || tie.value == 1))
            assessment->certain_and_wrong += tie.value == 0 ? tie.events : tie.others;
    }
}

static void measure(struct assessment *assessment)
{
    const struct predictions *predictions = assessment->predictions;
    const struct assessment_plan *plan = &assessment->plan;
    struct resampling resampling = plan->resampling;

    count_values(assessment);
    assessment->auc = auc_delong(predictions);
    if (resampling.replicates && predictions->count <= resampling.most_rows)
        assessment->auc_resampled =
            auc_bootstrap(predictions, resampling.replicates, resampling.seed);
    for (size_t i = 0; i < plan->threshold_count; i++)
        assessment->cutoffs[i] = cutoff_measure(predictions, plan->thresholds[i]);
    if (plan->points)
        return;
    assessment->brier = brier_score(predictions);
    assessment->calibration = calibration_measure(predictions);
    assessment->platt_on_logit = platt_fit(predictions, PLATT_ON_LOGIT);
    assessment->platt_on_probability = platt_fit(predictions, PLATT_ON_PROBABILITY);
    assessment->hosmer_lemeshow = hosmer_lemeshow_test(predictions);
}

void assessment_make(struct assessment *assessment, struct predictions *predictions,
                     const struct assessment_plan *plan)
{
    predictions_renumber(predictions);
    predictions_sort(predictions);
    *assessment = (struct assessment){
        .predictions = predictions,
        .plan = *plan,
        .events = predictions_events(predictions),
        .patients = predictions->patients ? predictions->patients : predictions->count,
        .patients_with = predictions_patients_with(predictions, true),
        .patients_without = predictions_patients_with(predictions, false),
        .auc_resampled = NO_ESTIMATE,
    };
    assessment->measured =
        LESSER(assessment->patients_with, assessment->patients_without) >= SMALL_COUNT;
    if (assessment->measured)
        measure(assessment);
}

void assessment_add_shortage(struct buffer *out, const struct assessment *assessment)
{
    size_t rows = assessment->predictions->count;

    if (!rows)
        buffer_add_string(out, "no prediction has a known outcome");
    else if (assessment->events == 0 || assessment->events == rows)
        buffer_printf(out, "there is a single outcome class, since %s patient had the outcome",
                      assessment->events ? "every" : "no");
    else if (assessment->patients_with < SMALL_COUNT)
        buffer_printf(out, "too few events: fewer than %d patients had the outcome", SMALL_COUNT);
    else
        buffer_printf(out, "too few non-events: fewer than %d patients were without the outcome",
                      SMALL_COUNT);
}
