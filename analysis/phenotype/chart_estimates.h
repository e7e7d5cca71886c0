/* chart_estimates.h - an algorithm's performance from a stratified chart review. Each chart stands
 * for the people of its stratum. */
#pragma once

#include "analysis/phenotype/matrix.h"
#include "analysis/phenotype/strata.h"

/* Where the cases among people with no codes are taken from. PPV does not depend on it. */
enum uncoded_source { UNCODED_FROM_CHARTS, UNCODED_FROM_MODEL };

struct chart_estimate {
    struct performance performance;
    size_t charts, cases; /* among those it flags */
    bool ppv_is_exact;    /* they are all from one stratum */
};

/* One for each algorithm, for the caller to free. Intervals are drawn from each stratum's
 * Beta(cases + 1/2, others + 1/2), so a stratum with no charts counts as half cases and widens
 * them. An algorithm with no charts at all has no estimates. */
struct chart_estimate *chart_estimates(const struct strata *strata, const struct cohorts *cohorts,
                                       enum uncoded_source uncoded, uint64_t seed);
