#include "analysis/validate/feed_target.h"

#include "analysis/report/figure.h"
#include "analysis/validate/case_mix.h"
#include "analysis/validate/left_out.h"
#include "analysis/validate/verdict.h"
#include "base/memory.h"
#include "scoring/models/models.h"

#include <stdio.h>
#include <stdlib.h>

static const struct grouping dimensions[DIMENSION_COUNT] = {
    [BY_SEX] = {"sex", "Sex"},
    [BY_AGE] = {"age", "Age"},
    [BY_UNIT] = {"unit", "Unit"},
    [BY_MONTH] = {"month", "Month", .ordered = true},
};

/* NEWS2's last cut-off is its rule for escalating, which is more than a total. */
enum { CLINICAL_CUTOFFS = 3, ANY_ALERT = 2 };

struct findings {
    const struct feed_target *target;
    const struct target_cases *cases;
    struct assessment_plan plan;
    int gaps_cutoffs[CLINICAL_CUTOFFS];
    char cutoff_names[CLINICAL_CUTOFFS][32];
    struct predictions all_rows, complete_rows;
    struct assessment all, complete;
    struct breakdown breakdowns[DIMENSION_COUNT], by_points;
};

static const struct target_cases *cases_of(const struct feed_target *target)
{
    return &target->cases->targets[target->index];
}

bool feed_target_has_results(const struct feed_target *target)
{
    size_t results = cases_of(target)->count;

    for (int i = 0; i < OMIT_COUNT; i++)
        results += cases_of(target)->omitted[i].results;
    return results > 0;
}

struct predictions feed_target_predictions(const struct feed_target *target, bool complete_only)
{
    const struct target_cases *cases = cases_of(target);
    struct predictions predictions = {.patients = target->cases->patients};

    for (size_t i = 0; i < cases->count; i++) {
        if (cases->items[i].complete || !complete_only)
            LIST_APPEND(&predictions, cases->items[i].prediction);
    }
    predictions_renumber(&predictions);
    return predictions;
}

bool feed_target_misses_intensive_care(const struct feed_target *target)
{
    return target_of(target->index).follow == follow_deterioration && !target->outcomes_from_file &&
           !target->log->saw_intensive_care;
}

static void choose_cutoffs(struct findings *findings)
{
    const struct scoring_config *config = findings->target->log->config;
    const int gaps[CLINICAL_CUTOFFS] = {config->gaps.very_unlikely_under,
                                        config->gaps.likely_over + 1,
                                        config->gaps.very_likely_over + 1};
    struct assessment_plan *plan = &findings->plan;
    int index = findings->target->index;

    if (index == SCORE_NEWS2)
        *plan = (struct assessment_plan){true,
                                         {5, 7, NAN},
                                         {"5 or more", "7 or more", "5 or more, or any 3"},
                                         CLINICAL_CUTOFFS,
                                         .resampling = plan->resampling};
    if (target_of(index).score != SCORE_GAPS)
        return;
    plan->threshold_count = CLINICAL_CUTOFFS;
    plan->main_threshold = 1;
    for (size_t i = 0; i < CLINICAL_CUTOFFS; i++) {
        snprintf(findings->cutoff_names[i], sizeof findings->cutoff_names[i], "%d points or more",
                 gaps[i]);
        findings->gaps_cutoffs[i] = gaps[i];
        plan->threshold_names[i] = findings->cutoff_names[i];
        plan->thresholds[i] =
            (index == SCORE_GAPS ? gaps_admission_probability
                                 : gaps_return_probability)(config->models, gaps[i]);
    }
}

/* The rows must still be in the cases' order. */
static struct cutoff any_alert(const struct findings *findings, const struct predictions *rows,
                               bool complete_only)
{
    struct predictions alerts = predictions_copy(rows);

    for (size_t i = 0, row = 0; i < findings->cases->count; i++) {
        if (findings->cases->items[i].complete || !complete_only)
            alerts.items[row++].value = findings->cases->items[i].escalates;
    }
    predictions_sort(&alerts);
    struct cutoff cutoff = cutoff_measure(&alerts, 1);

    cutoff.threshold = NAN;
    cutoff.rows_equal = 0;
    predictions_free(&alerts);
    return cutoff;
}

static void assess(const struct findings *findings, struct assessment *assessment,
                   struct predictions *rows, bool complete_only)
{
    struct cutoff alerts = {0};

    if (findings->plan.points)
        alerts = any_alert(findings, rows, complete_only);
    assessment_make(assessment, rows, &findings->plan);
    if (findings->plan.points)
        assessment->cutoffs[ANY_ALERT] = alerts;
}

