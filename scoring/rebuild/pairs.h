/* pairs.h - which real visits a rebuild works on, and which of the copy's stands for each. */
#pragma once

#include "scoring/rebuild/copy.h"

/* Results are replaced this far back from the patient's latest message. */
#define REBUILT_SPAN DAY

struct pair {
    int64_t real_key;
    int64_t copy_key; /* 0 if it cannot be told which it is */
    bool is_reviewed; /* false for a past stay, whose orders may be carried to an open one */
};

struct pairs {
    struct pair *items; /* free() it */
    size_t count, capacity;
};

/* Also creates the real visits that are surely lacking. No visit is in two pairs. */
void pairs_make(struct pairs *pairs, struct copy *copy, struct changes *changes,
                const struct patient *patient);
