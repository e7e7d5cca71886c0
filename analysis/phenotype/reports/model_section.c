#include "analysis/phenotype/reports/model_section.h"

#include "analysis/stats/calibration.h"

enum { PREDICTORS_IN_SUMMARY = 10, PREDICTORS_ON_PAGE = 25 };

static const struct {
    const char *key, *label;
} groups[GROUP_COUNT] = {
    [GROUP_XSPEC] = {"xspec", "xSpec"},
    [GROUP_XSENS_ONLY] = {"xsens_only", "xSens, but not xSpec"},
    [GROUP_OUTSIDE] = {"outside_xsens", "Outside xSens"},
};

/* A feature that is the label in all but name. */
static const struct predictor *find_leak(const struct diagnostic_model *model)
{
    for (size_t i = 0; i < model->predictors.count; i++) {
        if (model->predictors.items[i].in_cases >= 0.99 &&
            model->predictors.items[i].in_non_cases <= 0.001)
            return &model->predictors.items[i];
    }
    return NULL;
}

void model_section_add_warning(struct report *report, const struct diagnostic_model *model)
{
    const struct predictor *leak = find_leak(model);
    bool by_visits = model->auc_alike.value < model->auc.value;

    if (model->is_weak)
        report_verdict(report, VERDICT_POOR, "The model cannot stand in for reviewers",
                       "Without the defining codes, the records tell even the surest cases from "
                       "non-cases%s with an AUC of only %s. Do not trust a figure that rests on "
                       "the model. Review case notes instead.",
                       by_visits ? " who had the same kinds of visit" : "",
                       figure_number(fmin(model->auc.value, model->auc_alike.value), 3).text);
    if (leak)
        report_verdict(report, VERDICT_CAUTION, "One predictor may be the definition itself",
                       "Nearly every training case has '%s', and nearly no non-case does. If it "
                       "comes from the defining codes, or from where the data were taken, put it "
                       "in a code set under exclude.",
                       leak->name);
    json_bool(report_json(report), "model_is_weak", model->is_weak);
    if (leak)
        json_string(report_json(report), "suspect_predictor", leak->name);
}

static void add_fit(struct report *report, const struct diagnostic_model *model,
                    struct disclosure disclosure)
{
    struct json *json = report_json(report);
    struct estimate slope = calibration_measure(&model->held_out).slope;

    report_paragraph(
        report,
        "A LASSO logistic model, trained on %s xSpec cases and %s people "
        "outside xSens, kept %s of %s features at a penalty of %s. Its intercept was "
        "corrected to a prevalence of %s. In %d-fold cross-validation its AUC was %s "
        "and its calibration slope %s.",
        count_shown(model->cases, disclosure).text, count_shown(model->non_cases, disclosure).text,
        figure_count(model->predictors.count).text, figure_count(model->feature_count).text,
        figure_number(model->penalty, 2).text, figure_percent(model->prevalence).text, LASSO_FOLDS,
        figure_estimate(model->auc, 3).text, figure_estimate(slope, 2).text);
    if (!isnan(model->auc_alike.value))
        report_paragraph(report, "Between people who had the same kinds of visit, its AUC was %s.",
                         figure_estimate(model->auc_alike, 3).text);
    report_note(report, "The AUC is for the easiest task, the surest cases against people with no "
                        "codes, so it should be very high.");
    json_count(json, "cases", model->cases);
    json_count(json, "non_cases", model->non_cases);
    json_count(json, "features", model->feature_count);
    json_number(json, "prevalence", model->prevalence);
    json_number(json, "penalty", model->penalty);
    json_number(json, "intercept", model->intercept);
    json_number(json, "intercept_correction", model->correction);
    estimate_json(json, "auc", model->auc);
    estimate_json(json, "auc_same_visits", model->auc_alike);
    estimate_json(json, "calibration_slope", slope);
    json_number(json, "brier", brier_score(&model->held_out));
}

static void add_groups(struct report *report, const struct evaluation *evaluation,
                       struct disclosure disclosure)
{
    struct json *json = report_json(report);

    report_table(report, "Group|>People|>Expected cases|>Mean probability|>From 30% to 70%");
    json_open_object(json, "groups");
    for (size_t g = 0; g < GROUP_COUNT; g++) {
        const struct group_summary *group = &evaluation->groups[g];
        double mean = group->people ? group->expected_cases / (double)group->people : NAN;

        report_cell(report, "%s", groups[g].label);
        count_add_cell(report, group->people, disclosure);
        count_add_cell(report, (size_t)llround(group->expected_cases), disclosure);
        report_cell(report, "%s",
                    count_is_small(group->people, disclosure) ? WITHHELD
                                                              : figure_percent(mean).text);
        count_add_share_cell(report, group->uncertain, group->people, disclosure);
        json_open_object(json, groups[g].key);
        json_count(json, "people", group->people);
        json_number(json, "expected_cases", group->expected_cases);
        json_count(json, "uncertain", group->uncertain);
        json_close_object(json);
    }
    json_close_object(json);
}

static void add_spread(struct report *report, const struct evaluation *evaluation,
                       struct disclosure disclosure)
{
    struct plot_point points[GROUP_COUNT][PROBABILITY_BINS];
    struct plot plot = {
        .title = "Probabilities in each group",
        .caption = "xSpec should stay high and those outside xSens should fall at once. The "
                   "group between them is the one that the model has to judge.",
        .x = {"Probability of being a case", 0, 1, true},
        .y = {"Share of the group at or above it", 0, 1, true},
    };

