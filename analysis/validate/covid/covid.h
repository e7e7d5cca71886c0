/* covid.h - the external validation that Carr and others published with their NEWS2-COVID models,
 * with intervals, plots and a verdict added. */
#pragma once

#include "analysis/validate/covid/covid_data.h"
#include "analysis/validate/recalibration.h"
#include "scoring/models/models.h"

struct covid_request {
    const struct models *models;
    struct assessment_plan plan;
    enum score_id only;      /* or BUILT_IN_SCORES for all */
    bool script_figures;     /* also work out the plot data that only the JSON holds */
    struct buffer *rows_csv; /* is given each row's predictions; or NULL */
    struct recalibration_request recalibration; /* of `only`, if it has a path */
};

bool covid_is_score(enum score_id score);

/* Fills the report even when it fails, as it does if no model could be assessed. */
MUST_CHECK bool covid_validate(struct report *report, const struct covid_data *data,
                               const struct covid_request *request, struct error *err);
