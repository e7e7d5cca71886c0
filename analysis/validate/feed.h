/* feed.h - validates every score on a feed, against what then happened to its patients. */
#pragma once

#include "analysis/validate/feed_log.h"
#include "analysis/validate/outcome_file.h"
#include "analysis/validate/recalibration.h"

enum { EVERY_TARGET = -1 };

struct feed_request {
    struct assessment_plan plan;                /* NEWS2 and GAPS have cut-offs of their own */
    int only;                                   /* from feed_find_target(), or EVERY_TARGET */
    int64_t since, until;                       /* NO_TIME and END_OF_TIME for the whole feed */
    const struct outcome_file *outcomes;        /* or NULL */
    struct recalibration_request recalibration; /* done if it has a path */
};

/* A target is a score's name, or gaps_return. */
bool feed_find_target(const char *name, int *target);

/* The log has had every output of the engine. Sets *report, which may be worth showing even after
 * a failure, or leaves it NULL. */
MUST_CHECK bool feed_validate(struct report **report, struct feed_log *log, struct engine *engine,
                              const struct feed_request *request, struct error *err);
