#include "analysis/validate/prediction_file.h"

#include "analysis/report/figure.h"
#include "analysis/validate/breakdown.h"
#include "analysis/validate/change.h"
#include "analysis/validate/comparison.h"
#include "analysis/validate/verdict.h"
#include "base/memory.h"

#include <stdlib.h>

struct findings {
    const struct prediction_request *request;
    struct prediction_rows rows, earlier_rows;
    struct assessment assessment, earlier;
    struct breakdown breakdowns[MOST_GROUP_COLUMNS];
};

/* The rows must still be in the file's order. */
static struct breakdown break_down(const struct findings *findings, size_t index)
{
    const struct group_column *group = &findings->rows.groups[index];
    uint32_t *order = text_lookup_order(&group->labels);
    uint32_t *places = xcalloc(group->labels.count, sizeof *places);
    uint32_t *of_row = xcalloc(group->count, sizeof *of_row);
    const char **names = xcalloc(group->labels.count, sizeof *names);

    for (uint32_t place = 0; place < group->labels.count; place++) {
        places[order[place]] = place;
        names[place] = group->labels.items[order[place]].at;
    }
    for (size_t i = 0; i < group->count; i++)
        of_row[i] = places[group->items[i]];
    struct grouping grouping = {findings->request->columns.groups[index], names,
                                group->labels.count, of_row, .may_identify = true};
    struct breakdown breakdown =
        breakdown_make(&findings->rows.all, &grouping, &findings->request->plan);

    free(order);
    free(places);
    free(of_row);
    free(names);
    return breakdown;
}

static void add_opening(struct report *report, const struct findings *findings)
{
    const struct assessment *assessment = &findings->assessment;
    const struct patient_column *patients = &findings->rows.patients;
    struct json *json = report_json(report);

    report_subtitle(report, "%s predictions, of which %s were followed by the outcome.",
                    figure_count(assessment->predictions->count).text,
                    figure_count(assessment->events).text);
    if (patients->found) {
        report_subtitle(report, "They are of %s patients, going by the column %s.",
                        figure_count(assessment->patients).text, patients->column.name);
    } else {
        report_subtitle(report, "Each row is taken to be another patient. If that is not so, name "
                                "the patient's column with --patient.");
    }
    if (findings->rows.left_out)
        report_subtitle(report,
                        "Rows left out, for want of a probability, an outcome or a patient: %s.",
                        figure_count(findings->rows.left_out).text);
    json_count(json, "rows_left_out", findings->rows.left_out);
}

static void add_verdict(struct report *report, const struct findings *findings)
{
    size_t left_out = findings->rows.left_out, rows = left_out + findings->rows.all.count;
    struct buffer out = {0};

    if (10 * left_out > rows)
        buffer_printf(&out, "%s of rows had to be left out, which may bias the figures. ",
                      figure_percent(share_of(left_out, rows)).text);
    for (size_t i = 0; i < findings->request->columns.group_count; i++)
        breakdown_add_reservation(&out, &findings->breakdowns[i], &findings->assessment);
    if (findings->request->earlier_path)
        change_add_reservation(&out, &findings->earlier, &findings->assessment);
    verdict_add(report, &(struct verdict_subject){"The model", NULL, buffer_string(&out)},
                &findings->assessment);
    buffer_free(&out);
}

static void add_comparison(struct report *report, struct findings *findings)
{
    const struct prediction_columns *columns = &findings->request->columns;
    struct predictions *paired = findings->rows.paired;

    comparison_add(report,
                   (struct contender[]){
                       {columns->probability ? columns->probability : "probability", paired[0]},
                       {columns->rival, paired[1]}});
}

static struct report *describe(struct findings *findings)
{
    const struct prediction_request *request = findings->request;
    const struct assessment *assessment = &findings->assessment;
    struct report *report = report_new("Validation of predictions");

    add_opening(report, findings);
    add_verdict(report, findings);
    assessment_json(report_json(report), assessment);
    assessment_add_plots(report, assessment);
    report_heading(report, "Figures");
    assessment_add_measures(report, &assessment, (const char *[]){"Result"}, 1);
    assessment_add_cutoffs(report, assessment);
    if (!isnan(assessment->platt_on_logit.slope))
        report_paragraph(report, "Platt's recalibration: new log-odds = %.3f + %.3f × old.",
                         assessment->platt_on_logit.intercept, assessment->platt_on_logit.slope);
    if (request->earlier_path)
        change_add(report, &findings->earlier, assessment);
    if (request->columns.group_count) {
        report_subheading(report, "By group");
        if (breakdowns_add(report, findings->breakdowns, request->columns.group_count))
            breakdown_add_note(report);
    }
    if (request->columns.rival)
        add_comparison(report, findings);
    assessment_add_glossary(report);
    return report;
}

static bool measure(struct findings *findings, struct error *err)
{
    const struct prediction_request *request = findings->request;
    struct assessment_plan plan = request->plan;
    struct buffer shortage = {0};

    for (size_t i = 0; i < request->columns.group_count; i++)
        findings->breakdowns[i] = break_down(findings, i);
    predictions_renumber(&findings->rows.all);
    plan.rows_share_outcomes = findings->rows.all.patients;
    assessment_make(&findings->assessment, &findings->rows.all, &plan);
    plan.resampling.replicates = 0;
    if (request->earlier_path)
        assessment_make(&findings->earlier, &findings->earlier_rows.all, &plan);
    if (findings->assessment.measured)
        return true;
    assessment_add_shortage(&shortage, &findings->assessment);
    if (findings->rows.left_out)
        buffer_printf(&shortage, "; %zu more had no probability, outcome or patient",
                      findings->rows.left_out);
    error_set(err, "%s, with %zu rows: %s", csv_file_name(request->path), findings->rows.all.count,
              buffer_string(&shortage));
    buffer_free(&shortage);
    return false;
}

struct report *prediction_file_validate(const struct prediction_request *request, struct error *err)
{
    const struct prediction_columns earlier = {request->columns.probability,
                                               request->columns.patient};
    struct findings findings = {request};
    bool ready =
        prediction_rows_read(&findings.rows, request->path, &request->columns, err) &&
        (!request->earlier_path ||
         prediction_rows_read(&findings.earlier_rows, request->earlier_path, &earlier, err)) &&
        measure(&findings, err);
    struct report *report = ready ? describe(&findings) : NULL;

    for (size_t i = 0; i < request->columns.group_count; i++)
        breakdown_free(&findings.breakdowns[i]);
    prediction_rows_free(&findings.rows);
    prediction_rows_free(&findings.earlier_rows);
    return report;
}
