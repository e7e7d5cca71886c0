/* reports.h - the findings of each phenotype command, for publish_report(). */
#pragma once

#include "analysis/phenotype/evaluation.h"
#include "analysis/phenotype/review.h"
#include "analysis/phenotype/sample.h"
#include "analysis/report/report.h"

struct report *cohort_report(const struct extract *extract, const struct cohorts *cohorts);

/* What is kept of an ATLAS definition's cohort, once its rows are written. */
struct definition_result {
    const char *name;
    size_t people, eras;
    struct attrition attrition;
};

/* `least` is as in counts.h. */
struct report *definitions_report(const struct dataset *data,
                                  const struct definition_result *results, size_t count,
                                  size_t least);

struct report *evaluation_report(const struct extract *extract, const struct cohorts *cohorts,
                                 const struct diagnostic_model *model, uint64_t seed);

/* `folder` is where the files were written. */
struct report *sample_report(const struct extract *extract, const struct cohorts *cohorts,
                             const struct strata *strata, const struct sample_design *design,
                             const char *folder);

/* With a model, the strata must have their expected_cases. */
struct report *review_report(const struct extract *extract, const struct cohorts *cohorts,
                             const struct strata *strata, const struct review *review,
                             const struct diagnostic_model *model, uint64_t seed);
