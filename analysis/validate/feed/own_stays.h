/* own_stays.h - keeps a model from being judged on the stays that it was fitted to, which would
 * flatter it. */
#pragma once

#include "scoring/models/model.h"

/* Those of a model's records of its stays that some data have been shown to overlap. A zeroed one
 * has none. */
struct own_stays {
    struct training_stays records[2]; /* of its fitting, and of its recalibration */
    size_t count;
};

/* The keys are from training_stay_key(), and may repeat. In order of time, they also give away a
 * short period that the data share with the model's. */
struct own_stays own_stays_find(const struct model *model, const uint64_t *keys, size_t count);

/* True of every stay that it was fitted to, and of some others at random. */
bool own_stays_may_have(const struct own_stays *own, uint64_t key);
