/* matrix.h - a confusion matrix of expected or weighted counts, and what follows from it. */
#pragma once

#include "analysis/stats/estimate.h"

struct matrix {
    double tp, fp, fn, tn;
};

static inline void matrix_add(struct matrix *matrix, bool flagged, double people, double cases)
{
    *(flagged ? &matrix->tp : &matrix->fn) += cases;
    *(flagged ? &matrix->fp : &matrix->tn) += people - cases;
}

enum measure { SENSITIVITY, SPECIFICITY, PPV, NPV, F1, MEASURE_COUNT };

/* NAN if its denominator is 0. */
double matrix_measure(struct matrix matrix, enum measure measure);

struct performance {
    struct matrix matrix;
    struct estimate measures[MEASURE_COUNT];
};

/* With Clopper-Pearson intervals, on counts cut down to whole numbers. */
struct performance performance_of(struct matrix matrix);

/* Writes the members tp, fp, fn and tn, and an estimate for each measure. */
void performance_json_members(struct json *json, const struct performance *performance);
