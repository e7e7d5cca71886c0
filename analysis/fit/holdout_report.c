#include "analysis/fit/holdout_report.h"

#include "analysis/report/curves.h"
#include "analysis/report/figure.h"
#include "analysis/validate/episodes_report.h"
#include "analysis/validate/verdict.h"
#include "scoring/models/deterioration_model.h"

#include <stdio.h>

enum { SOUND_EVENTS = 200 };
#define HIGH_CUTOFF 0.25

/* Such as "45% fewer alerts". */
static struct figure figure_saving(const struct paging *paging)
{
    struct figure figure;

    snprintf(figure.text, sizeof figure.text, "%.0f%% %s alerts", 100 * fabs(paging_saves(paging)),
             paging_saves(paging) < 0 ? "more" : "fewer");
    return figure;
}

static int minutes_of(const struct paging *paging)
{
    return (int)(paging->repeat / MINUTE);
}

static bool is_inaccurate(struct estimate estimate)
{
    return estimate.high < LEAST_ACCURATE || estimate.low > MOST_ACCURATE;
}

static void add_cautions(struct report *report, const struct holdout_run *run)
{
    const struct holdout *holdout = run->holdout;
    const struct paging *often = &holdout->others.pagings[PACE_OF_PAGER];
    const struct paging *seldom = &holdout->others.pagings[PACE_OF_HORIZON];
    const struct paging *latest = &holdout->latest.pagings[PACE_OF_HORIZON];
    const struct calibration *calibration = &holdout->latest_calibration;

    if (paging_saves(often) < paging_saves(seldom) / 2)
        report_verdict(report, VERDICT_CAUTION, "Frequent repeats use up most of its gain",
                       "A patient's risk stays high for hours. A pager that repeats every %d "
                       "minutes would get %s than from NEWS2, so give this score's pager "
                       "repeat_minutes: %d, and leave that of NEWS2 as it is. Train again with "
                       "--repeat-minutes %d to get the cut-off for that.",
                       minutes_of(often), figure_saving(often).text, minutes_of(seldom),
                       minutes_of(seldom));
    if (holdout->cutoff > HIGH_CUTOFF)
        report_verdict(
            report, VERDICT_CAUTION, "Its cut-off is high",
            "A patient with a risk of %.0f%% would raise no alert. A lower --cutoff would "
            "catch more episodes than NEWS2, and catch them sooner.",
            100 * HIGH_CUTOFF);
    if (!(paging_saves(latest) > 0))
        report_verdict(report, VERDICT_CAUTION, "It saved no alerts in the latest stays",
                       "To catch as many episodes there, it needed %s alerts, and NEWS2 %s.",
                       figure_count(latest->matched.alerts).text,
                       figure_count(latest->news2.alerts).text);
    if (latest->own.share_caught.high < latest->news2.share_caught.value)
        report_verdict(
            report, VERDICT_CAUTION,
            "At its cut-off it caught fewer of the latest episodes than NEWS2",
            "It caught %zu, and NEWS2 %zu. There, --cutoff %g would have caught as many.",
            latest->own.caught, latest->news2.caught, latest->matched_cutoff);
    if (is_inaccurate(calibration->ratio) || is_inaccurate(calibration->slope))
        report_verdict(report, VERDICT_CAUTION, "Its risks were off in the latest stays",
                       "Observed / expected was %s, and the calibration slope %s. Patients or "
                       "practice may be changing, so validate it again after a few months.",
                       figure_estimate(calibration->ratio, 2).text,
                       figure_estimate(calibration->slope, 2).text);
    if (holdout->patients_with_event < SOUND_EVENTS)
        report_verdict(
            report, VERDICT_CAUTION, "There were few events",
            "With %zu patients who had one, every figure is uncertain. Train on a longer "
            "feed before anybody is paged by it.",
            holdout->patients_with_event);
}

