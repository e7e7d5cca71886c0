/* population.h - whether a patient belongs on a chart at some time, by age and by pregnancy. */
#pragma once

#include "scoring/charts/chart.h"

/* For how long a pregnancy that nothing has ended counts in later visits. */
#define LONGEST_PREGNANCY (42 * 7 * DAY)

/* The patient at one time, as one chart sees them. */
struct occasion {
    const struct chart *chart;
    const struct stay *stay;
    int64_t time;
    int age;          /* or -1 */
    bool is_pregnant; /* or postnatal; only a chart that asks is told */
    bool has_given_birth;
    int64_t hours_since_birth; /* 0 before it, and -1 if its time cannot be read */
    bool is_in_cohort;         /* if not, nobody would expect them on this chart */
    bool may_have_left;        /* they are not, but may have been earlier in the stay */
    uint64_t flags;            /* FLAG_BITs for what is in doubt */
};

struct occasion occasion_of(const struct chart *chart, const struct stay *stay, int64_t time);

/* The `minds_person` of its struct score. */
bool chart_minds_person(const struct score *score, const struct stay *stay,
                        const struct patient *before);

/* And its `may_apply`. */
bool chart_may_apply(const struct score *score, const struct stay *stay);
