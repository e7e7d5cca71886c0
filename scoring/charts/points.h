/* points.h - a chart's arithmetic: from readings to points, a total and a band. */
#pragma once

#include "scoring/charts/chart.h"

/* One parameter's reading, and the points that it can be worth. */
struct scored_reading {
    bool found;
    struct reading reading;
    /* In the parameter's own terms. A limit such as ">90" leaves a range. */
    int64_t value;
    struct range values;
    int least, most;
    uint64_t flags; /* FLAG_BITs for its input */
};

/* Whether a patient who is so described may meet the conditions. */
bool conditions_may_hold(const struct conditions *conditions, const struct conditions *patient);

/* Fills in the rest of `scored` from its reading. */
void score_reading(const struct parameter *parameter, const struct conditions *patient,
                   struct scored_reading *scored);

/* Adds the parameter to the finding's inputs, and its points to the finding's range. */
void finding_add_parameter(struct finding *finding, const struct parameter *parameter,
                           const struct scored_reading *scored);

/* Gives the reading that counts for a parameter. */
typedef struct scored_reading (*reading_finder)(const void *context,
                                                const struct parameter *parameter,
                                                const struct conditions *patient);

/* Adds every parameter. `patient` has the age and settings, and gains the parameters' values. */
void chart_add_parameters(const struct chart *chart, struct conditions *patient,
                          reading_finder find, const void *context, struct finding *finding);

/* Sets the status and the band. */
void chart_conclude(const struct chart *chart, struct finding *finding);

/* NULL for an incomplete result that does not escalate. */
const struct chart_band *chart_band_of(const struct chart *chart, const struct finding *finding);
