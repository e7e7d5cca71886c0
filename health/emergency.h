/* emergency.h - for bed managers: the admissions to expect from each emergency department.
 *
 * A slipped field can put a patient's name in PV1-3. So a place is named only if the first message
 * to give it showed it to be a plain name, or while several patients are waiting there. Metrics are
 * kept for years, and wait for the latter. */
#pragma once

#include "health/snapshot.h"
#include "scoring/registry.h"

enum { MOST_KNOWN_PLACES = 256 };

/* A zeroed one is ready for use. When it is full, a new place displaces the oldest. */
struct known_places {
    size_t added;
    uint64_t hashes[MOST_KNOWN_PLACES];
    bool is_plain[MOST_KNOWN_PLACES];
};

void known_places_see(struct known_places *places, const struct facts *facts);

/* Sorts the list. */
void health_add_emergency(struct health *health, struct waiting_list *waiting,
                          const struct known_places *places);
