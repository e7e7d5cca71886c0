/* review_estimates.h - an algorithm's performance from a stratified case note review. Each case
 * note stands for the people of its stratum. */
#pragma once

#include "analysis/phenotype/confusion.h"
#include "analysis/phenotype/strata.h"

/* Where the cases among people with no codes are taken from. PPV does not depend on it. */
enum uncoded_source { UNCODED_FROM_REVIEW, UNCODED_FROM_MODEL };

struct review_estimate {
    struct performance performance;
    size_t case_notes, cases; /* among those it flags */
    bool ppv_is_exact;        /* they are all from one stratum */
};

/* One for each algorithm, for the caller to free. Intervals are drawn from each stratum's
 * Beta(cases + 1/2, others + 1/2), so a stratum with no case notes counts as half cases and widens
 * them. An algorithm with no case notes at all has no estimates. */
struct review_estimate *review_estimates(const struct strata *strata, const struct cohorts *cohorts,
                                         enum uncoded_source uncoded, uint64_t seed);
