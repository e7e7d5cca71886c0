#include "analysis/validate/covid/covid.h"
#include "cli/analysis/provenance.h"
#include "cli/analysis/validate.h"
#include "cli/configuration.h"

#include <stdlib.h>

static enum score_id chosen_score(const struct usage *usage, const struct validate_options *options,
                                  const struct models *models)
{
    enum score_id score = BUILT_IN_SCORES;

    if ((options->score || options->recalibrated) &&
        !(models_find_score(models, text_of(options->score), &score) && covid_is_score(score)))
        usage_error(usage,
                    "give --score as covid_3d_news2, covid_3d, covid_14d_news2 or covid_14d");
    return score;
}

/* With no file, it simulates. */
static int run(const struct provenance_of_report *made, struct covid_data *data,
               struct covid_request request, const struct validate_options *options,
               const char *rows_path)
{
    const char *path = made->files.count ? made->files.items[0] : NULL;
    struct buffer rows = {0};
    struct error err;

    if (!path)
        covid_data_simulate(data, request.plan.resampling.seed);
    else if (!covid_data_read(data, path, options->patient, &err))
        return validate_finish(NULL, options, &err);
    struct report *report = report_new("Validation of the NEWS2-COVID models");

    request.rows_csv = rows_path ? &rows : NULL;
    bool done = covid_validate(report, data, &request, &err);

    provenance_add(report, made);
    int status = validate_finish(report, options, done ? NULL : &err);

    if (rows_path && !publish_file(rows_path, buffer_text(&rows)))
        status = EXIT_FAILURE;
    buffer_free(&rows);
    return status;
}

int validate_covid(int argc, char **argv)
{
    struct validate_options options = VALIDATE_DEFAULTS;
    struct covid_data data = {0};
    const char *config = NULL, *rows_path = NULL;
    bool simulate = false;
    const struct option_row rows[] = {
        {"transformed", 0, NULL, "the inputs are already winsorised and transformed",
         .flag = &data.transformed},
        {"simulate", 0, NULL, "run on 500 rows of noise, in place of a file", .flag = &simulate},
        {"predictions", 0, "FILE", "also write each row's predictions as CSV",
         .string = &rows_path},
        PATIENT_OPTION_ROW(&options.patient),
        CONFIG_OPTION(&config),
        RECALIBRATION_OPTION_ROWS(&options),
        THRESHOLDS_OPTION_ROW(&options),
        VALIDATE_OPTION_ROWS(&options, "20,000"),
        {0}};
    const struct usage usage = {
        "acuity validate covid",
        "FILE.csv",
        "Runs the validation that Carr and others published with the NEWS2-COVID models.\n"
        "A row is a patient. The columns y3, y14 and nosoc are 0 or 1. The inputs news2,\n"
        "oxlt, oxsat, age, crp, estimatedgfr, urea, neutrophils and nlr may have gaps.",
        rows,
        0,
        1};
    struct operands files = options_read(&usage, argc, argv);

    if (simulate == (files.count == 1))
        usage_error(&usage, "give either a file or --simulate");
    if (simulate && options.recalibrated)
        usage_error(&usage, "a model cannot be recalibrated on simulated noise");
    struct covid_request request = {.plan = validate_plan(&usage, &options, 20000),
                                    .script_figures = options.publish.json,
                                    .recalibration = validate_recalibration(&options)};
    struct settings *settings = configuration_load(config);

    request.models = settings->scoring.models;
    request.only = chosen_score(&usage, &options, request.models);
    const struct provenance_of_report made = {usage.command, argc, argv, files,
                                              .settings = settings};
    int status = run(&made, &data, request, &options, rows_path);

    covid_data_free(&data);
    settings_free(settings);
    return status;
}
