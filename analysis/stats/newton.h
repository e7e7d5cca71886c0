/* newton.h - finds the top of a concave log-likelihood by Newton's method. Every logistic
 * regression with few enough columns for their whole information matrix is fitted with it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct newton {
    size_t size;
    double *coefficients; /* where it starts, and then where it has reached */
    /* Room for size * size numbers. It is left holding the information's Cholesky factor. */
    double *information;
    /* Adds to a zeroed gradient, and to the lower triangle of a zeroed information matrix. */
    void (*differentiate)(const struct newton *newton, double *gradient);
    const void *context;
    /* It stops after a step that should raise the log-likelihood by less than this, or that is too
     * small to change any coefficient. */
    double least_gain;
};

/* False if it found no top, as when columns are collinear or the outcomes perfectly separated. */
bool newton_maximise(const struct newton *newton);

/* After a success: multiplies the vector by the inverse of the information. */
void newton_solve(const struct newton *newton, double *vector);
