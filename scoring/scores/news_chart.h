/* news_chart.h - the points of the NEWS2 (2017) and NEWS (2012) charts of the Royal College of
 * Physicians. */
#pragma once

#include "scoring/state/stay.h"

/* Which rows of which chart apply. */
struct chart {
    bool of_2012;
    bool scale_1, scale_2; /* both, when an order for the scale could not be read */
    bool air, oxygen;      /* both, when it is not known which */
};

/* One parameter's reading, and the points that it can be worth. */
struct scored_reading {
    bool found;
    struct reading reading;
    int least, most; /* they differ for a rejected reading, and for a limit such as ">90" */
};

/* The CONCEPT_BITs that can supply a parameter. */
extern const uint64_t parameter_sources[PARAMETER_COUNT];

/* Of the readings of one parameter at one time, the one that counts: ACVPU before a coma score,
 * and otherwise the one that scores highest. */
struct scored_reading chart_pick(const struct chart *chart, enum parameter parameter,
                                 struct readings *readings);

/* Replaces a coma score by any ACVPU of the same set, from `from` to `to`. */
void chart_prefer_acvpu(const struct stay *stay, const struct chart *chart, int64_t from,
                        int64_t to, struct scored_reading *scored);

/* Adds the parameter to the finding's inputs, and its points to the finding's range. */
struct input *chart_add_input(struct finding *finding, enum parameter parameter,
                              const struct scored_reading *scored);
