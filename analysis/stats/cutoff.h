/* cutoff.h - what follows from acting on every value at or above a threshold. The predictions must
 * be sorted. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/stats/predictions.h"

/* The interval is exact. When patients repeat, it is taken on the effective number of rows (Korn
 * and Graubard, 1998). */
struct share {
    size_t x, n;
    struct estimate estimate;
};

struct cutoff {
    double threshold;
    size_t rows_equal;
    size_t tp, fp, fn, tn;
    struct share sensitivity, specificity, ppv, npv;
    /* Patients with any row at or above it, of all patients. */
    struct share alerted;
    /* Patients with such a row before an outcome, of those with the outcome. */
    struct share patients_caught;
};

struct cutoff cutoff_measure(const struct predictions *predictions, double threshold);

struct share event_rate(const struct predictions *predictions);

/* True alerts for each row, less the false ones weighted by the odds of the risk at which acting
 * is just worth while (Vickers and Elkin, 2006). */
double net_benefit(size_t tp, size_t fp, size_t rows, double risk);

/* At the risks 0.01, 0.02 ... 0.98. The predictions must be probabilities. */
enum { DECISION_POINTS = 98 };

struct decision_point {
    double risk, benefit, treat_all;
};

void decision_curve(const struct predictions *predictions,
                    struct decision_point curve[DECISION_POINTS]);