/* Units and months are put in the order of their names. */
static struct breakdown break_down(const struct findings *findings, enum dimension dimension)
{
    const struct text_lookup *labels = &findings->target->cases->labels[dimension];
    uint32_t *order = text_lookup_order(labels), *places = xcalloc(labels->count, sizeof *places);
    uint32_t *of_row = xcalloc(findings->cases->count, sizeof *of_row);
    const char **names = xcalloc(labels->count, sizeof *names);
    struct grouping grouping = dimensions[dimension];

    for (uint32_t place = 0; place < labels->count; place++) {
        uint32_t label = dimension >= BY_UNIT ? order[place] : place;

        places[label] = place;
        names[place] = labels->items[label].at;
    }
    for (size_t i = 0; i < findings->cases->count; i++)
        of_row[i] = places[findings->cases->items[i].groups[dimension]];
    grouping.labels = names;
    grouping.count = labels->count;
    grouping.of_row = of_row;
    struct breakdown breakdown = breakdown_make(&findings->all_rows, &grouping, &findings->plan);

    free(order);
    free(places);
    free(of_row);
    free(names);
    return breakdown;
}

static struct breakdown break_down_by_points(const struct findings *findings)
{
    enum { TOTALS = 100 };
    uint32_t *of_row = xcalloc(findings->cases->count, sizeof *of_row);
    struct figure totals[TOTALS];
    const char *names[TOTALS];
    bool is_cutoff[TOTALS] = {0};

    for (size_t i = 0; i < TOTALS; i++) {
        totals[i] = figure_count(i);
        names[i] = totals[i].text;
        for (size_t j = 0; j < CLINICAL_CUTOFFS; j++)
            is_cutoff[i] |= findings->gaps_cutoffs[j] == (int)i;
    }
    for (size_t i = 0; i < findings->cases->count; i++)
        of_row[i] = (uint32_t)LESSER(findings->cases->items[i].points, TOTALS - 1);
    struct breakdown breakdown =
        breakdown_make(&findings->all_rows,
                       &(struct grouping){"score", "Score", names, TOTALS, of_row, true, is_cutoff},
                       &findings->plan);

    free(of_row);
    return breakdown;
}

static void measure(struct findings *findings)
{
    choose_cutoffs(findings);
    findings->all_rows = feed_target_predictions(findings->target, false);
    findings->complete_rows = feed_target_predictions(findings->target, true);
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++)
        findings->breakdowns[dimension] = break_down(findings, dimension);
    if (findings->target->index == SCORE_GAPS)
        findings->by_points = break_down_by_points(findings);
    assess(findings, &findings->all, &findings->all_rows, false);
    if (findings->complete_rows.count == findings->all_rows.count)
        findings->complete = findings->all;
    else
        assess(findings, &findings->complete, &findings->complete_rows, true);
}

static void add_outcome_words(struct buffer *out, const struct feed_target *feed_target)
{
    struct target target = target_of(feed_target->index);

    if (feed_target->outcomes_from_file) {
        buffer_add_string(out, "that in the outcomes file");
    } else if (target.follow == follow_admission) {
        buffer_add_string(out, "admission, or death in the department");
    } else {
        buffer_add_string(out, target.follow == follow_deterioration ? "intensive care or death"
                               : target.follow == follow_return      ? "admission"
                                                                     : "readmission");
        if (target.horizon > DAY)
            buffer_printf(out, " within %d days", (int)(target.horizon / DAY));
        else
            buffer_printf(out, " within %d hours", (int)(target.horizon / HOUR));
        if (target.follow == follow_return)
            buffer_add_string(out, " of being sent home");
    }
}

static void add_verdict(struct report *report, const struct findings *findings)
{
    double rows = (double)findings->all_rows.count;
    double incomplete = rows - (double)findings->complete_rows.count;
    struct buffer out = {0}, outcome = {0};

    if (feed_target_misses_intensive_care(findings->target))
        buffer_add_string(&out, findings->target->log->config->intensive_care_wards.count
                                    ? "Only deaths count here, since no patient was ever in any of "
                                      "the intensive_care_wards: check their names. "
                                    : "Only deaths count here, since the configuration names no "
                                      "intensive_care_wards. ");
    left_out_add_reservation(&out, findings->cases, findings->all.measured);
    if (incomplete > 0.2 * rows && findings->all.measured)
        buffer_printf(&out, "%s of results were incomplete, and count at their least value. ",
                      figure_percent(incomplete / rows).text);
    for (int i = 0; i < DIMENSION_COUNT; i++)
        breakdown_add_reservation(&out, &findings->breakdowns[i], &findings->all);
    if (findings->by_points.count)
        case_mix_add_reservation(&out, &findings->breakdowns[BY_UNIT], 2, &findings->all);
    add_outcome_words(&outcome, findings->target);
    verdict_add(report,
                &(struct verdict_subject){target_of(findings->target->index).title,
                                          buffer_string(&outcome), buffer_string(&out)},
                &findings->all);
    buffer_free(&outcome);
    buffer_free(&out);
}

