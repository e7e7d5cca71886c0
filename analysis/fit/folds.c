#include "analysis/fit/contest.h"

#include "analysis/stats/folds.h"
#include "base/memory.h"

#include <stdlib.h>

/* Each kind of patient is a set of these bits. */
enum { STAYED_AWAY = 1, CAME_BACK = 2 };

uint8_t *folds_by_patient(const struct cases *cases, uint64_t seed, struct arena *arena)
{
    uint8_t *folds = arena_zeroed(arena, cases->count, 1);
    uint8_t *kinds = xcalloc(cases->patients, 1), *patient_folds = xcalloc(cases->patients, 1);
    struct random random = random_seeded(seed);

    for (size_t i = 0; i < cases->count; i++)
        kinds[cases->items[i].patient] |= cases->items[i].readmitted ? CAME_BACK : STAYED_AWAY;
    folds_deal(kinds, cases->patients, FOLDS, &random, patient_folds);
    for (size_t i = 0; i < cases->count; i++)
        folds[i] = patient_folds[cases->items[i].patient];
    free(kinds);
    free(patient_folds);
    return folds;
}
