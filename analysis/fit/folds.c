#include "analysis/fit/contest.h"

#include "analysis/stats/random.h"
#include "base/memory.h"

#include <stdlib.h>

/* Patients are shuffled and dealt out: those with both outcomes, then the readmitted, then the
 * rest. Each kind of patient is a set of these bits. */
enum { STAYED_AWAY = 1, CAME_BACK = 2 };

uint8_t *folds_by_patient(const struct cases *cases, uint64_t seed, struct arena *arena)
{
    uint8_t *folds = arena_zeroed(arena, cases->count, 1);
    uint8_t *kinds = xcalloc(cases->patients, 1), *patient_folds = xcalloc(cases->patients, 1);
    uint32_t *order = xcalloc(cases->patients, sizeof *order);
    struct random random = random_seeded(seed);
    size_t dealt = 0;

    for (size_t i = 0; i < cases->count; i++)
        kinds[cases->items[i].patient] |= cases->items[i].readmitted ? CAME_BACK : STAYED_AWAY;
    for (uint32_t patient = 0; patient < cases->patients; patient++)
        order[patient] = patient;
    random_shuffle(&random, order, cases->patients, sizeof *order);
    for (int kind = CAME_BACK | STAYED_AWAY; kind > 0; kind--) {
        for (size_t i = 0; i < cases->patients; i++) {
            if (kinds[order[i]] == kind)
                patient_folds[order[i]] = (uint8_t)(dealt++ % FOLDS);
        }
    }
    for (size_t i = 0; i < cases->count; i++)
        folds[i] = patient_folds[cases->items[i].patient];
    free(kinds);
    free(patient_folds);
    free(order);
    return folds;
}
