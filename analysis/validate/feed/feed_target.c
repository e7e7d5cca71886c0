#include "analysis/validate/feed/feed_target.h"

#include "analysis/report/figure.h"
#include "analysis/validate/case_mix.h"
#include "analysis/validate/change.h"
#include "analysis/validate/episodes_report.h"
#include "analysis/validate/feed/feed_breakdowns.h"
#include "analysis/validate/feed/left_out.h"
#include "analysis/validate/random_alerts.h"
#include "analysis/validate/verdict.h"
#include "base/memory.h"
#include "scoring/models/models.h"

#include <stdlib.h>

/* The figures of one set of results. */
struct measured {
    struct predictions rows;
    struct assessment assessment;
    struct episode_figures episodes[CUTOFF_PLACES];
};

struct findings {
    const struct feed_target *target;
    struct measured all, complete, earlier;
    struct breakdown breakdowns[MOST_DIMENSIONS], by_points;
    size_t dimensions;
};

bool feed_target_has_episodes(const struct feed_target *target)
{
    return target_repeats(target->target) && target->target->follow == follow_deterioration &&
           (!target->target->from_file || target->file_has_times);
}

bool feed_target_misses_intensive_care(const struct feed_target *target)
{
    return target->target->follow == follow_deterioration && !target->target->from_file &&
           !target->log->saw_intensive_care;
}

static double *watched_values(const struct feed_target *target, const struct watch *watch,
                              bool complete_only)
{
    double *values = xcalloc(watch->versions.count, sizeof *values);

    for (size_t i = 0; i < watch->versions.count; i++) {
        const struct result_version *version = watch->versions.items[i];

        values[i] = complete_only && version->status == STATUS_INCOMPLETE
                        ? UNSEEN
                        : target_value(target->target, target->log->config, version);
    }
    return values;
}

struct spell_tally *feed_target_tally(const struct feed_target *target, size_t cutoff)
{
    const struct watch *watch = &target->cases->watch;
    double *values = watched_values(target, watch, false);
    struct spell_tally *tallies =
        episodes_tally(watch, values, target->chosen.plan.thresholds[cutoff], NULL);

    free(values);
    return tallies;
}

/* The rows must still be in the cases' order. */
static struct cutoff as_it_alerts(const struct target_cases *cases, const struct predictions *rows,
                                  bool complete_only)
{
    struct predictions alerts = predictions_copy(rows);

    for (size_t i = 0, row = 0; i < cases->counted.count; i++) {
        if (cases->counted.items[i].complete || !complete_only)
            alerts.items[row++].value = cases->counted.items[i].escalates;
    }
    predictions_sort(&alerts);
    struct cutoff cutoff = cutoff_measure(&alerts, 1);

    cutoff.threshold = AS_IT_ALERTS;
    cutoff.rows_equal = 0;
    predictions_free(&alerts);
    return cutoff;
}

static struct episode_figures measure_episodes(const struct watch *watch, const double *values,
                                               double cutoff)
{
    bool *paged = xcalloc(watch->times.count, sizeof *paged);
    struct spell_tally *tallies = episodes_tally(watch, values, cutoff, paged);
    struct episode_figures figures = episodes_sum(watch, tallies);

    figures.caught_at_random = random_alerts_share_caught(watch, tallies, paged);
    free(tallies);
    free(paged);
    return figures;
}

/* `measured` comes with its rows, in the cases' order. */
static void assess(const struct feed_target *target, const struct target_cases *cases,
                   struct measured *measured, bool complete_only)
{
    struct assessment_plan plan = target->chosen.plan;
    size_t last = plan.threshold_count - 1;
    bool has_own_rule = isnan(plan.thresholds[last]);
    struct cutoff own =
        has_own_rule ? as_it_alerts(cases, &measured->rows, complete_only) : (struct cutoff){0};

    plan.resampling.replicates *= cases == target->cases;
    assessment_make(&measured->assessment, &measured->rows, &plan);
    if (has_own_rule)
        measured->assessment.cutoffs[last] = own;
    if (!feed_target_has_episodes(target) || !measured->assessment.measured)
        return;
    double *values = watched_values(target, &cases->watch, complete_only);

    for (size_t i = 0; i < plan.threshold_count; i++)
        measured->episodes[i] = measure_episodes(&cases->watch, values, plan.thresholds[i]);
    measured->assessment.episodes = measured->episodes;
    measured->assessment.watch = &cases->watch;
    free(values);
}

