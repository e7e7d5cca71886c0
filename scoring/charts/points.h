/* points.h - a chart's arithmetic: from readings to points, a total and a band. */
#pragma once

#include "scoring/charts/chart.h"

/* One parameter's reading, and the points that it can be worth. */
struct scored_reading {
    bool found;
    bool is_omitted; /* it is rejected, but the chart has points for what stands in its place */
    struct reading reading;
    /* In the parameter's own terms. A limit such as ">90" leaves a range. */
    int64_t value;
    struct range values;
    int least, most;
    uint64_t flags;   /* FLAG_BITs for its input */
    const char *note; /* of its row, or NULL */
};

/* Whether it says how much oxygen is given, or how. */
static inline bool is_oxygen_detail(enum concept concept)
{
    return concept == CONCEPT_OXYGEN_FLOW || concept == CONCEPT_FIO2 ||
           concept == CONCEPT_RESPIRATORY_SUPPORT;
}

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

/* After that, raises the band as far as any trigger calls for. */
void chart_apply_triggers(const struct chart *chart, const struct conditions *patient,
                          reading_finder find, const void *context, struct finding *finding);

/* Adds a reading that bears on the result but has no points of its own, if there is room. */
void finding_add_other_input(struct finding *finding, const struct parameter *parameter,
                             const struct scored_reading *scored);

/* Adds to the list of triggers, if that leaves `room` for other details. */
void finding_add_reason(struct finding *finding, const char *words, size_t room);

/* The band that the known points reach, whatever is missing and whatever the triggers say. */
const struct chart_band *chart_band_by_points(const struct chart *chart,
                                              const struct finding *finding);

/* NULL for an incomplete result that does not escalate. */
const struct chart_band *chart_band_of(const struct chart *chart, const struct finding *finding);
