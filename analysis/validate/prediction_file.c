#include "analysis/validate/prediction_file.h"

#include "analysis/lookup.h"
#include "analysis/report/figure.h"
#include "analysis/validate/verdict.h"
#include "base/memory.h"
#include "parsers/csv.h"

enum { PROBABILITY, OUTCOME, PATIENT };

static const struct csv_column columns[] = {
    {"probability"}, {"outcome"}, {"patient|patient_id", .optional = true}, {0}};

static bool read_predictions(const char *path, struct predictions *predictions, struct error *err)
{
    struct csv *csv = csv_open(path, columns, err);
    struct text_lookup patients = {0};

    if (!csv)
        return false;
    while (csv_next(csv)) {
        struct prediction row = {.value = csv_probability(csv, PROBABILITY)};

        row.outcome = csv_flag(csv, OUTCOME) == 1;
        if (csv_text(csv, PATIENT).length)
            row.patient = text_lookup_add(&patients, csv_text(csv, PATIENT));
        else if (csv_has(csv, PATIENT))
            csv_fail(csv, CSV_WHOLE_ROW, "patient has no value");
        LIST_APPEND(predictions, row);
    }
    predictions->patients = patients.count;
    text_lookup_free(&patients);
    return csv_close(csv, err);
}

static struct report *describe(const struct assessment *assessment)
{
    struct report *report = report_new("Validation of predictions");

    report_subtitle(report, "%s predictions, of which %s were followed by the outcome.",
                    figure_count(assessment->predictions->count).text,
                    figure_count(assessment->events).text);
    verdict_add(report, &(struct verdict_subject){"The model", NULL, ""}, assessment);
    assessment_json(report_json(report), assessment);
    assessment_add_plots(report, assessment);
    report_heading(report, "Figures");
    assessment_add_measures(report, &assessment, (const char *[]){"Result"}, 1);
    assessment_add_cutoffs(report, assessment);
    if (!isnan(assessment->platt_on_logit.slope))
        report_paragraph(report, "Platt's recalibration: new log-odds = %.3f + %.3f × old.",
                         assessment->platt_on_logit.intercept, assessment->platt_on_logit.slope);
    if (!assessment->predictions->patients)
        report_note(report, "Each row was taken to be a different patient. If that is not so, add "
                            "a column named patient, or the intervals will be too narrow.");
    assessment_add_glossary(report);
    return report;
}

struct report *prediction_file_validate(const char *path, const struct assessment_plan *plan,
                                        struct error *err)
{
    struct predictions predictions = {0};
    struct assessment assessment;
    struct report *report = NULL;
    struct buffer shortage = {0};

    if (read_predictions(path, &predictions, err)) {
        assessment_make(&assessment, &predictions, plan);
        if (assessment.measured) {
            report = describe(&assessment);
        } else {
            assessment_add_shortage(&shortage, &assessment);
            error_set(err, "%s, with %zu rows: %s", csv_file_name(path), predictions.count,
                      buffer_string(&shortage));
        }
    }
    buffer_free(&shortage);
    predictions_free(&predictions);
    return report;
}
