/* holdout_report.h - what `acuity train deterioration` tells of its model. */
#pragma once

#include "analysis/fit/holdout.h"

struct report;

struct holdout_run {
    const struct sets *sets;
    const struct holdout *holdout;
    bool outcomes_from_file, was_refitted;
    const char *path, *name; /* of the saved model; NULL if there is none */
};

struct report *holdout_report(const struct holdout_run *run);
