/* deterioration.h - the score that a site trains for itself. It has a result for each set that
 * NEWS2 scores, and leaves NEWS2's own alone. */
#pragma once

#include "scoring/scores/deterioration_inputs.h"
#include "scoring/scores/score.h"

struct deterioration_score {
    struct score score;
    /* Turns the inputs into the finding's figures. Training puts its own here. */
    void (*conclude)(const struct deterioration_score *score, const struct stay *stay,
                     const struct deterioration_inputs *inputs, struct finding *finding);
    void *context; /* for that */
};

/* Its sources include those of the configuration's NEWS2, so read `news2` and `pews` first. */
struct deterioration_score *deterioration_score_new(const struct scoring_config *config,
                                                    int64_t horizon, struct arena *arena);

/* Sets the status, the probability and the band. */
void deterioration_set_risk(struct finding *finding, double probability, bool is_high,
                            bool is_complete);

/* Lists the latest reading of each of those MEASURE_BITs that has one, or that is missing. */
void deterioration_add_inputs(const struct deterioration_inputs *inputs, uint32_t measures,
                              uint32_t missing, struct finding *finding);
