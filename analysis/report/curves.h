/* curves.h - the standard charts of a prediction model. The predictions must be sorted. */
#pragma once

#include "analysis/report/report.h"
#include "analysis/stats/predictions.h"

void curves_add_roc(struct report *report, const struct predictions *predictions);

/* These two need probabilities. */
void curves_add_calibration(struct report *report, const struct predictions *predictions);
void curves_add_decision(struct report *report, const struct predictions *predictions);
