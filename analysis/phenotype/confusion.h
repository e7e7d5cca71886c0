/* confusion.h - a confusion matrix of expected or weighted counts, and what follows from it. */
#pragma once

#include "analysis/stats/estimate.h"

struct confusion_matrix {
    double tp, fp, fn, tn;
};

static inline void confusion_add(struct confusion_matrix *confusion, bool flagged, double people,
                                 double cases)
{
    *(flagged ? &confusion->tp : &confusion->fn) += cases;
    *(flagged ? &confusion->fp : &confusion->tn) += people - cases;
}

enum measure { SENSITIVITY, SPECIFICITY, PPV, NPV, F1, MEASURE_COUNT };

/* NAN if its denominator is 0. */
double confusion_measure(struct confusion_matrix confusion, enum measure measure);

struct performance {
    struct confusion_matrix confusion;
    struct estimate measures[MEASURE_COUNT];
};

/* With Clopper-Pearson intervals, on counts cut down to whole numbers. */
struct performance performance_of(struct confusion_matrix confusion);

/* Each interval is the middle `level` of the draws. */
struct performance performance_from_draws(struct confusion_matrix best,
                                          const struct confusion_matrix *draws, size_t count,
                                          double level);
/* Stretches each interval to hold the other's too. */
void performance_widen(struct performance *performance, const struct performance *other);

/* Writes the members tp, fp, fn and tn, and an estimate for each measure. */
void performance_json_members(struct json *json, const struct performance *performance);
/* The same as an object of its own. */
void performance_json(struct json *json, const char *key, const struct performance *performance);
