#include "analysis/validate/feed/own_stays.h"

#include "analysis/lookup.h"
#include "base/memory.h"

#include <stdlib.h>

struct own_stays own_stays_find(const struct model *model, const uint64_t *keys, size_t count)
{
    const struct training_stays records[] = {model->provenance.stays,
                                             model->recalibration_provenance.stays};
    uint64_t *distinct = xcalloc(count, sizeof *distinct);
    struct id_lookup seen = {0};
    struct own_stays own = {0};

    for (size_t i = 0; i < count; i++)
        distinct[id_lookup_add(&seen, keys[i])] = keys[i];
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        if (records[i].digits.length &&
            (training_stays_overlap(records[i], distinct, seen.count).is_certain ||
             training_stays_have_run(records[i], distinct, seen.count)))
            own.records[own.count++] = records[i];
    }
    id_lookup_free(&seen);
    free(distinct);
    return own;
}

bool own_stays_may_have(const struct own_stays *own, uint64_t key)
{
    for (size_t i = 0; i < own->count; i++) {
        if (training_stays_may_have(own->records[i], key))
            return true;
    }
    return false;
}
