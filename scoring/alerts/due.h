/* due.h - when a patient's next complete set of observations is due. */
#pragma once

#include "scoring/alerts/present.h"

/* An inpatient's first complete set is due this long after admission. */
#define FIRST_SET_WITHIN (2 * HOUR)

struct due {
    size_t score;
    const struct current *set; /* the last complete one; NULL if there has been none */
    struct interval interval;
    const struct current *cause; /* the result that sets the time; NULL if the admission does */
    bool is_expected;            /* the patient is one who can go overdue */
};

/* `scores` has a bit for each place in config->scores. False if none of them sets an interval. */
bool present_due(struct present *present, uint64_t scores, struct due *due);

/* When it is overdue. */
static inline int64_t due_limit(const struct due *due, int64_t grace)
{
    return due->interval.due + (due->cause ? grace : 0);
}
