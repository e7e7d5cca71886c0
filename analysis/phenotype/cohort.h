/* cohort.h - the people whom a rule picks out, and where the others were lost. */
#pragma once

#include "analysis/phenotype/extract.h"

struct cohort {
    const char *name;
    bool *has; /* for each person; NULL if the study does not define this cohort */
    size_t size;
    struct attrition attrition;
};

struct cohorts {
    struct cohort *algorithms;
    size_t algorithm_count;
    struct cohort xspec, xsens, prevalence;
    struct cohort evaluation; /* everyone, unless the study says otherwise */
};

struct cohorts cohorts_build(const struct extract *extract);
void cohorts_free(struct cohorts *cohorts);

/* Whether the person is in xSens or xSpec, and so could be a case. */
static inline bool cohorts_possible_case(const struct cohorts *cohorts, size_t person)
{
    return (cohorts->xsens.has && cohorts->xsens.has[person]) ||
           (cohorts->xspec.has && cohorts->xspec.has[person]);
}
