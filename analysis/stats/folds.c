#include "analysis/stats/folds.h"

#include "base/compiler.h"
#include "base/memory.h"

#include <stdlib.h>

void folds_deal(const uint8_t *kinds, size_t count, unsigned fold_count, struct random *random,
                uint8_t *folds)
{
    uint32_t *order = xcalloc(count, sizeof *order);
    size_t dealt = 0;
    int highest = 0;

    for (uint32_t person = 0; person < count; person++) {
        order[person] = person;
        folds[person] = (uint8_t)fold_count;
        highest = GREATER(highest, kinds[person]);
    }
    random_shuffle(random, order, count, sizeof *order);
    for (int kind = highest; kind > 0; kind--) {
        for (size_t i = 0; i < count; i++) {
            if (kinds[order[i]] == kind)
                folds[order[i]] = (uint8_t)(dealt++ % fold_count);
        }
    }
    free(order);
}
