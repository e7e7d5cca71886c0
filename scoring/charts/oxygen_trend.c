#include "scoring/charts/oxygen_trend.h"

/* Every reading is looked at for this many, and then one in each stride, since a ventilator sends
 * thousands a day. */
enum { LOOKED_AT_SINGLY = 100 };
#define STRIDE (10 * MINUTE)
enum { MOST_AMOUNTS = LOOKED_AT_SINGLY + OXYGEN_RISE_SPAN / STRIDE + 2 };

enum { NO_AMOUNT = -1 };

static const struct measure_of_oxygen {
    enum concept concept;
    int64_t air, sharp_rise;
} measures[] = {
    {CONCEPT_OXYGEN_FLOW, 0, 4 * MILLIONTHS},
    {CONCEPT_FIO2, 21 * MILLIONTHS, 20 * MILLIONTHS},
};

static bool says_air(const struct reading *reading)
{
    return reading->value <= (reading->concept == CONCEPT_FIO2 ? measures[1].air : 0);
}

/* The highest amount that the moment gives, or that of air if it says so. */
static int64_t amount_at(const struct measure_of_oxygen *measure, struct readings found)
{
    int64_t amount = NO_AMOUNT;
    bool air = false;
    bool oxygen = false;
    struct reading reading;

    while (readings_next(&found, &reading)) {
        if (reading.rejection || reading.flags & READING_LABORATORY ||
            !concept_is_plausible(reading.concept, reading.value, -1))
            continue;
        if (reading.concept == measure->concept)
            amount = GREATER(amount, reading.value);
        *(says_air(&reading) ? &air : &oxygen) = true;
    }
    return amount == NO_AMOUNT && air && !oxygen ? measure->air : amount;
}

static bool has_risen(const struct stay *stay, const struct measure_of_oxygen *measure,
                      struct readings latest)
{
    int64_t amounts[MOST_AMOUNTS] = {amount_at(measure, latest)};
    size_t count = 1;
    struct readings found = latest;

    if (amounts[0] < measure->air + measure->sharp_rise)
        return false;
    for (int step = 0; stay_latest(stay, latest.kinds, latest.time - OXYGEN_RISE_SPAN,
                                   found.time - (step < LOOKED_AT_SINGLY ? 1 : STRIDE), &found);
         step++) {
        assert(count < MOST_AMOUNTS);
        amounts[count] = amount_at(measure, found);
        count += amounts[count] != NO_AMOUNT;
        if (count == 2 && amounts[1] >= amounts[0])
            return false;
    }

    int64_t lowest = amounts[--count];
    bool rose = false;
    while (count-- > 0) {
        rose = amounts[count] - lowest >= measure->sharp_rise;
        lowest = rose ? amounts[count] : LESSER(lowest, amounts[count]);
    }
    return rose;
}

bool oxygen_is_rising(const struct stay *stay, int64_t time)
{
    const struct kind_list family = readings_of_family(CONCEPT_ON_OXYGEN, ANY_ORIGIN);

    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        const struct kind_list kinds = readings_of(measures[i].concept, ANY_ORIGIN);
        struct readings latest;
        struct readings newer;

        if (!stay_latest(stay, kinds_in(&kinds), time - OXYGEN_RISE_STANDS, time, &latest) ||
            (latest.time + SET_SPAN < time &&
             stay_latest(stay, kinds_in(&family), latest.time + SET_SPAN + 1, time, &newer)))
            continue;
        latest.kinds = kinds_in(&family);
        if (has_risen(stay, &measures[i], latest))
            return true;
    }
    return false;
}