static void measure(struct findings *findings)
{
    const struct feed_target *target = findings->target;
    struct spell_tally *tallies =
        feed_target_has_episodes(target)
            ? feed_target_tally(target, target->chosen.plan.main_threshold)
            : NULL;

    findings->all.rows = target_cases_predictions(target->cases, target->all->patients, false);
    findings->complete.rows = target_cases_predictions(target->cases, target->all->patients, true);
    findings->dimensions = target->all->groups.dimensions;
    for (size_t i = 0; i < findings->dimensions; i++)
        findings->breakdowns[i] = feed_break_down(target, &findings->all.rows, tallies, i);
    free(tallies);
    if (target->target->risk_of_points && target->target->follow == follow_admission)
        findings->by_points = feed_break_down_by_points(target, &findings->all.rows);
    assess(target, target->cases, &findings->all, false);
    if (findings->complete.rows.count == findings->all.rows.count)
        findings->complete.assessment = findings->all.assessment;
    else
        assess(target, target->cases, &findings->complete, true);
    if (!target->earlier)
        return;
    findings->earlier.rows =
        target_cases_predictions(target->earlier, target->earlier_patients, false);
    assess(target, target->earlier, &findings->earlier, false);
}

static void add_doubts_of_outcome(struct buffer *out, const struct feed_target *target)
{
    if (feed_target_misses_intensive_care(target))
        buffer_add_string(out, target->log->config->intensive_care_wards.count
                                   ? "Only deaths count here, since no patient was ever in any of "
                                     "the intensive_care_wards: check their names. "
                                   : "Only deaths count here, since the configuration names no "
                                     "intensive_care_wards. ");
    if (target_repeats(target->target) && !feed_target_has_episodes(target))
        buffer_add_string(
            out, "The outcomes file gives no time of day for any event, or only midnight, so every "
                 "result of a visit takes its outcome, and episodes and alerts "
                 "cannot be counted: add a column named time. ");
    if (target->chosen.risks_are_for_another_horizon)
        buffer_printf(out, "Its risks are for %g hours, so their accuracy is not measured. ",
                      (double)target->target->score->horizon / HOUR);
}

static void add_remarks(struct buffer *out, const struct feed_target *target,
                        const struct assessment *all)
{
    if (target->target->from_file && all->episodes && all->episodes->episodes < target->file_events)
        buffer_printf(out,
                      "The outcomes file has %s events. Those that are not counted fall outside "
                      "the period, or outside the stays that this score watched. ",
                      figure_count(target->file_events).text);
    if (target->target->score->cadence == EACH_READING && all->measured)
        buffer_add_string(out, "This score reports a test, and is not meant to warn of every "
                               "deterioration, so a low rating here is no reason to turn it off. ");
}

static void add_verdict(struct report *report, const struct findings *findings)
{
    const struct feed_target *target = findings->target;
    const struct assessment *all = &findings->all.assessment;
    double rows = (double)findings->all.rows.count;
    double incomplete = rows - (double)findings->complete.rows.count;
    struct buffer out = {0}, remarks = {0}, outcome = {0};

    add_doubts_of_outcome(&out, target);
    left_out_add_reservation(&out, &remarks, target->cases, all->measured);
    add_remarks(&remarks, target, all);
    if (incomplete > 0.2 * rows && all->measured)
        buffer_printf(
            &out, "%s of results were incomplete%s. ", figure_percent(incomplete / rows).text,
            !target_model(target->target, target->log->config) || target->target->risk_of_points
                ? ", and count at their least value"
                : "");
    for (size_t i = 0; i < findings->dimensions; i++)
        breakdown_add_reservation(&out, &findings->breakdowns[i], all);
    if (findings->by_points.count)
        case_mix_name_outliers(&out, &remarks, &findings->breakdowns[BY_UNIT], 2, all);
    if (target->earlier)
        change_add_reservation(&out, &findings->earlier.assessment, all);
    target_add_outcome(&outcome, target->target, target->file_has_times);
    verdict_add(report,
                &(struct verdict_subject){target->target->title, buffer_string(&outcome),
                                          buffer_string(&out), buffer_string(&remarks)},
                all);
    buffer_free(&outcome);
    buffer_free(&remarks);
    buffer_free(&out);
}

