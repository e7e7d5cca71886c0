#include "analysis/validate/covid/covid.h"

#include "analysis/report/figure.h"
#include "analysis/validate/breakdown.h"
#include "analysis/validate/covid/covid_run.h"
#include "analysis/validate/covid/covid_script.h"
#include "analysis/validate/feed/own_stays.h"
#include "analysis/validate/verdict.h"
#include "base/memory.h"
#include "parsers/csv/csv_writer.h"

#include <stdio.h>
#include <stdlib.h>

static const struct covid_score {
    enum score_id score;
    enum covid_flag outcome;
    const char *title;
} covid_scores[] = {
    {SCORE_COVID_3D_NEWS2, COVID_BY_DAY_3, "3 days, NEWS2 alone"},
    {SCORE_COVID_3D, COVID_BY_DAY_3, "3 days, NEWS2 and oxygen"},
    {SCORE_COVID_14D_NEWS2, COVID_BY_DAY_14, "14 days, NEWS2 alone"},
    {SCORE_COVID_14D, COVID_BY_DAY_14, "14 days, all inputs"},
};

enum { MODELS = COUNT_OF(covid_scores), MOST_RUNS = 2 * MODELS };

struct validation {
    struct report *report;
    const struct covid_data *data;
    const struct covid_request *request;
    struct covid_run runs[MOST_RUNS];
    const char *titles[MOST_RUNS];
    size_t run_count;
};

bool covid_is_score(enum score_id score)
{
    for (size_t i = 0; i < MODELS; i++) {
        if (covid_scores[i].score == score)
            return true;
    }
    return false;
}

static void run_models(struct validation *validation)
{
    const struct covid_request *request = validation->request;

    for (size_t i = 0; i < MOST_RUNS; i++) {
        const struct covid_score *row = &covid_scores[i % MODELS];
        struct covid_run *run = &validation->runs[validation->run_count];

        if (request->only != BUILT_IN_SCORES && request->only != row->score)
            continue;
        validation->titles[validation->run_count++] = row->title;
        run->community = i >= MODELS;
        run->model = (run->community ? models_community : models_get)(request->models, row->score);
        run->outcome = row->outcome;
        snprintf(run->id, sizeof run->id, "%c%zu", run->community ? 'c' : 'm', i % MODELS + 1);
        if (own_stays_find(run->model, validation->data->keys.items, validation->data->keys.count)
                .count)
            buffer_add_string(&run->skipped,
                              "it was recalibrated on patients in this file, and would "
                              "look better on them than it is");
        else
            covid_run_predict(run, validation->data);
    }
}

/* Row 0 is the header. `next` holds each run's place among its own rows. */
static void write_run_cells(struct csv_writer *writer, const struct covid_run *run, size_t row,
                            size_t *next)
{
    const struct predictions *first = &run->variants[0];
    bool has_row = row && *next < first->count && first->items[*next].patient == row - 1;

    for (int variant = 0; variant < VARIANT_COUNT && !run->skipped.length; variant++) {
        char name[32];

        if (row) {
            csv_write_number(writer, has_row ? run->variants[variant].items[*next].value : NAN);
            continue;
        }
        snprintf(name, sizeof name, "%s_%s", run->id, covid_variant_names[variant]);
        csv_write_string(writer, name);
    }
    *next += has_row;
}

static void write_rows(const struct validation *validation, struct buffer *out)
{
    struct csv_writer writer = {.out = out};
    size_t next[MOST_RUNS] = {0};

    for (size_t row = 0; row <= validation->data->count; row++) {
        if (row)
            csv_write_integer(&writer, (int64_t)validation->data->items[row - 1].row);
        else
            csv_write_string(&writer, "row");
        for (size_t i = 0; i < validation->run_count; i++)
            write_run_cells(&writer, &validation->runs[i], row, &next[i]);
        csv_end_row(&writer);
    }
}

static struct breakdown split_by_source(const struct validation *validation,
                                        const struct predictions *predictions)
{
    static const char *const labels[] = {"community", "hospital"};
    uint32_t *of_row = xcalloc(predictions->count, sizeof *of_row);

    for (size_t i = 0; i < predictions->count; i++)
        of_row[i] = validation->data->items[predictions->items[i].patient].flags[COVID_NOSOCOMIAL];
    struct breakdown strata = breakdown_make(
        predictions, &(struct grouping){"nosoc", labels, 2, of_row, .title = "Source of infection"},
        &validation->request->plan);

    free(of_row);
    return strata;
}

