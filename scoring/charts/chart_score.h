/* chart_score.h - a chart as a score. Private to this folder. */
#pragma once

#include "scoring/charts/chart.h"

/* When end-of-life care is ended, the sets of this long before are scored after all. */
#define RESUMES_WITHIN HOUR

/* The `evaluate` of its struct score. */
bool chart_evaluate(const struct score *score, const struct stay *stay, struct finding *finding,
                    int64_t *time);

/* And its `exclusion`. A chart that the patient has outgrown holds until their next set. */
enum reason chart_exclusion(const struct score *score, const struct stay *stay, int64_t time);
