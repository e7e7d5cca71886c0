/* covid_run.h - one model's predictions for a validation file, made as Carr and others' script
 * makes them: transformed, standardised and imputed, but not clamped. */
#pragma once

#include "analysis/stats/predictions.h"
#include "analysis/validate/covid/covid_data.h"
#include "base/buffer.h"
#include "scoring/models/model.h"

enum covid_variant {
    VARIANT_PRETRAINED,
    VARIANT_RESCALED, /* with shrinkage, and any recalibration that the model file has */
    VARIANT_RECAL,    /* Platt's, fitted to these same rows */
    VARIANT_COUNT
};

extern const char *const covid_variant_names[VARIANT_COUNT];

struct covid_run {
    char id[4]; /* m1 to m4, or c1 to c4 */
    const struct model *model;
    enum covid_flag outcome;
    bool community; /* it takes only the rows that are not nosocomial */

    /* Why it was skipped. If this is not empty, nothing below is set. */
    struct buffer skipped;
    /* Here `patient` is an index into the data, and all are in the data's order. */
    struct predictions variants[VARIANT_COUNT];
    struct predictions live; /* also clamped, as the daemon would serve them */
    size_t imputed[COVID_INPUT_COUNT];
    double shift[COVID_INPUT_COUNT]; /* the mean, in standard deviations from the training mean */
};

/* The first four members must be set, and the rest zero. */
void covid_run_predict(struct covid_run *run, const struct covid_data *data);
void covid_run_free(struct covid_run *run);
