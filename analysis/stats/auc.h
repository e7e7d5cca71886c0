/* auc.h - the area under the ROC curve, with ties counting half. The predictions must be sorted.
 * Without both outcomes there is no estimate. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/stats/predictions.h"

/* With DeLong's interval, or Obuchowski's form of it when patients repeat. */
struct estimate auc_delong(const struct predictions *predictions);

/* With a percentile interval. Events and others are resampled apart, or else whole patients. */
struct estimate auc_bootstrap(const struct predictions *predictions, size_t replicates,
                              uint64_t seed);