static void add_reservations(struct buffer *out, const struct covid_run *run, bool simulated)
{
    const double far_shift = 1.25, much_imputed = 0.3;
    double rows = (double)run->live.count;

    if (simulated) {
        buffer_add_string(out, "The data are simulated noise. ");
        return;
    }
    for (enum covid_input input = 0; input < COVID_INPUT_COUNT; input++) {
        if (fabs(run->shift[input]) > far_shift)
            buffer_printf(out,
                          "The mean of %s is far %s the training data's: check its unit, and "
                          "whether --transformed applies. ",
                          covid_input_column(input), run->shift[input] > 0 ? "above" : "below");
        if ((double)run->imputed[input] > much_imputed * rows)
            buffer_printf(out,
                          "The input %s was imputed for %s of patients, who would get no "
                          "result live. ",
                          covid_input_column(input),
                          figure_percent((double)run->imputed[input] / rows).text);
    }
}

static void add_verdict(struct validation *validation, const struct covid_run *run,
                        const char *name, const struct assessment *assessment,
                        const struct breakdown *strata)
{
    struct buffer reservations = {0};

    if (9 * validation->data->left_out > validation->data->count)
        buffer_add_string(&reservations,
                          "Over 10% of rows had to be left out, which may bias the figures. ");
    add_reservations(&reservations, run, validation->data->simulated);
    breakdown_add_reservation(&reservations, strata, assessment);
    verdict_add(validation->report,
                &(struct verdict_subject){name, NULL, buffer_string(&reservations)}, assessment);
    buffer_free(&reservations);
}

static void add_json(const struct validation *validation, const struct covid_run *run,
                     const struct assessment *assessments)
{
    struct json *json = report_json(validation->report);
    const struct covid_model *model = &run->model->covid;

    json_open_object(json, "imputed");
    for (size_t j = 0; j < model->term_count; j++)
        json_count(json, covid_input_column(model->terms[j].input),
                   run->imputed[model->terms[j].input]);
    json_close_object(json);
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        json_open_object(json, covid_variant_names[variant]);
        assessment_json(json, &assessments[variant]);
        if (validation->request->script_figures)
            covid_script_json(json, assessments[variant].predictions);
        json_close_object(json);
    }
}

static void add_figures(struct report *report, const struct assessment *assessments)
{
    const struct assessment *live = &assessments[VARIANT_RESCALED];
    struct cutoff half = covid_script_cutoff(assessments[VARIANT_PRETRAINED].predictions);

    assessment_add_measures(report,
                            (const struct assessment *[]){&assessments[VARIANT_PRETRAINED], live,
                                                          &assessments[VARIANT_RECAL]},
                            (const char *[]){"As published", "Shrunk, as live", "Recalibrated"},
                            VARIANT_COUNT);
    report_paragraph(
        report,
        "As published, above a risk of 50%%: TP %zu, FP %zu, FN %zu, TN %zu; "
        "sensitivity %s, specificity %s, PPV %s, NPV %s.",
        half.tp, half.fp, half.fn, half.tn, figure_percent(half.sensitivity.estimate.value).text,
        figure_percent(half.specificity.estimate.value).text,
        figure_percent(half.ppv.estimate.value).text, figure_percent(half.npv.estimate.value).text);
    report_page_only(report, true);
    assessment_add_plots(report, live);
    assessment_add_cutoffs(report, live);
}

