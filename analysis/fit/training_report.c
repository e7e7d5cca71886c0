#include "analysis/fit/training_report.h"

#include "analysis/report/curves.h"
#include "analysis/report/figure.h"
#include "analysis/stats/auc.h"
#include "analysis/stats/cutoff.h"
#include "analysis/validate/verdict.h"
#include "base/memory.h"

#include <stdio.h>

enum { SOUND_READMISSIONS = 200, LISTED_INPUTS = 4 };

/* Published models of this outcome stay well under it. */
#define SUSPICIOUS_AUC 0.8

/* In place of a feature. */
enum { MODEL_IN_USE = FEATURE_COUNT };

static struct estimate auc_of(const struct cases *cases, int index)
{
    struct predictions predictions = {.patients = cases_clusters(cases)};

    for (size_t i = 0; i < cases->count; i++) {
        const struct training_case *item = &cases->items[i];
        double value = index == MODEL_IN_USE ? item->risk_now : item->features.numbers[index];

        LIST_APPEND(&predictions, ((struct prediction){value, item->patient, item->readmitted}));
    }
    predictions_sort(&predictions);

    struct estimate auc = auc_delong(&predictions);

    predictions_free(&predictions);
    return auc;
}

static void add_verdicts(struct report *report, const struct training_run *run)
{
    const struct trial *best = run->contest->best;
    const struct cases *cases = run->cases;

    if (!run->path) {
        report_verdict(report, VERDICT_POOR, "No model was saved",
                       "The best candidate has an AUC of %s%s.", figure_estimate(best->auc, 3).text,
                       trial_beats_chance(best) ? "" : ", which chance alone could give");
        return;
    }
    struct judgement ranking = judge_ranking(best->auc);
    struct estimate auc_now = auc_of(cases, MODEL_IN_USE);
    char headline[96];

    snprintf(headline, sizeof headline, "A model was saved, and it %s", ranking.words);
    report_verdict(
        report, ranking.rating, headline,
        "%s did best on patients that it had not seen: AUC %s, calibration slope %s, and "
        "a mean risk of %s against %s readmitted. It is %s in %s. To use it, name that "
        "file under models: readmission in the configuration.",
        best->candidate->label, figure_estimate(best->auc, 3).text,
        figure_number(best->calibration.slope.value, 2).text,
        figure_percent(best->calibration.expected / (double)cases->count).text,
        figure_percent(share_of(cases->readmissions, cases->count)).text, run->name, run->path);
    if (auc_now.value >= best->auc.value)
        report_verdict(report, VERDICT_CAUTION,
                       "The model in use ranks these stays at least as well",
                       "Its AUC is %s. Unless it was fitted to these same stays, keep it, and "
                       "recalibrate it with acuity validate feed if its risks are off.",
                       figure_estimate(auc_now, 3).text);
    if (cases->readmissions < SOUND_READMISSIONS)
        report_verdict(report, VERDICT_CAUTION, "There were few readmissions",
                       "With %zu, every figure is uncertain. Recalibrating the built-in model with "
                       "acuity validate feed needs less data.",
                       cases->readmissions);
    if (best->auc.low > SUSPICIOUS_AUC)
        report_verdict(report, VERDICT_CAUTION, "This is better than readmission models get",
                       "Look for a field that gives the outcome away, such as a discharge code for "
                       "a planned return or a move between sites.");
    if (!cases->outcomes_from_file && cases->short_histories > cases->count / 2)
        report_verdict(
            report, VERDICT_CAUTION, "Most stays have under a year of history",
            "Their earlier visits are undercounted, so the model may overstate risk once "
            "a full year is known. Train on a longer feed, and set history_since.");
}

static void add_count(struct report *report, const char *key, const char *label, size_t count)
{
    json_count(report_json(report), key, count);
    if (count == 0)
        return;
    report_cell(report, "%s", label);
    report_cell(report, "%s", figure_count(count).text);
}

static void add_data(struct report *report, const struct cases *cases)
{
    report_heading(report, "Data");
    report_table(report, "Discharges of inpatients with diabetes|>Count");
    add_count(report, "stays", "Used", cases->count);
    add_count(report, "readmissions", "Readmitted within 30 days", cases->readmissions);
    add_count(report, "patients", "Patients", cases->patients);
    add_count(report, "short_history", "With under a year of known history",
              cases->short_histories);
    json_open_object(report_json(report), "excluded");
    for (size_t i = 0; i < EXCLUSION_COUNT; i++) {
        char label[80];

        snprintf(label, sizeof label, "Left out: %s", exclusion_wording[i].label);
        add_count(report, exclusion_wording[i].name, label, cases->excluded[i]);
    }
    json_close_object(report_json(report));
    add_count(report, "unused_outcomes", "Outcomes that match no stay used",
              cases->unused_outcomes);
}

