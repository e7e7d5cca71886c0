/* deterioration_inputs.h - a stay's readings up to one set, as a deterioration model's features. */
#pragma once

#include "scoring/models/deterioration_features.h"
#include "scoring/state/visits/stay.h"

struct deterioration_inputs {
    struct deterioration_features features;
    double values[DETERIORATION_FEATURES];        /* of the features, unrounded; NAN if unknown */
    uint32_t found;                               /* the MEASURE_BITs that have a latest reading */
    struct reading latest[MEASURE_FIRST_DERIVED]; /* it may have been rejected */
};

/* Uses no reading timed after `time`. `news2` is that set's total, as far as it is known. */
void deterioration_features(const struct stay *stay, int64_t time, int news2,
                            struct deterioration_inputs *inputs);
