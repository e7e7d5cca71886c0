/* completeness.h - how many results each score has given, and what the incomplete ones lacked. */
#pragma once

#include "health/snapshot.h"
#include "scoring/result.h"

/* A zeroed one is ready for use. */
struct completeness {
    struct score_counts {
        uint64_t results[STATUS_COUNT];
        uint64_t missing[CONCEPT_COUNT];
        double recent_share;
    } scores[SCORE_COUNT];
};

void completeness_see(struct completeness *completeness, const struct result *result);

void health_add_completeness(struct health *health, const struct completeness *completeness);