static void add_index(struct report *report, const char *key, const char *label,
                      struct estimate auc)
{
    report_cell(report, "%s", label);
    report_cell(report, "%s", figure_estimate(auc, 3).text);
    json_open_object(report_json(report), key);
    estimate_json(report_json(report), "auc", auc);
    json_close_object(report_json(report));
}

static void add_discrimination(struct report *report, const struct training_run *run)
{
    report_heading(report, "Discrimination");
    report_table(report, "Candidate|>AUC (95% CI)|>Log loss|Setting");
    for (size_t i = 0; i < run->contest->count; i++) {
        const struct trial *trial = &run->contest->trials[i];

        report_cell(report, "%s", trial->candidate->label);
        report_cell(report, "%s", figure_estimate(trial->auc, 3).text);
        report_cell(report, "%s", figure_number(trial->loss, 4).text);
        report_cell(report, "%s %g", trial->candidate->setting_name,
                    trial->candidate->settings[trial->chosen]);
    }
    report_table(report, "For comparison|>AUC (95% CI)");
    json_open_object(report_json(report), "indexes");
    add_index(report, "model_in_use", "The model in use", auc_of(run->cases, MODEL_IN_USE));
    add_index(report, "lace", "LACE", auc_of(run->cases, FEATURE_LACE));
    add_index(report, "lae", "LAE", auc_of(run->cases, FEATURE_LAE));
    json_close_object(report_json(report));
    report_note(
        report,
        "Each candidate's figure comes from %d-fold cross-validation, with all of a patient's "
        "stays in one fold. SMOTE adds rows to the training folds only. The least log loss "
        "picks each setting and the saved model, which flatters them slightly.",
        FOLDS);
}

static void add_calibration(struct report *report, const struct training_run *run)
{
    double count = (double)run->cases->count;

    report_heading(report, "Calibration, against %s readmitted",
                   figure_percent(share_of(run->cases->readmissions, run->cases->count)).text);
    report_table(report, "Candidate|>Raw risk|>Raw slope|>Mean risk|>Slope|>Brier");
    for (size_t i = 0; i < run->contest->count; i++) {
        const struct trial *trial = &run->contest->trials[i];

        report_cell(report, "%s", trial->candidate->label);
        report_cell(report, "%s", figure_percent(trial->uncalibrated.expected / count).text);
        report_cell(report, "%s", figure_number(trial->uncalibrated.slope.value, 2).text);
        report_cell(report, "%s", figure_percent(trial->calibration.expected / count).text);
        report_cell(report, "%s", figure_number(trial->calibration.slope.value, 2).text);
        report_cell(report, "%s", figure_number(trial->brier, 4).text);
    }
    report_note(report, "Raw figures are of each model as it was fitted. The others follow Platt "
                        "calibration, which a saved model has too.");
}

static void add_confusion(struct report *report, const struct training_run *run)
{
    report_heading(report, "Confusion matrix, flagging a risk of %s or more",
                   figure_percent(run->threshold).text);
    report_table(report, "Candidate|>TP|>FN|>FP|>TN|>Sensitivity|>Accuracy");
    for (size_t i = 0; i < run->contest->count; i++) {
        const struct trial *trial = &run->contest->trials[i];
        struct cutoff cutoff = cutoff_measure(&trial->predictions, run->threshold);

        report_cell(report, "%s", trial->candidate->label);
        report_cell(report, "%s", figure_count(cutoff.tp).text);
        report_cell(report, "%s", figure_count(cutoff.fn).text);
        report_cell(report, "%s", figure_count(cutoff.fp).text);
        report_cell(report, "%s", figure_count(cutoff.tn).text);
        report_cell(report, "%s", figure_percent(cutoff.sensitivity.estimate.value).text);
        report_cell(report, "%s",
                    figure_percent(share_of(cutoff.tp + cutoff.tn, run->cases->count)).text);
    }
    report_note(report, "TP: flagged and readmitted. FN: readmitted, but not flagged. FP: flagged, "
                        "but not readmitted. TN: neither.");
}

/* The inputs that matter at all, most important first. Returns how many. */
static size_t rank_inputs(const struct trial *trial, enum feature *ranked)
{
    size_t count = 0;

    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        size_t at = count;

        if (trial->importance[feature] == 0)
            continue;
        for (count++; at > 0 && trial->importance[ranked[at - 1]] < trial->importance[feature];
             at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = feature;
    }
    return count;
}

