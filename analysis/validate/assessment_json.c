/* The JSON form of assessment.h. */
#include "analysis/validate/assessment.h"
#include "analysis/validate/episodes_report.h"

static void add_auc(struct json *json, const struct assessment *assessment)
{
    json_open_object(json, "auc");
    estimate_json_members(json, assessment->auc);
    json_number(json, "variance", assessment->auc.se * assessment->auc.se);
    if (!isnan(assessment->auc_resampled.value)) {
        json_open_object(json, "bootstrap");
        json_count(json, "replicates", assessment->plan.resampling.replicates);
        json_count(json, "seed", assessment->plan.resampling.seed);
        estimate_json_members(json, assessment->auc_resampled);
        json_close_object(json);
    }
    json_close_object(json);
}

static void add_calibration(struct json *json, const struct assessment *assessment)
{
    const struct calibration *calibration = &assessment->calibration;
    struct curve_point curve[CURVE_POINTS];
    size_t points = calibration_curve(assessment->predictions, curve) ? CURVE_POINTS : 0;

    json_open_object(json, "calibration");
    estimate_json(json, "in_the_large", calibration->in_the_large);
    estimate_json(json, "intercept", calibration->intercept);
    estimate_json(json, "slope", calibration->slope);
    curve_json(json, "curve", curve, points);
    json_close_object(json);

    json_open_object(json, "observed_expected");
    json_number(json, "observed", calibration->observed);
    json_number(json, "expected", calibration->expected);
    json_number(json, "ratio", calibration->ratio.value);
    estimate_json_members(json, calibration->ratio);
    json_close_object(json);
}

/* In Platt's own signs: p = 1 / (1 + exp(A x + B)). */
static void add_platt(struct json *json, const char *key, struct platt platt)
{
    json_open_object(json, key);
    json_number(json, "A", -platt.slope);
    json_number(json, "B", -platt.intercept);
    json_close_object(json);
}

/* The test takes rows to be independent, and with repeats it rejects risks that are true. */
static void add_hosmer_lemeshow(struct json *json, const struct assessment *assessment)
{
    const struct hosmer_lemeshow *test = &assessment->hosmer_lemeshow;

    if (assessment->predictions->patients)
        return;
    json_open_object(json, "hosmer_lemeshow");
    json_number(json, "statistic", test->statistic);
    json_count(json, "df_external", test->group_count);
    json_number(json, "p_value_external", test->p_external);
    json_count(json, "df_fitted", GREATER(test->group_count, 2) - 2);
    json_number(json, "p_value_fitted", test->p_fitted);
    json_open_array(json, "groups");
    for (size_t i = 0; i < test->group_count; i++) {
        json_open_object(json, NULL);
        json_number(json, "upper", test->groups[i].upper);
        json_count(json, "n", test->groups[i].count);
        json_count(json, "observed", test->groups[i].observed);
        json_number(json, "expected", test->groups[i].expected);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void add_share(struct json *json, const char *key, struct share share)
{
    json_open_object(json, key);
    json_count(json, "x", share.x);
    json_count(json, "n", share.n);
    estimate_json_members(json, share.estimate);
    json_close_object(json);
}

static void add_cutoff(struct json *json, const struct assessment *assessment, size_t index)
{
    const struct cutoff *cutoff = &assessment->cutoffs[index];
    size_t rows = assessment->predictions->count, events = assessment->events;

    json_open_object(json, NULL);
    if (assessment->plan.threshold_names[index])
        json_string(json, "name", assessment->plan.threshold_names[index]);
    json_number(json, "threshold", cutoff->threshold);
    json_count(json, "rows_equal_to_threshold", cutoff->rows_equal);
    json_count(json, "tp", cutoff->tp);
    json_count(json, "fp", cutoff->fp);
    json_count(json, "fn", cutoff->fn);
    json_count(json, "tn", cutoff->tn);
    add_share(json, "sensitivity", cutoff->sensitivity);
    add_share(json, "specificity", cutoff->specificity);
    add_share(json, "ppv", cutoff->ppv);
    add_share(json, "npv", cutoff->npv);
    add_share(json, "patients_alerted", cutoff->alerted);
    if (assessment->plan.rows_share_outcomes && !assessment->episodes)
        add_share(json, "patients_caught", cutoff->patients_caught);
    size_t alerts =
        assessment->episodes ? assessment->episodes[index].alerts : cutoff->tp + cutoff->fp;

    json_number(json, "alerts_per_100_patients",
                100 * (double)alerts / (double)assessment->patients);
    if (assessment->episodes)
        episodes_json(json, &assessment->episodes[index]);
    if (!assessment->plan.points) {
        json_number(json, "net_benefit",
                    net_benefit(cutoff->tp, cutoff->fp, rows, cutoff->threshold));
        json_number(json, "net_benefit_treat_all",
                    net_benefit(events, rows - events, rows, cutoff->threshold));
    }
    json_close_object(json);
}

static void add_decision_curve(struct json *json, const struct predictions *predictions)
{
    struct decision_point curve[DECISION_POINTS];

    decision_curve(predictions, curve);
    json_open_array(json, "decision_curve");
    for (size_t i = 0; i < DECISION_POINTS; i++) {
        json_open_object(json, NULL);
        json_number(json, "threshold", curve[i].risk);
        json_number(json, "net_benefit", curve[i].benefit);
        json_number(json, "net_benefit_treat_all", curve[i].treat_all);
        json_close_object(json);
    }
    json_close_array(json);
}

static void add_probability_measures(struct json *json, const struct assessment *assessment)
{
    json_count(json, "distinct_probabilities", assessment->distinct_values);
    json_open_object(json, "brier");
    json_number(json, "estimate", assessment->brier);
    json_close_object(json);
    add_calibration(json, assessment);
    json_open_object(json, "platt");
    add_platt(json, "x_is_logit", assessment->platt_on_logit);
    add_platt(json, "x_is_probability", assessment->platt_on_probability);
    json_close_object(json);
    add_hosmer_lemeshow(json, assessment);
    add_decision_curve(json, assessment->predictions);
}

void assessment_json(struct json *json, const struct assessment *assessment)
{
    json_count(json, "rows", assessment->predictions->count);
    json_count(json, "events", assessment->events);
    json_count(json, "patients", assessment->patients);
    if (!assessment->measured) {
        struct buffer reason = {0};

        assessment_add_shortage(&reason, assessment);
        json_text(json, "not_measured", buffer_text(&reason));
        buffer_free(&reason);
        return;
    }
    add_auc(json, assessment);
    json_open_object(json, "thresholds");
    json_open_array(json, "at");
    for (size_t i = 0; i < assessment->plan.threshold_count; i++)
        add_cutoff(json, assessment, i);
    json_close_array(json);
    json_close_object(json);
    if (!assessment->plan.points)
        add_probability_measures(json, assessment);
}
