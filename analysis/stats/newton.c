#include "analysis/stats/newton.h"

#include "base/memory.h"

#include <lapack.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PASSES = 200 };

/* C's lower triangle is LAPACK's upper one. */
#define TRIANGLE "U"

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* False if a column is, to within rounding, a mix of those before it. */
static bool factorise(const struct newton *newton, double *diagonal)
{
    size_t size = newton->size;
    lapack_int order = (lapack_int)size, failed;

    for (size_t j = 0; j < size; j++)
        diagonal[j] = newton->information[j * size + j];
    LAPACK_dpotrf(TRIANGLE, &order, newton->information, &order, &failed);
    for (size_t j = 0; j < size && !failed; j++)
        failed = !(pow(newton->information[j * size + j], 2) > 1e-12 * diagonal[j]);
    return !failed;
}

void newton_solve(const struct newton *newton, double *vector)
{
    lapack_int order = (lapack_int)newton->size, one = 1, failed;

    LAPACK_dpotrs(TRIANGLE, &order, &one, newton->information, &order, vector, &order, &failed);
}

/* Returns whether the step was too small to matter. */
static bool step_forward(const struct newton *newton, const double *gradient, double *step)
{
    bool small = true;

    memcpy(step, gradient, newton->size * sizeof *step);
    newton_solve(newton, step);
    for (size_t j = 0; j < newton->size; j++) {
        newton->coefficients[j] += step[j];
        small = small && fabs(step[j]) < 1e-8 * (1 + fabs(newton->coefficients[j]));
    }
    return small;
}

static void step_half_back(const struct newton *newton, double *step)
{
    for (size_t j = 0; j < newton->size; j++) {
        step[j] /= 2;
        newton->coefficients[j] -= step[j];
    }
}

/* A step that ends on a steep downward slope has overshot. Judging by slope spares a logarithm
 * for each row. */
bool newton_maximise(const struct newton *newton)
{
    size_t size = newton->size;
    double *gradient = xcalloc(2 * size, sizeof *gradient), *step = gradient + size;
    double climb = 0;
    bool found = false;

    for (int pass = 0; pass < MOST_PASSES && !found; pass++) {
        memset(gradient, 0, size * sizeof *gradient);
        memset(newton->information, 0, size * size * sizeof *newton->information);
        newton->differentiate(newton, gradient);
        if (dot(gradient, step, size) < -0.25 * climb) {
            step_half_back(newton, step);
            climb /= 2;
            continue;
        }
        if (!factorise(newton, step))
            break;
        found = step_forward(newton, gradient, step);
        climb = dot(gradient, step, size);
        found |= fabs(climb) / 2 < newton->least_gain;
    }
    free(gradient);
    return found;
}
