#include "scoring/state/readings/sets.h"

#include "base/order.h"

#include <stdlib.h>

static uint64_t vital_signs_in(const struct observation *observation)
{
    uint64_t bits = 0;

    for (size_t i = 0; i < observation->value_count && observation_has_value(observation); i++) {
        enum concept concept = observation->values[i].concept;

        /* The diastolic pressure's own bit is also the saturation's. */
        if (concept_is_vital_sign(concept))
            bits |= KIND_BIT(concept == CONCEPT_DIASTOLIC_BP ? 63 : concept);
    }
    return bits;
}

/* A vital sign of the message, on its way into a set. */
struct member {
    int64_t time;
    uint64_t concepts; /* their KIND_BITs */
    size_t index;
};

/* How many of the members, which are in order of time, make the first set. It ends after SET_SPAN,
 * or where a concept repeats at a later time. */
static size_t first_set_size(const struct member *members, size_t count)
{
    uint64_t in_set = 0;
    size_t size = 0;

    while (size < count && members[size].time <= members[0].time + SET_SPAN) {
        uint64_t together = 0;
        size_t next = size;

        for (; next < count && members[next].time == members[size].time; next++)
            together |= members[next].concepts;
        if (together & in_set)
            break;
        in_set |= together;
        size = next;
    }
    return size;
}

const int64_t *set_times_of(struct arena *arena, const struct observation *observations,
                            size_t count)
{
    int64_t *set_times = arena_alloc(arena, count * sizeof *set_times);
    struct member *members = arena_alloc(arena, count * sizeof *members);
    size_t left = 0;
    bool in_order = true;

    for (size_t i = 0; i < count; i++) {
        struct member member = {observations[i].time, vital_signs_in(&observations[i]), i};

        set_times[i] = member.time;
        if (!member.concepts)
            continue;
        in_order &= left == 0 || members[left - 1].time <= member.time;
        members[left++] = member;
    }
    if (!in_order)
        qsort(members, left, sizeof *members, by_leading_int64);
    for (size_t size = 0; left > 0; members += size, left -= size) {
        size = first_set_size(members, left);
        for (size_t i = 0; i < size; i++)
            set_times[members[i].index] = members[size - 1].time;
    }
    return set_times;
}
