/* feed.h - validates every score on a feed, against what then happened to its patients. */
#pragma once

#include "analysis/validate/feed/feed_cases.h"
#include "analysis/validate/recalibration.h"

struct feed_request {
    struct assessment_plan plan; /* a score in points has cut-offs of its own */
    struct targets targets;
    struct target *only;   /* one of those, or NULL for all */
    struct target *rival;  /* to compare `only` with, or NULL */
    int64_t since, until;  /* NO_TIME and END_OF_TIME for the whole feed */
    int64_t earlier_since; /* the start of a period that ends at `since`, or NO_TIME */
    int64_t repeat;        /* as in struct feed_scope */
    const struct outcome_file *outcomes; /* or NULL */
    const struct group_fields *fields;
    struct buffer *result_rows, *spell_rows;    /* each is given its CSV, unless it is NULL */
    struct recalibration_request recalibration; /* done if it has a path */
};

/* The log has had every output of the engine. Sets *report, which may be worth showing even after
 * a failure, or leaves it NULL. */
MUST_CHECK bool feed_validate(struct report **report, struct feed_log *log, struct engine *engine,
                              struct feed_request *request, struct error *err);
