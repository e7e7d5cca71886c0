/* strata.h - the evaluation cohort, split by which algorithms flag each person. Every algorithm
 * flags all of a stratum or none of it, so one case note review serves them all. */
#pragma once

#include "analysis/phenotype/cohort.h"

struct stratum {
    const char *name; /* "any_code + inpatient" */
    const char *site; /* or NULL */
    uint32_t example; /* one of its people */
    bool coded;       /* in xSens or flagged; the people of the other strata have no codes */
    size_t people;

    size_t sampled, reviewed, cases; /* case notes */
    double expected_cases, variance; /* of the number of cases, by the diagnostic model */
};

struct strata {
    struct stratum *items; /* the coded ones first, then by their flags and site */
    size_t count, capacity;
    uint32_t *of_person; /* NOT_FOUND outside the evaluation cohort */
    struct arena arena;
};

struct strata strata_build(const struct extract *extract, const struct cohorts *cohorts,
                           bool by_site);
/* Sets each expected_cases and variance, from a probability for each person. */
void strata_expect(struct strata *strata, const double *probability, size_t people);
void strata_free(struct strata *strata);

static inline bool stratum_is_flagged(const struct stratum *stratum, const struct cohort *algorithm)
{
    return algorithm->has[stratum->example];
}