/* Each step of a curve gives away the counts at one score, which the table of scores combines. */
static void add_plots(struct report *report, const struct findings *findings)
{
    struct assessment drawn = findings->all;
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
    size_t complete = findings->complete_rows.count, rows = findings->all_rows.count;
    bool apart = complete < rows && findings->complete.measured;

    add_plots(report, findings);
    assessment_add_measures(report,
                            (const struct assessment *[]){&findings->all, &findings->complete},
                            (const char *[]){"All results", "Complete ones alone"}, apart ? 2 : 1);
    if (!apart)
        report_paragraph(report, complete == rows ? "Every result was complete."
                                 : complete
                                     ? "Too few results were complete to measure those alone."
                                     : "No result was complete. 'acuity inspect' shows what "
                                       "the feed lacks.");
    assessment_add_cutoffs(report, &findings->all);
    if (apart) {
        report_page_only(report, true);
        report_paragraph(report, "The same, for complete results alone:");
        assessment_add_cutoffs(report, &findings->complete);
        report_page_only(report, false);
    }
}

static void add_breakdowns(struct report *report, const struct findings *findings)
{
    struct buffer uncompared = {0};
    bool combined = breakdown_has_combined(&findings->by_points);

    if (findings->all.measured)
        report_subheading(report, "All results, by group");
    json_open_object(report_json(report), "breakdowns");
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        const struct breakdown *breakdown = &findings->breakdowns[i];

        breakdown_add(report, breakdown);
        combined |= breakdown_has_combined(breakdown);
        if (breakdown->count == 1)
            buffer_printf(&uncompared, "%s%s", uncompared.length ? ", " : "", breakdown->key);
    }
    json_close_object(report_json(report));
    if (uncompared.length)
        report_paragraph(report, "Not compared, for want of two groups that are large enough: %s.",
                         buffer_string(&uncompared));
    buffer_free(&uncompared);
    if (findings->by_points.count) {
        case_mix_add_scores(report, &findings->by_points);
        case_mix_add_comparisons(report, &findings->breakdowns[BY_UNIT], 2, &findings->all);
    }
    if (combined)
        breakdown_add_note(report);
}

static void add_opening(struct report *report, const struct feed_target *feed_target)
{
    struct target target = target_of(feed_target->index);
    struct text model = models_name(feed_target->log->config->models, target.score);
    struct buffer outcome = {0};

    add_outcome_words(&outcome, feed_target);
    report_heading(report, "%s", target.title);
    report_paragraph(report, "The outcome is %s.%s%.*s%s", buffer_string(&outcome),
                     model.length ? " The model is " : "", TEXT_ARGS(model),
                     model.length ? "." : "");
    json_text(report_json(report), "outcome", buffer_text(&outcome));
    if (model.length)
        json_text(report_json(report), "model", model);
    buffer_free(&outcome);
}

void feed_target_add(struct report *report, const struct feed_target *target,
                     const struct assessment_plan *plan)
{
    struct findings findings = {target, cases_of(target), *plan};
    struct json *json = report_json(report);

    measure(&findings);
    json_open_object(json, target_of(target->index).name);
    add_opening(report, target);
    add_verdict(report, &findings);
    json_open_object(json, "all");
    assessment_json(json, &findings.all);
    json_close_object(json);
    json_open_object(json, "complete");
    assessment_json(json, &findings.complete);
    json_close_object(json);
    if (findings.all.measured)
        add_figures(report, &findings);
    else
        report_paragraph(report, "Results with a known outcome: %s.",
                         figure_count(findings.all_rows.count).text);
    left_out_add(report, findings.cases);
    add_breakdowns(report, &findings);
    json_close_object(json);

    for (int i = 0; i < DIMENSION_COUNT; i++)
        breakdown_free(&findings.breakdowns[i]);
    breakdown_free(&findings.by_points);
    predictions_free(&findings.all_rows);
    predictions_free(&findings.complete_rows);
}
