/* scan.h - the one pass over an event table, on behalf of dataset_read(). */
#pragma once

#include "analysis/cohort/joining.h"

struct scan_plan {
    struct dataset *dataset;
    const struct needs *needs;
    const struct dataset_options *options;
    struct joining *visits; /* is offered each row, if set */
};

/* Does nothing if the table is not needed, or is missing. */
MUST_CHECK bool scan_table(const struct scan_plan *plan, enum omop_table table, struct error *err);
