/* completeness.h - how many results each score has given, and what the incomplete ones lacked. */
#pragma once

#include "health/snapshot.h"
#include "scoring/engine.h"

/* A zeroed one is ready for use. Scores are known by name, since a reload can add to them. */
struct completeness {
    struct score_counts *items;
    size_t count, capacity;
};

/* Gives each configured score a row, so that its metrics exist before its first result. */
void completeness_list_scores(struct completeness *completeness,
                              const struct scoring_config *config);
void completeness_see(struct completeness *completeness, const struct issued_result *issued);
void completeness_free(struct completeness *completeness);

void health_add_completeness(struct health *health, const struct completeness *completeness,
                             const struct scoring_config *config);