/* Returns whether it could be measured. */
static bool assess_run(struct validation *validation, struct covid_run *run, const char *name)
{
    struct report *report = validation->report;
    struct assessment assessments[VARIANT_COUNT];
    struct breakdown strata = {0};
    const struct assessment *live = &assessments[VARIANT_RESCALED];

    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        struct assessment_plan plan = validation->request->plan;

        /* The variants rank alike, so one bootstrap serves. */
        plan.resampling.replicates *= variant == VARIANT_RESCALED;
        assessment_make(&assessments[variant], &run->variants[variant], &plan);
    }
    if (!run->community && live->measured)
        strata = split_by_source(validation, live->predictions);
    if (!run->community)
        add_verdict(validation, run, name, live, &strata);
    add_json(validation, run, assessments);
    if (live->measured)
        add_figures(report, assessments);
    else
        report_paragraph(report, "Too few patients had the outcome, or were without it.");
    if (strata.count)
        breakdown_add(report, &strata);
    report_page_only(report, false);
    breakdown_free(&strata);
    return live->measured;
}

static bool add_run(struct validation *validation, size_t index)
{
    struct covid_run *run = &validation->runs[index];
    struct report *report = validation->report;
    struct json *json = report_json(report);
    bool measured = false;
    char name[80];

    snprintf(name, sizeof name, "Model %s (%s)", run->id, validation->titles[index]);
    json_open_object(json, run->id);
    json_string(json, "score", run->model->score);
    json_string(json, "model", run->model->name);
    json_string(json, "outcome", covid_flag_column(run->outcome));
    report_heading(report, "%s%s", name, run->community ? ", community cases only" : "");
    if (run->skipped.length) {
        json_text(json, "skipped", buffer_text(&run->skipped));
        report_paragraph(report, "Skipped: %s.", buffer_string(&run->skipped));
        buffer_add_char(&run->skipped, '.');
        if (!run->community)
            verdict_add_unknown(report, name, buffer_string(&run->skipped));
    } else {
        measured = assess_run(validation, run, name);
    }
    json_close_object(json);
    return measured;
}

static void add_opening(struct report *report, const struct covid_data *data)
{
    struct json *json = report_json(report);

    report_subtitle(report, "%s patients. The outcome is transfer to intensive care, or death.",
                    figure_count(data->count).text);
    if (data->left_out)
        report_subtitle(report, "Rows left out, for want of y3, y14 or nosoc: %s.",
                        figure_count(data->left_out).text);
    json_count(json, "rows_left_out", data->left_out);
    if (data->simulated)
        report_subtitle(report, "The data are SIMULATED noise: they show only that the steps run.");
    json_count(json, "rows", data->count);
    json_bool(json, "simulated", data->simulated);
    json_bool(json, "transformed", data->transformed);
    report_note(report,
                "The method is that of Carr and others (BMC Medicine 2021;19:23). Inputs were %s, "
                "and gaps were filled from the five most similar patients. Verdicts, plots and "
                "cut-offs are for the shrunk models. The recalibrated column is fitted to these "
                "same patients, which flatters it. Models c1 to c4 were fitted without "
                "hospital-acquired cases, and are not used live.",
                data->transformed ? "taken as already transformed" : "winsorised and transformed");
}

static bool recalibrate(struct validation *validation, struct error *err)
{
    const struct covid_request *request = validation->request;
    struct covid_run *run = &validation->runs[0];

    if (run->skipped.length)
        return FAIL(err, "cannot recalibrate %s: %s", run->model->score,
                    buffer_string(&run->skipped));
    struct recalibration_data data = {"local COVID-19 inpatients, with missing inputs imputed",
                                      validation->data->keys.items, validation->data->count};

    return recalibration_save(validation->report, &run->live, run->model, &data,
                              &request->recalibration, request->plan.resampling.seed, err);
}

bool covid_validate(struct report *report, const struct covid_data *data,
                    const struct covid_request *request, struct error *err)
{
    struct validation validation = {report, data, request};
    size_t measured = 0;

    run_models(&validation);
    if (request->rows_csv)
        write_rows(&validation, request->rows_csv);
    add_opening(report, data);
    json_open_object(report_json(report), "models");
    for (size_t i = 0; i < validation.run_count; i++)
        measured += add_run(&validation, i);
    json_close_object(report_json(report));
    bool done = request->recalibration.path
                    ? recalibrate(&validation, err)
                    : measured || FAIL(err, "no model could be validated: each lacks a column, or "
                                            "has too few events or non-events");

    assessment_add_glossary(report);
    for (size_t i = 0; i < validation.run_count; i++)
        covid_run_free(&validation.runs[i]);
    return done;
}
