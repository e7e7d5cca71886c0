/* training_report.h - what `acuity train` tells of a contest. */
#pragma once

#include "analysis/fit/contest.h"

struct report;

struct training_run {
    const struct cases *cases;
    const struct contest *contest;
    double threshold;        /* the risk from which a stay counts as flagged */
    const char *path, *name; /* of the saved model; NULL if none was good enough */
};

struct report *training_report(const struct training_run *run);
