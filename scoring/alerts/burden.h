/* burden.h - counts each pager's alerts, and the sets that were on time, by ward. */
#pragma once

#include "base/hash_table.h"
#include "scoring/engine.h"

struct ward_burden {
    uint32_t route_key;
    const char *facility, *ward; /* both NULL for all the wards that are not named */
    uint64_t alerts[ALERT_KIND_COUNT];
    uint64_t sets, sets_on_time;
};

/* Zero it, and set the first two. */
struct burden {
    /* A slipped field can put a patient's name where a ward's should be, so a ward can be kept
     * unnamed until it has had up to 3 patients. */
    size_t patients_to_name;
    size_t most_wards;

    struct {
        struct ward_burden *items;
        size_t count, capacity;
    } rows;
    struct hash_table wards; /* by the hash of facility and ward */
    struct arena arena;
};

/* For the output of any of the engine's calls. */
void burden_see(struct burden *burden, const struct engine_output *output);

/* A copy of the rows, by pager and then by ward. It is in the arena. */
struct ward_burden *burden_sorted(const struct burden *burden, struct arena *arena);

void burden_free(struct burden *burden);
