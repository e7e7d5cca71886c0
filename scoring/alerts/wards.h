/* wards.h - when each ward last sent observations, and who is overdue there. A ward's record is
 * found by a hash of its name, and holds no text. */
#pragma once

#include "scoring/state/visits/visit.h"

struct overdue_patient {
    uint32_t route_key;
    int64_t patient_key, due;
};

struct ward {
    struct record record;
    int64_t charted, observed; /* its latest vital signs, by staff and by anything; or NO_TIME */
    int64_t resumed;           /* when it began to chart again after a ward's alert, or NO_TIME */
    struct {
        struct overdue_patient *items;
        size_t count, capacity;
    } overdue;
    struct {
        int64_t *items; /* the route keys of the pagers that know it to be silent */
        size_t count, capacity;
    } told;
};

struct ward *ward_of(struct workspace *workspace, const struct visit *visit);
struct ward *ward_load(struct workspace *workspace, int64_t key);

void ward_hear(struct ward *ward, int64_t time, bool is_charted, int64_t now);
bool ward_sends_observations(const struct ward *ward, int64_t now);
bool ward_is_silent(const struct ward *ward, int64_t now);

void ward_add_overdue(struct arena *arena, struct ward *ward, struct overdue_patient patient);
void ward_remove_overdue(struct ward *ward, uint32_t route_key, int64_t patient_key);
/* Of those whose set was due since that time. */
size_t ward_count_overdue(const struct ward *ward, uint32_t route_key, int64_t since);

bool ward_is_told(const struct ward *ward, uint32_t route_key);
void ward_set_told(struct arena *arena, struct ward *ward, uint32_t route_key, bool is_told);
