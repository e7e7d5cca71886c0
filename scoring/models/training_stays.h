/* training_stays.h - lets a model file tell when it is being validated on the stays that it was
 * fitted to, while it names none of them.
 *
 * Each stay sets one bit, by a hash, among so few that a third of them are set. So a third of all
 * stays anywhere seem to be in it, and no one stay can be shown to be; but a feed in which many
 * more than a third are has some that the model was fitted to. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* A zeroed one says nothing. */
struct training_stays {
    struct text digits; /* the bits, in hexadecimal; also a string */
};

uint64_t training_stay_key(struct text visit_number, int64_t start);

/* Keys may repeat. */
struct training_stays training_stays_of(const uint64_t *keys, size_t count, struct arena *arena);

bool training_stays_are_valid(struct training_stays stays);

/* True of every training stay, and of a random third of the others. */
bool training_stays_may_have(struct training_stays stays, uint64_t key);

struct training_overlap {
    double share;    /* the estimated share of the stays that the model was fitted to */
    bool is_certain; /* chance would give so many less than once in 10,000 times */
};

/* The keys must be distinct. */
struct training_overlap training_stays_overlap(struct training_stays stays, const uint64_t *keys,
                                               size_t count);

/* Whether some stretch of the keys, which must be distinct, is as surely made of training stays. In
 * order of time, it finds a few dozen among any number of others. */
bool training_stays_have_run(struct training_stays stays, const uint64_t *keys, size_t count);
