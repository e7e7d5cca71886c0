/* curves.h - the standard plots of a prediction model. The predictions must be sorted. */
#pragma once

#include "analysis/report/report.h"
#include "analysis/stats/cutoff.h"

void curves_add_roc(struct report *report, const struct predictions *predictions);

/* These two need probabilities. */
void curves_add_calibration(struct report *report, const struct predictions *predictions);
void curves_add_decision(struct report *report, const struct predictions *predictions);

/* Their counterparts for points: the rate of events as the points rise, and the benefit of acting
 * at each of a few fixed cut-offs. */
void curves_add_rates(struct report *report, const struct predictions *predictions);
void curves_add_points_decision(struct report *report, const struct predictions *predictions,
                                const struct cutoff *cutoffs, const char *const *names,
                                size_t count);