static void add_importance(struct report *report, const struct contest *contest)
{
    enum feature ranked[FEATURE_COUNT];
    struct buffer list = {0};

    report_heading(report, "Importance");
    report_table(report, "Candidate|Inputs that move the risk most");
    for (size_t i = 0; i < contest->count; i++) {
        const struct trial *trial = &contest->trials[i];
        size_t count = rank_inputs(trial, ranked);

        list.length = 0;
        for (size_t k = 0; k < LESSER(count, LISTED_INPUTS); k++)
            buffer_printf(&list, "%s%s %.0f%%", k ? ", " : "", feature_rows[ranked[k]].name,
                          100 * trial->importance[ranked[k]]);
        report_cell(report, "%s", trial->candidate->label);
        report_cell(report, "%s", buffer_string(&list));
    }
    report_note(report, "An input's share of the mean distance by which the inputs move a stay's "
                        "log-odds from a typical stay's. It shows association, not cause.");
    buffer_free(&list);
}

static void add_plots(struct report *report, const struct trial *best)
{
    enum feature ranked[FEATURE_COUNT];
    struct plot_point points[FEATURE_COUNT];
    size_t count = rank_inputs(best, ranked);

    for (size_t i = 0; i < count; i++)
        points[i] =
            (struct plot_point){best->importance[ranked[i]], .label = feature_rows[ranked[i]].name};
    report_page_only(report, true);
    report_heading(report, "The best candidate: %s", best->candidate->label);
    curves_add_roc(report, &best->predictions);
    curves_add_calibration(report, &best->predictions);
    curves_add_decision(report, &best->predictions);
    report_plot(report, &(struct plot){"Importance of each input",
                                       .x = {"Share of movement in risk", .percent = true},
                                       .series = {{NULL, PLOT_ROWS, points, count}}});
    report_page_only(report, false);
}

static void json_calibration(struct json *json, const char *key,
                             const struct calibration *calibration, size_t count)
{
    json_open_object(json, key);
    json_number(json, "mean_risk", calibration->expected / (double)count);
    estimate_json(json, "in_the_large", calibration->in_the_large);
    estimate_json(json, "slope", calibration->slope);
    json_close_object(json);
}

static void json_trial(struct json *json, const struct trial *trial, double threshold)
{
    const struct candidate *candidate = trial->candidate;
    struct cutoff cutoff = cutoff_measure(&trial->predictions, threshold);
    enum feature ranked[FEATURE_COUNT];

    json_open_object(json, candidate->name);
    json_number(json, candidate->setting_name, candidate->settings[trial->chosen]);
    estimate_json(json, "auc", trial->auc);
    json_number(json, "log_loss", trial->loss);
    json_number(json, "brier", trial->brier);
    json_calibration(json, "calibration", &trial->calibration, trial->predictions.count);
    json_calibration(json, "uncalibrated", &trial->uncalibrated, trial->predictions.count);
    json_open_object(json, "confusion");
    json_count(json, "tp", cutoff.tp);
    json_count(json, "fn", cutoff.fn);
    json_count(json, "fp", cutoff.fp);
    json_count(json, "tn", cutoff.tn);
    json_close_object(json);
    json_open_object(json, "importance");
    for (size_t i = 0, count = rank_inputs(trial, ranked); i < count; i++)
        json_number(json, feature_rows[ranked[i]].name, trial->importance[ranked[i]]);
    json_close_object(json);
    json_open_array(json, "grid");
    for (size_t s = 0; s < GRID; s++) {
        json_open_object(json, NULL);
        json_number(json, candidate->setting_name, candidate->settings[s]);
        json_number(json, "auc", trial->grid[s].auc);
        json_number(json, "log_loss", trial->grid[s].loss);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void json_contest(struct json *json, const struct training_run *run)
{
    json_number(json, "observed_rate", share_of(run->cases->readmissions, run->cases->count));
    json_number(json, "threshold", run->threshold);
    json_string(json, "best", run->contest->best->candidate->name);
    if (run->path)
        json_string(json, "model", run->name);
    json_open_object(json, "candidates");
    for (size_t i = 0; i < run->contest->count; i++)
        json_trial(json, &run->contest->trials[i], run->threshold);
    json_close_object(json);
}

struct report *training_report(const struct training_run *run)
{
    struct report *report = report_new("30-day readmission: a local model");

    report_subtitle(report, "%s stays, with outcomes from %s", figure_count(run->cases->count).text,
                    run->cases->outcomes_from_file ? "a file" : "the feed");
    add_verdicts(report, run);
    add_data(report, run->cases);
    add_discrimination(report, run);
    add_calibration(report, run);
    add_confusion(report, run);
    add_importance(report, run->contest);
    add_plots(report, run->contest->best);
    json_contest(report_json(report), run);
    return report;
}
