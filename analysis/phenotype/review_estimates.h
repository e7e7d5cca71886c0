/* review_estimates.h - each algorithm's performance from a stratified review of case notes. Each
 * case note stands for the people of its stratum. */
#pragma once

#include "analysis/phenotype/ranking.h"
#include "analysis/phenotype/strata.h"

/* Where the cases among people with no codes are taken from. PPV does not depend on it. */
enum uncoded_source { UNCODED_FROM_REVIEW, UNCODED_FROM_MODEL, UNCODED_LEFT_OUT };

struct review_estimates {
    struct performance *performances; /* for each algorithm */
    struct ranking ranking;
};

/* Intervals are drawn from each stratum's Beta(cases + 1/2, others + 1/2), so a stratum with no
 * case notes counts as half cases and widens them. An algorithm with none at all has no
 * estimates. */
struct review_estimates review_estimates(const struct strata *strata, const struct cohorts *cohorts,
                                         enum uncoded_source uncoded, uint64_t seed);
void review_estimates_free(struct review_estimates *estimates);

/* The review of the people that an algorithm flags. From one stratum, its PPV is exact. */
struct reviewed_flags {
    size_t strata, case_notes, cases;
};

struct reviewed_flags review_of_flags(const struct strata *strata, const struct cohort *algorithm);

static inline bool reviewed_flags_are_exact(struct reviewed_flags flags)
{
    return flags.strata == 1 && flags.case_notes;
}
