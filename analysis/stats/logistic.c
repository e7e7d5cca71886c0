#include "analysis/stats/logistic.h"

#include "base/memory.h"

#include <stdlib.h>

enum { MOST_PASSES = 200, MOST_TERMS = LOGISTIC_MOST_COLUMNS + 1 };

struct fit {
    const struct logistic_data *data;
    size_t terms;
    double beta[MOST_TERMS], gradient[MOST_TERMS], step[MOST_TERMS];
    double *information; /* the lower triangle, and then its Cholesky factor */
};

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

struct row {
    double x[MOST_TERMS];
    double residual, variance; /* both weighted */
};

/* Works from the smaller of p and 1 - p, so that a residual never rounds to zero and passes
 * perfect separation off as convergence. */
static inline void load_row(const struct fit *fit, size_t index, struct row *row)
{
    const struct logistic_data *data = fit->data;
    double z = fit->beta[0] + (data->offset ? data->offset[index] : 0);
    double weight = data->weight ? data->weight[index] : 1;

    row->x[0] = 1;
    for (size_t j = 1; j < fit->terms; j++) {
        row->x[j] = data->x[index * data->columns + j - 1];
        z += row->x[j] * fit->beta[j];
    }
    double smaller = 1 / (1 + exp(fabs(z)));

    row->residual = weight * (z >= 0 ? data->y[index] - 1 + smaller : data->y[index] - smaller);
    row->variance = weight * smaller * (1 - smaller);
}

static void take_derivatives(struct fit *fit)
{
    size_t terms = fit->terms;
    struct row row;

    memset(fit->gradient, 0, terms * sizeof(double));
    memset(fit->information, 0, terms * terms * sizeof(double));
    for (size_t i = 0; i < fit->data->rows; i++) {
        load_row(fit, i, &row);
        for (size_t j = 0; j < terms; j++) {
            double *line = fit->information + j * terms, scaled = row.variance * row.x[j];

            fit->gradient[j] += row.residual * row.x[j];
            for (size_t k = 0; k <= j && scaled != 0; k++)
                line[k] += scaled * row.x[k];
        }
    }
}

/* False if a column is, to within rounding, a mix of those before it. */
static bool factorise(double *matrix, size_t size)
{
    for (size_t j = 0; j < size; j++) {
        double *line = matrix + j * size;

        for (size_t k = 0; k < j; k++)
            line[k] = (line[k] - dot(line, matrix + k * size, k)) / matrix[k * size + k];
        double pivot = line[j] - dot(line, line, j);

        if (!(pivot > 1e-12 * line[j]))
            return false;
        line[j] = sqrt(pivot);
    }
    return true;
}

/* Multiplies the vector by the inverse of the information. */
static void solve(const struct fit *fit, double *vector)
{
    const double *factor = fit->information;
    size_t size = fit->terms;

    for (size_t j = 0; j < size; j++)
        vector[j] = (vector[j] - dot(factor + j * size, vector, j)) / factor[j * size + j];
    for (size_t j = size; j-- > 0;) {
        for (size_t k = j + 1; k < size; k++)
            vector[j] -= factor[k * size + j] * vector[k];
        vector[j] /= factor[j * size + j];
    }
}

/* Takes Newton's step, and tells whether it was too small to matter. */
static bool step_forward(struct fit *fit)
{
    bool small = true;

    memcpy(fit->step, fit->gradient, fit->terms * sizeof(double));
    solve(fit, fit->step);
    for (size_t j = 0; j < fit->terms; j++) {
        fit->beta[j] += fit->step[j];
        small = small && fabs(fit->step[j]) < 1e-8 * (1 + fabs(fit->beta[j]));
    }
    return small;
}

static void step_half_back(struct fit *fit)
{
    for (size_t j = 0; j < fit->terms; j++) {
        fit->step[j] /= 2;
        fit->beta[j] -= fit->step[j];
    }
}

/* A step that ends on a steep downward slope has overshot. Judging by slope spares a logarithm
 * for each row. */
static bool maximise(struct fit *fit)
{
    double climb = 0;

    for (int pass = 0; pass < MOST_PASSES; pass++) {
        take_derivatives(fit);
        if (dot(fit->gradient, fit->step, fit->terms) < -0.25 * climb) {
            step_half_back(fit);
            climb /= 2;
            continue;
        }
        if (!factorise(fit->information, fit->terms))
            return false;
        if (step_forward(fit))
            return true;
        climb = dot(fit->gradient, fit->step, fit->terms);
    }
    return false;
}

static void model_variances(const struct fit *fit, double *variances)
{
    for (size_t j = 0; j < fit->terms; j++) {
        double unit[MOST_TERMS] = {0};

        unit[j] = 1;
        solve(fit, unit);
        variances[j] = unit[j];
    }
}

/* The sandwich estimator: the spread of each cluster's pull on the coefficients. */
static void cluster_variances(const struct fit *fit, double *variances)
{
    const struct logistic_data *data = fit->data;
    double *pulls = xcalloc(data->clusters, fit->terms * sizeof *pulls), present = 0;
    bool *seen = xcalloc(data->clusters, sizeof *seen);
    struct row row;

    for (size_t i = 0; i < data->rows; i++) {
        load_row(fit, i, &row);
        seen[data->cluster[i]] = true;
        for (size_t j = 0; j < fit->terms; j++)
            pulls[data->cluster[i] * fit->terms + j] += row.residual * row.x[j];
    }
    for (size_t cluster = 0; cluster < data->clusters; cluster++) {
        double *pull = pulls + cluster * fit->terms;

        if (!seen[cluster])
            continue;
        present++;
        solve(fit, pull);
        for (size_t j = 0; j < fit->terms; j++)
            variances[j] += pull[j] * pull[j];
    }
    for (size_t j = 0; j < fit->terms; j++)
        variances[j] *= present > 1 ? present / (present - 1) : NAN;
    free(seen);
    free(pulls);
}

bool logistic_fit(const struct logistic_data *data, struct estimate *coefficients)
{
    struct fit fit = {.data = data, .terms = data->columns + 1};
    double variances[MOST_TERMS] = {0};

    fit.information = xcalloc(fit.terms * fit.terms, sizeof(double));
    bool fitted = data->columns <= LOGISTIC_MOST_COLUMNS && maximise(&fit);

    if (fitted)
        (data->cluster ? cluster_variances : model_variances)(&fit, variances);
    for (size_t j = 0; j <= data->columns; j++)
        coefficients[j] = fitted ? estimate_normal(fit.beta[j], sqrt(variances[j])) : NO_ESTIMATE;
    free(fit.information);
    return fitted;
}
