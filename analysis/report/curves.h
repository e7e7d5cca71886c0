/* curves.h - the standard plots of a prediction model. The predictions must be sorted. */
#pragma once

#include "analysis/report/report.h"
#include "analysis/stats/cutoff.h"

struct marked_cutoffs {
    const struct cutoff *items;
    const char *const *names;
    size_t count;
};

void curves_add_marked_roc(struct report *report, const struct predictions *predictions,
                           struct marked_cutoffs cutoffs);

static inline void curves_add_roc(struct report *report, const struct predictions *predictions)
{
    curves_add_marked_roc(report, predictions, (struct marked_cutoffs){0});
}

/* These two need probabilities. */
void curves_add_calibration(struct report *report, const struct predictions *predictions);
void curves_add_decision(struct report *report, const struct predictions *predictions);

/* Their counterparts for points: the rate of events as the points rise, and the benefit of acting
 * at each of a few fixed cut-offs. */
void curves_add_rates(struct report *report, const struct predictions *predictions);
void curves_add_points_decision(struct report *report, const struct predictions *predictions,
                                struct marked_cutoffs cutoffs);