static void add_verdicts(struct report *report, const struct holdout_run *run)
{
    const struct holdout *holdout = run->holdout;
    const struct match *others = &holdout->others;
    const struct paging *pager = &others->pagings[PACE_OF_PAGER];
    const struct paging *seldom = &others->pagings[PACE_OF_HORIZON];

    if (!run->path)
        report_verdict(report, VERDICT_POOR, "No model was saved", "%s%s.",
                       holdout->shortfall ? "One was fitted, but "
                                          : "Its file could not be written",
                       holdout->shortfall ? holdout->shortfall : "");
    else
        report_verdict(
            report, VERDICT_GOOD, "A model was saved, and it beats NEWS2",
            "On patients that it had not seen, its AUC is %s against %s. At its cut-off, a risk of "
            "%.3g%%, it catches %zu episodes with %s alerts if an alert repeats after %d minutes. "
            "NEWS2 of %d or more catches %zu with %s. If both repeat after %d hours, a cut-off of "
            "%.3g%% catches as many as NEWS2 with %s. It is %s in %s. To use it, name that file "
            "under models: deterioration in the configuration. It does not replace NEWS2.",
            figure_number(others->auc.value, 3).text,
            figure_number(others->news2_auc.value, 3).text, 100 * holdout->cutoff,
            pager->own.caught, figure_count(pager->own.alerts).text, minutes_of(pager),
            NEWS2_CUTOFF, pager->news2.caught, figure_count(pager->news2.alerts).text,
            (int)(run->sets->horizon / HOUR), 100 * seldom->matched_cutoff,
            figure_saving(seldom).text, run->name, run->path);
    if (run->path)
        add_cautions(report, run);
    if (!run->outcomes_from_file && !run->sets->log.saw_intensive_care)
        report_verdict(report, VERDICT_CAUTION, "The only events were deaths",
                       "No transfer to intensive care was seen. Name its wards under "
                       "intensive_care_wards in the configuration.");
}

static void add_count(struct report *report, const char *key, const char *label, size_t count)
{
    json_count(report_json(report), key, count);
    report_cell(report, "%s", label);
    report_cell(report, "%s", figure_count(count).text);
}

static void add_data(struct report *report, const struct holdout_run *run)
{
    const struct target_cases *own = run->sets->own;
    size_t left_out = 0;

    for (size_t i = 0; i < OMIT_COUNT; i++)
        left_out += own->omitted[i].results;
    report_heading(report, "Data");
    report_table(report, "What was used|>Count");
    add_count(report, "stays", "Stays", run->holdout->stays);
    add_count(report, "patients", "Patients", run->holdout->patients);
    add_count(report, "patients_with_event", "Patients with an event",
              run->holdout->patients_with_event);
    add_count(report, "sets", "Sets of observations", own->counted.count);
    add_count(report, "sets_left_out", "Sets left out, as acuity validate feed would", left_out);
}

/* With no label, it has no row. */
static void add_alerts(struct report *report, const char *key, const char *label,
                       const struct episode_figures *figures)
{
    json_open_object(report_json(report), key);
    episodes_json(report_json(report), figures);
    json_close_object(report_json(report));
    if (!label)
        return;
    report_cell(report, "%s", label);
    report_cell(report, "%s", figure_count_of(figures->caught, figures->episodes).text);
    report_cell(report, "%s", figure_number(figures->alerts_per_100_days, 0).text);
    report_cell(report, "%s", figure_number(figures->median_lead_hours, 1).text);
}

static void add_ranking(struct report *report, const struct match *match)
{
    struct json *json = report_json(report);

    report_table(report, "Ranking of sets|>AUC (95% CI)|>At the same hour of a stay");
    report_cell(report, "The model");
    report_cell(report, "%s", figure_estimate(match->auc, 3).text);
    report_cell(report, "%s", figure_number(match->same_hour_auc, 3).text);
    report_cell(report, "NEWS2");
    report_cell(report, "%s", figure_estimate(match->news2_auc, 3).text);
    report_cell(report, "%s", figure_number(match->news2_same_hour_auc, 3).text);
    report_cell(report, "Gain");
    report_cell(report, "%s", figure_estimate(match->gain, 3).text);
    report_cell(report, "%s",
                figure_number(match->same_hour_auc - match->news2_same_hour_auc, 3).text);
    estimate_json(json, "auc", match->auc);
    estimate_json(json, "news2_auc", match->news2_auc);
    estimate_json(json, "auc_gain", match->gain);
    json_number(json, "same_hour_auc", match->same_hour_auc);
    json_number(json, "news2_same_hour_auc", match->news2_same_hour_auc);
}

static void add_paging(struct report *report, const char *key, const struct paging *paging,
                       double cutoff)
{
    struct json *json = report_json(report);
    char words[128];

    json_open_object(json, key);
    json_integer(json, "repeat_minutes", minutes_of(paging));
    snprintf(words, sizeof words,
             "Repeating after %d minutes|>Episodes caught|>Alerts per 100 days|>Lead hours",
             minutes_of(paging));
    report_table(report, words);
    snprintf(words, sizeof words, "NEWS2 of %d or more", NEWS2_CUTOFF);
    add_alerts(report, "news2", words, &paging->news2);
    snprintf(words, sizeof words, "Risk of %.3g%% or more", 100 * cutoff);
    add_alerts(report, "model", words, &paging->own);
    snprintf(words, sizeof words, "Risk of %.3g%%, to match", 100 * paging->matched_cutoff);
    add_alerts(report, "matched", paging->matched_cutoff == cutoff ? NULL : words,
               &paging->matched);
    json_number(json, "matched_cutoff", paging->matched_cutoff);
    json_number(json, "alerts_saved", paging_saves(paging));
    json_close_object(json);
}

