#include "scoring/charts/oxygen_given.h"

/* How many times of charting are looked through for the device. */
enum { MOST_SINCE_DEVICE = 300 };

#define AIR_FIO2 (21 * MILLIONTHS)

/* A device holds until another is named, or air or no flow is charted. A concentration of 21% does
 * not end it, since CPAP is often given so. Within one set, the support counts. */
static struct scored_reading find_support(const struct search_for *search, enum origin origin,
                                          struct span span)
{
    struct kind_list kinds = readings_of(CONCEPT_ON_OXYGEN, origin);
    struct readings found = {.time = span.to + 1};
    struct scored_reading scored = {0};
    struct reading *reading = &scored.reading;
    int64_t ended = NO_TIME;

    kind_list_add_readings(&kinds, CONCEPT_OXYGEN_FLOW, origin);
    for (int step = 0; step < MOST_SINCE_DEVICE && stay_latest(search->stay, kinds_in(&kinds),
                                                               span.from, found.time - 1, &found);
         step++) {
        while (readings_next(&found, reading)) {
            if (reading->rejection || (ended != NO_TIME && reading->set_time < ended))
                continue;
            if (reading->flags & READING_SUPPORT) {
                reading->concept = CONCEPT_RESPIRATORY_SUPPORT;
                reading->value = 1;
                score_reading(search->parameter, search->patient, &scored);
                return scored;
            }
            if (ended == NO_TIME &&
                (reading->flags & READING_NAMES_DEVICE || reading->value == 0)) {
                ended = reading->set_time;
                span.from = GREATER(span.from, ended - SET_SPAN);
            }
        }
    }
    return (struct scored_reading){0};
}

/* A set gives a flow or a concentration, and either replaces both. `last` is when oxygen was last
 * charted in any way: an amount from before its window counts only if it was part of that. */
static struct scored_reading find_amount(const struct search_for *search, enum origin origin,
                                         struct span span, int64_t last)
{
    const struct kind_list own = readings_of(search->parameter->concept, origin);
    struct kind_list either = readings_of(CONCEPT_OXYGEN_FLOW, origin);
    int64_t from = GREATER(span.from, LESSER(span.to - search->parameter->window, last - SET_SPAN));
    struct readings found;

    kind_list_add_readings(&either, CONCEPT_FIO2, origin);
    if (!stay_latest(search->stay, kinds_in(&either), from, span.to, &found) ||
        !stay_latest(search->stay, kinds_in(&own), GREATER(from, found.time - SET_SPAN), found.time,
                     &found))
        return (struct scored_reading){0};

    struct scored_reading scored = input_pick(search, &found, from, span.to);
    const struct reading *reading = &scored.reading;
    bool says_none = reading->rejection ? reading->rejection == REJECTED_UNOBTAINABLE
                     : reading->concept == CONCEPT_OXYGEN_FLOW
                         ? scored.values.most == 0
                         : reading->value == AIR_FIO2 && reading->set_time < last;

    return says_none ? (struct scored_reading){0} : scored;
}

/* Also gives the time at which that origin last spoke of oxygen, if it has in the span. */
static struct scored_reading find(const struct search_for *search, enum origin origin,
                                  struct span span, int64_t *last)
{
    const struct kind_list family = readings_of_family(CONCEPT_ON_OXYGEN, origin);
    struct readings found;

    if (!stay_latest(search->stay, kinds_in(&family), span.from, span.to, &found))
        return (struct scored_reading){0};
    *last = found.time;
    if (search->parameter->concept != CONCEPT_RESPIRATORY_SUPPORT)
        return find_amount(search, origin, span, found.time);
    if (origin == CHARTED)
        span.from = span.to - DEVICE_HOLDS;
    return find_support(search, origin, span);
}

struct scored_reading oxygen_given(const struct search_for *search, int64_t time, int64_t carried)
{
    int64_t window = search->parameter->window;
    int64_t last = time - GREATER(window, carried);
    struct scored_reading charted = find(search, CHARTED, (struct span){last, time}, &last);
    struct scored_reading uncharted = find(search, UNCHARTED, (struct span){last, time}, &last);
    /* A device never lowers the points of what was charted. */
    struct scored_reading scored =
        uncharted.found && (!charted.found || uncharted.least > charted.least) ? uncharted
                                                                               : charted;

    if (scored.found && scored.reading.time < time - window)
        scored.flags |= FLAG_BIT(FLAG_CARRIED);
    return scored;
}
