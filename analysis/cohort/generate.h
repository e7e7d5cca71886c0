/* generate.h - runs a definition: who enters the cohort and when, when they leave, and where the
 * others were lost. The rows are those that OHDSI's SQL gives. */
#pragma once

#include "analysis/cohort/events.h"

struct attrition_step {
    const char *criterion; /* borrowed from the definition */
    size_t people;         /* who meet it and all those before */
};

struct attrition {
    struct attrition_step *items;
    size_t count, capacity;
};

struct generated {
    struct cohort_eras eras;
    size_t people;
    struct attrition attrition; /* starts with everyone, and ends with the cohort's people */
};

/* The dataset must have been read for needs that include the definition. */
struct generated cohort_generate(const struct dataset *dataset,
                                 const struct definition *definition);
void generated_free(struct generated *generated);