    disclosure_protect(&disclosure, 1); /* a step in a line can be one person */
    for (size_t g = 0; g < GROUP_COUNT; g++) {
        const struct group_summary *group = &evaluation->groups[g];
        size_t above = group->people, whole = count_rounded(group->people, disclosure);
        bool shown = group->people && !count_is_small(group->people, disclosure);

        for (size_t bin = 0; bin < PROBABILITY_BINS; above -= group->bins[bin++])
            points[g][bin] = (struct plot_point){share_of(bin, PROBABILITY_BINS),
                                                 share_of(count_rounded(above, disclosure), whole)};
        plot.series[g] = (struct plot_series){groups[g].label, PLOT_LINE, points[g],
                                              shown ? PROBABILITY_BINS : 0};
    }
    report_plot(report, &plot);
}

static void add_path(struct report *report, const struct diagnostic_model *model)
{
    struct json *json = report_json(report);
    struct plot_point points[LASSO_MOST_TRIALS], chosen = {0};
    struct plot plot = {
        .title = "Choice of penalty",
        .caption = "A smaller penalty lets more features in. The one with the least loss on people "
                   "left out of the fit is used.",
        .x = {"Penalty (log10)"},
        .y = {"Cross-validated log loss"},
        .series = {{"Tried", PLOT_LINE, points, model->trial_count},
                   {"Chosen", PLOT_POINTS, &chosen, 1}},
    };

    json_open_array(json, "cross_validation");
    for (size_t i = 0; i < model->trial_count; i++) {
        points[i] = (struct plot_point){log10(model->trials[i].penalty), model->trials[i].loss};
        if (model->trials[i].penalty == model->penalty)
            chosen = points[i];
        json_open_object(json, NULL);
        json_number(json, "penalty", model->trials[i].penalty);
        json_number(json, "log_loss", model->trials[i].loss);
        json_close_object(json);
    }
    json_close_array(json);
    if (model->trial_count > 1)
        report_plot(report, &plot);
}

static void add_predictor_table(struct report *report, const struct diagnostic_model *model,
                                size_t first, size_t end, struct disclosure disclosure)
{
    if (first >= model->predictors.count)
        return;
    report_subheading(report, first ? "The next strongest" : "Strongest predictors");
    report_table(report, "Predictor|>Coefficient|>Odds ratio|>In cases|>In non-cases");
    for (size_t i = first; i < LESSER(end, model->predictors.count); i++) {
        const struct predictor *predictor = &model->predictors.items[i];

        report_cell(report, "%s", predictor->name);
        report_cell(report, "%s", figure_number(predictor->coefficient, 2).text);
        report_cell(report, "%s", figure_number(exp(predictor->coefficient), 2).text);
        count_add_share_cell(report, (size_t)llround(predictor->in_cases * (double)model->cases),
                             model->cases, disclosure);
        count_add_share_cell(report,
                             (size_t)llround(predictor->in_non_cases * (double)model->non_cases),
                             model->non_cases, disclosure);
    }
}

static void add_predictors(struct report *report, const struct diagnostic_model *model,
                           struct disclosure disclosure)
{
    struct json *json = report_json(report);

    add_predictor_table(report, model, 0, PREDICTORS_IN_SUMMARY, disclosure);
    report_note(report, "A clinician should know these as signs or treatments of the condition. "
                        "One that merely restates the defining codes belongs under exclude.");
    json_open_array(json, "predictors");
    for (size_t i = 0; i < model->predictors.count; i++) {
        json_open_object(json, NULL);
        json_string(json, "name", model->predictors.items[i].name);
        json_number(json, "coefficient", model->predictors.items[i].coefficient);
        json_number(json, "in_cases", model->predictors.items[i].in_cases);
        json_number(json, "in_non_cases", model->predictors.items[i].in_non_cases);
        json_close_object(json);
    }
    json_close_array(json);
    report_page_only(report, true);
    add_predictor_table(report, model, PREDICTORS_IN_SUMMARY, PREDICTORS_ON_PAGE, disclosure);
    report_page_only(report, false);
}

static void add_hidden(struct report *report, const struct hiding *hidden)
{
    const char *const traits[] = {hidden->visit_types ? "visit type" : NULL,
                                  hidden->age ? "age" : NULL, hidden->sex ? "sex" : NULL};
    struct buffer list = {0};

    json_open_array(report_json(report), "hidden");
    for (size_t i = 0; i < COUNT_OF(traits); i++) {
        if (traits[i]) {
            json_string(report_json(report), NULL, traits[i]);
            buffer_printf(&list, "%s%s", list.length ? " or " : "", traits[i]);
        }
    }
    json_close_array(report_json(report));
    if (list.length)
        report_paragraph(report, "It was not shown anyone's %s, which xSpec or xSens selects by.",
                         buffer_string(&list));
    buffer_free(&list);
}

void model_section_add(struct report *report, const struct extract *extract,
                       const struct diagnostic_model *model, const struct evaluation *evaluation,
                       struct disclosure disclosure)
{
    report_heading(report, "The diagnostic model");
    json_open_object(report_json(report), "model");
    add_fit(report, model, disclosure);
    add_hidden(report, &extract->hidden);
    add_groups(report, evaluation, disclosure);
    add_spread(report, evaluation, disclosure);
    add_path(report, model);
    add_predictors(report, model, disclosure);
    json_close_object(report_json(report));
}