/* Leaves its JSON object open. */
static void add_match(struct report *report, const char *key, const struct match *match)
{
    struct json *json = report_json(report);

    json_open_object(json, key);
    json_count(json, "patients", match->patients);
    json_count(json, "sets", match->sets);
    json_count(json, "sets_before_event", match->event_sets);
    add_ranking(report, match);
    add_paging(report, "pager", &match->pagings[PACE_OF_PAGER], match->cutoff);
    add_paging(report, "once_per_horizon", &match->pagings[PACE_OF_HORIZON], match->cutoff);
}

static void add_tests(struct report *report, const struct holdout_run *run)
{
    const struct holdout *holdout = run->holdout;
    const struct calibration *calibration = &holdout->latest_calibration;
    int64_t from = holdout->latest_from;
    struct json *json = report_json(report);

    report_heading(report, "Patients held out");
    report_paragraph(report,
                     "Each of %s earlier patients was scored by a model fitted to others, in %d "
                     "folds. The calibration and the proposed cut-off come from them.",
                     figure_count(holdout->others.patients).text, HOLDOUT_FOLDS);
    add_match(report, "held_out_patients", &holdout->others);
    json_close_object(json);
    curves_add_roc(report, &holdout->others.predictions);

    report_heading(report, "Latest stays held out");
    report_paragraph(report,
                     "A model fitted to the earlier patients scored %s others, whose stays began "
                     "from %s. Observed / expected was %s, and the calibration slope %s. %s",
                     figure_count(holdout->latest.patients).text,
                     figure_date(from + timezone_offset(run->sets->log.config->zone, from)).text,
                     figure_estimate(calibration->ratio, 2).text,
                     figure_estimate(calibration->slope, 2).text,
                     !run->path          ? ""
                     : run->was_refitted ? "The saved model has since learnt from them too."
                                         : "That is the model that was saved.");
    add_match(report, "latest_stays", &holdout->latest);
    json_time(json, "from", from);
    estimate_json(json, "observed_over_expected", calibration->ratio);
    estimate_json(json, "calibration_slope", calibration->slope);
    json_close_object(json);
    curves_add_calibration(report, &holdout->latest.predictions);
    report_note(report,
                "The AUC at the same hour compares only sets that are equally far into "
                "their stays, so it owes nothing to the time since admission. Alerts follow "
                "the pager's rules, and lead hours are the median.");
}

static void add_inputs(struct report *report, const struct holdout *holdout)
{
    struct json *json = report_json(report);
    bool listed[MEASURE_COUNT] = {0};

    report_heading(report, "Inputs");
    report_table(report, "Input, with its trends|>Share of the effect|>Known in");
    json_open_object(json, "inputs");
    for (;;) {
        const struct deterioration_feature *rows = deterioration_feature_rows, *next = NULL;

        for (const struct deterioration_feature *row = rows; row < rows + DETERIORATION_FEATURES;
             row++) {
            if (row->statistic == STATISTIC_LATEST && !listed[row->measure] &&
                term_model_uses(&holdout->model, (unsigned)(row - rows)) &&
                (!next || holdout->importance[row->measure] > holdout->importance[next->measure]))
                next = row;
        }
        if (!next)
            break;

        double known = holdout->model.inputs[next - rows].known;

        listed[next->measure] = true;
        report_cell(report, "%s", measure_rows[next->measure].label);
        report_cell(report, "%s", figure_percent(holdout->importance[next->measure]).text);
        report_cell(report, "%s", figure_percent(known).text);
        json_open_object(json, next->name);
        json_number(json, "importance", holdout->importance[next->measure]);
        json_number(json, "known", known);
        json_close_object(json);
    }
    json_close_object(json);
}

struct report *holdout_report(const struct holdout_run *run)
{
    struct report *report = report_new("Training of a deterioration model");
    struct json *json = report_json(report);
    int hours = (int)(run->sets->horizon / HOUR);

    report_subtitle(report, "The risk of %s within %d hours of each set of observations.",
                    run->outcomes_from_file ? "the event in the outcomes file"
                                            : "intensive care or death",
                    hours);
    json_bool(json, "saved", run->path != NULL);
    if (run->path)
        json_string(json, "model", run->name);
    json_integer(json, "horizon_hours", hours);
    json_number(json, "cutoff", run->holdout->cutoff);
    add_verdicts(report, run);
    add_data(report, run);
    add_tests(report, run);
    if (run->path)
        add_inputs(report, run->holdout);
    return report;
}
