#include "analysis/stats/logistic.h"

#include "analysis/stats/newton.h"
#include "base/memory.h"

#include <stdlib.h>

enum { MOST_TERMS = LOGISTIC_MOST_COLUMNS + 1 };

struct row {
    double x[MOST_TERMS];
    double residual, variance; /* both weighted */
};

/* Works from the smaller of p and 1 - p, so that a residual never rounds to zero and passes
 * perfect separation off as convergence. */
static inline void load_row(const struct newton *fit, size_t index, struct row *row)
{
    const struct logistic_data *data = fit->context;
    double z = fit->coefficients[0] + (data->offset ? data->offset[index] : 0);
    double weight = data->weight ? data->weight[index] : 1;

    row->x[0] = 1;
    for (size_t j = 1; j < fit->size; j++) {
        row->x[j] = data->x[index * data->columns + j - 1];
        z += row->x[j] * fit->coefficients[j];
    }
    double smaller = 1 / (1 + exp(fabs(z)));

    row->residual = weight * (z >= 0 ? data->y[index] - 1 + smaller : data->y[index] - smaller);
    row->variance = weight * smaller * (1 - smaller);
}

static void differentiate(const struct newton *fit, double *gradient)
{
    const struct logistic_data *data = fit->context;
    size_t terms = fit->size;
    struct row row;

    for (size_t i = 0; i < data->rows; i++) {
        load_row(fit, i, &row);
        for (size_t j = 0; j < terms; j++) {
            double *line = fit->information + j * terms, scaled = row.variance * row.x[j];

            gradient[j] += row.residual * row.x[j];
            for (size_t k = 0; k <= j && scaled != 0; k++)
                line[k] += scaled * row.x[k];
        }
    }
}

static void model_variances(const struct newton *fit, double *variances)
{
    for (size_t j = 0; j < fit->size; j++) {
        double unit[MOST_TERMS] = {0};

        unit[j] = 1;
        newton_solve(fit, unit);
        variances[j] = unit[j];
    }
}

/* The sandwich estimator: the spread of each cluster's pull on the coefficients. */
static void cluster_variances(const struct newton *fit, double *variances)
{
    const struct logistic_data *data = fit->context;
    double *pulls = xcalloc(data->clusters, fit->size * sizeof *pulls), present = 0;
    bool *seen = xcalloc(data->clusters, sizeof *seen);
    struct row row;

    for (size_t i = 0; i < data->rows; i++) {
        load_row(fit, i, &row);
        seen[data->cluster[i]] = true;
        for (size_t j = 0; j < fit->size; j++)
            pulls[data->cluster[i] * fit->size + j] += row.residual * row.x[j];
    }
    for (size_t cluster = 0; cluster < data->clusters; cluster++) {
        double *pull = pulls + cluster * fit->size;

        if (!seen[cluster])
            continue;
        present++;
        newton_solve(fit, pull);
        for (size_t j = 0; j < fit->size; j++)
            variances[j] += pull[j] * pull[j];
    }
    for (size_t j = 0; j < fit->size; j++)
        variances[j] *= present > 1 ? present / (present - 1) : NAN;
    free(seen);
    free(pulls);
}

bool logistic_fit(const struct logistic_data *data, struct estimate *coefficients)
{
    size_t terms = data->columns + 1;
    double beta[MOST_TERMS] = {0}, variances[MOST_TERMS] = {0};
    const struct newton fit = {terms, beta, xcalloc(terms * terms, sizeof(double)), differentiate,
                               data};
    bool fitted = data->columns <= LOGISTIC_MOST_COLUMNS && newton_maximise(&fit);

    if (fitted)
        (data->cluster ? cluster_variances : model_variances)(&fit, variances);
    for (size_t j = 0; j <= data->columns; j++)
        coefficients[j] = fitted ? estimate_normal(beta[j], sqrt(variances[j])) : NO_ESTIMATE;
    free(fit.information);
    return fitted;
}
