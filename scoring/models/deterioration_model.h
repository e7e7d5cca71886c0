/* deterioration_model.h - what a deterioration model makes of one set's features. */
#pragma once

#include "scoring/models/deterioration_features.h"
#include "scoring/models/drivers.h"

struct deterioration_risk {
    double logit;
    uint32_t missing; /* MEASURE_BITs of what should have been known, and is not */
    double effects[MOST_FEATURES];
};

/* With anything missing, the logit is no lower than a typical value of it would give. */
void deterioration_assess(const struct term_model *model,
                          const struct deterioration_features *features,
                          struct deterioration_risk *risk);

/* The MEASURE_BITs of the model's inputs. */
uint32_t deterioration_measures(const struct term_model *model);

/* As drivers_find(). `values` are those of the features before they were rounded to levels. */
size_t deterioration_drivers(const struct term_model *model, const struct deterioration_risk *risk,
                             const double *values, struct text drivers[MOST_DRIVERS],
                             struct arena *arena);
