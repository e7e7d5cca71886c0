/* auc.h - the area under the ROC curve, with ties counting half. The predictions must be sorted.
 * Without both outcomes there is no estimate. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/stats/predictions.h"

/* With DeLong's interval, or Obuchowski's form of it when patients repeat. */
struct estimate auc_delong(const struct predictions *predictions);

/* The first's less the second's, with the paired interval. Each has the same rows in the same
 * order, which need not be sorted. */
struct estimate auc_difference(const struct predictions *first, const struct predictions *second);

/* With a percentile interval. Events and others are resampled apart, or else whole patients. */
struct estimate auc_bootstrap(const struct predictions *predictions, size_t replicates,
                              uint64_t seed);
