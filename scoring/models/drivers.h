/* drivers.h - the few inputs that raise one stay's risk most, in a clinician's words. */
#pragma once

#include "base/arena.h"
#include "scoring/models/term_model.h"

enum { MOST_DRIVERS = 3 };

/* The index of the largest effect on the logit, or `count` if none is worth a mention. */
size_t drivers_strongest(const double *effects, size_t count);

/* The strongest first. Returns how many; their words go in the arena. */
size_t drivers_find(const struct features *features, struct effects effects,
                    struct text drivers[MOST_DRIVERS], struct arena *arena);