/* Each step of a curve gives away the counts at one score, which the table of scores combines. */
static void add_plots(struct report *report, const struct findings *findings)
{
    struct assessment drawn = findings->all.assessment;
    struct predictions pooled = breakdown_pooled(&findings->by_points);

    if (breakdown_has_combined(&findings->by_points))
        drawn.predictions = &pooled;
    assessment_add_plots(report, &drawn);
    if (drawn.predictions == &pooled)
        report_note(report, "The curves pool the scores that the table of admissions combines, so "
                            "that they show no small count. The figures use every score.");
    predictions_free(&pooled);
}

static void add_figures(struct report *report, const struct findings *findings)
{
    const struct assessment *both[] = {&findings->all.assessment, &findings->complete.assessment};
    size_t complete = findings->complete.rows.count, rows = findings->all.rows.count;
    bool apart = complete < rows && both[1]->measured;

    if (both[0]->episodes) {
        episodes_add_table(report, both[0]);
        report_subheading(report, "Each result on its own");
    }
    add_plots(report, findings);
    assessment_add_measures(report, both, (const char *[]){"All results", "Complete ones alone"},
                            apart ? 2 : 1);
    if (!apart)
        report_paragraph(report, complete == rows ? "Every result was complete."
                                 : complete
                                     ? "Too few results were complete to measure those alone."
                                     : "No result was complete. 'acuity inspect' shows what "
                                       "the feed lacks.");
    assessment_add_cutoffs(report, both[0]);
    if (apart) {
        report_page_only(report, true);
        report_paragraph(report, "The same, for complete results alone:");
        assessment_add_cutoffs(report, both[1]);
        report_page_only(report, false);
    }
}

static void add_breakdowns(struct report *report, const struct findings *findings)
{
    bool combined = breakdown_has_combined(&findings->by_points);

    if (findings->all.assessment.measured)
        report_subheading(report, "All results, by group");
    combined |= breakdowns_add(report, findings->breakdowns, findings->dimensions);
    if (findings->by_points.count) {
        case_mix_add_scores(report, &findings->by_points, &findings->all.assessment);
        case_mix_add_comparisons(report, &findings->breakdowns[BY_UNIT], 2,
                                 &findings->all.assessment);
    }
    if (combined)
        breakdown_add_note(report);
}

static void add_opening(struct report *report, const struct feed_target *feed_target)
{
    const struct target *target = feed_target->target;
    const struct model *model = target_model(target, feed_target->log->config);
    struct json *json = report_json(report);
    struct buffer outcome = {0};

    target_add_outcome(&outcome, target, feed_target->file_has_times);
    report_heading(report, "%s", target->title);
    report_paragraph(report, "The outcome is %s.%s%s%s", buffer_string(&outcome),
                     model ? " The model is " : "", model ? model->name : "", model ? "." : "");
    json_text(json, "outcome", buffer_text(&outcome));
    if (model)
        json_string(json, "model", model->name);
    if (feed_target_has_episodes(feed_target)) {
        json_number(json, "horizon_hours", (double)target->horizon / HOUR);
        json_number(json, "repeat_minutes", (double)feed_target->cases->watch.repeat / MINUTE);
    }
    buffer_free(&outcome);
}

void feed_target_add(struct report *report, const struct feed_target *target)
{
    struct findings findings = {target};
    struct json *json = report_json(report);

    measure(&findings);
    json_key(json, text_of(target->target->name));
    json_open_object(json, NULL);
    add_opening(report, target);
    add_verdict(report, &findings);
    json_open_object(json, "all");
    assessment_json(json, &findings.all.assessment);
    json_close_object(json);
    json_open_object(json, "complete");
    assessment_json(json, &findings.complete.assessment);
    json_close_object(json);
    if (findings.all.assessment.measured)
        add_figures(report, &findings);
    else
        report_paragraph(report, "Results with a known outcome: %s.",
                         figure_count(findings.all.rows.count).text);
    left_out_add(report, target->cases);
    if (target->earlier)
        change_add(report, &findings.earlier.assessment, &findings.all.assessment);
    add_breakdowns(report, &findings);
    json_close_object(json);

    for (size_t i = 0; i < findings.dimensions; i++)
        breakdown_free(&findings.breakdowns[i]);
    breakdown_free(&findings.by_points);
    predictions_free(&findings.all.rows);
    predictions_free(&findings.complete.rows);
    predictions_free(&findings.earlier.rows);
}
