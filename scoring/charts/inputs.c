#include "scoring/charts/inputs.h"

#include "scoring/charts/oxygen_given.h"

/* "Alert" cannot be right beside a coma score this low. */
enum { CONTRADICTS_ALERT = 12 };

static bool is_acvpu(const struct scored_reading *scored)
{
    return scored->reading.concept == CONCEPT_CONSCIOUSNESS && !scored->reading.rejection;
}

/* "Not applicable" is what a chart holds for the flow of a patient on air. */
static bool is_blank_amount(const struct scored_reading *scored)
{
    enum concept concept = scored->reading.concept;

    return (concept == CONCEPT_OXYGEN_FLOW || concept == CONCEPT_FIO2) &&
           scored->reading.rejection == REJECTED_UNOBTAINABLE;
}

/* At equal points the more doubtful counts, so that a normal value never hides an unreadable one.
 * The last comparisons only make the choice independent of the order of arrival. */
static bool outranks(const struct scored_reading *a, const struct scored_reading *b)
{
    unsigned first = a->reading.concept;
    unsigned second = b->reading.concept;

    if (first != second && is_acvpu(a) != is_acvpu(b))
        return is_acvpu(a);
    if (is_blank_amount(a) != is_blank_amount(b))
        return is_blank_amount(b);
    if (a->least != b->least)
        return a->least > b->least;
    if (a->most != b->most)
        return a->most > b->most;
    if ((a->reading.flags ^ b->reading.flags) & READING_UNRECORDABLE)
        return a->reading.flags & READING_UNRECORDABLE;
    if (first != second)
        return first < second;
    if (a->reading.value != b->reading.value)
        return a->reading.value > b->reading.value;
    return a->reading.flags < b->reading.flags;
}

static struct scored_reading worst_of(const struct search_for *search, struct readings *readings)
{
    struct scored_reading best = {0};
    struct scored_reading scored;
    struct reading *reading = &scored.reading;

    while (readings_next(readings, reading)) {
        if (!reading->rejection &&
            !concept_is_plausible(reading->concept, reading->value, search->age)) {
            reading->rejection = REJECTED_IMPLAUSIBLE;
            reading->value = 0;
        }
        score_reading(search->parameter, search->patient, &scored);
        if (!best.found || outranks(&scored, &best))
            best = scored;
    }
    return best;
}

static struct scored_reading latest_of(const struct search_for *search, enum concept concept,
                                       int64_t from, int64_t to)
{
    const struct kind_list kinds = readings_of(concept, CHARTED);
    struct readings found;

    stay_latest(search->stay, kinds_in(&kinds), from, to, &found);
    return worst_of(search, &found);
}

/* ACVPU counts before the coma score of its own set, or a better one just after it, unless it is
 * "alert" and that score is low. */
static struct scored_reading choose_consciousness(const struct search_for *search,
                                                  struct scored_reading scored, int64_t from,
                                                  int64_t to)
{
    int64_t set_time = scored.reading.set_time;

    from = GREATER(from, set_time - SET_SPAN);
    to = LESSER(to, set_time);
    if (scored.reading.concept == CONCEPT_GCS) {
        struct scored_reading recorded = latest_of(search, CONCEPT_CONSCIOUSNESS, from, to);

        if (recorded.found && is_acvpu(&recorded) &&
            (recorded.reading.set_time == set_time || recorded.least > scored.least))
            scored = recorded;
    }
    if (!is_acvpu(&scored) || scored.value != ACVPU_ALERT)
        return scored;

    struct scored_reading coma = latest_of(search, CONCEPT_GCS, from, to);
    if (!coma.found || coma.reading.rejection || coma.reading.value > CONTRADICTS_ALERT ||
        coma.least <= scored.least)
        return scored;
    coma.flags |= FLAG_BIT(FLAG_COMA_SCORE_WORSE);
    return coma;
}

struct scored_reading input_pick(const struct search_for *search, struct readings *readings,
                                 int64_t from, int64_t to)
{
    struct scored_reading scored = worst_of(search, readings);

    return scored.found && search->parameter->concept == CONCEPT_CONSCIOUSNESS
               ? choose_consciousness(search, scored, from, to)
               : scored;
}

struct kinds input_kinds(const struct parameter *parameter, enum origin origin,
                         struct kind_list *room)
{
    *room = (struct kind_list){0};
    if (concept_family(parameter->concept) == parameter->concept)
        kind_list_add_family(room, parameter->concept, origin);
    else
        kind_list_add_readings(room, parameter->concept, origin);
    return kinds_in(room);
}

/* Whether an earlier reading that scores more would count before this one. A flow and a
 * concentration in one set say the same thing, whichever is timed last. */
static bool gives_way(const struct scored_reading *scored, const struct scored_reading *earlier,
                      int64_t time)
{
    const struct reading *reading = &scored->reading;

    return (reading_is_weak(reading) && (reading->rejection || reading->set_time != time)) ||
           (concept_family(reading->concept) == CONCEPT_ON_OXYGEN &&
            earlier->reading.set_time == reading->set_time);
}

static struct scored_reading look_behind(const struct search_for *search, struct readings *found,
                                         struct scored_reading scored, struct span span)
{
    struct scored_reading passed = scored;

    for (int step = 0; step < MOST_WEAK_READINGS; step++) {
        int64_t from = reading_is_weak(&passed.reading) ? span.from
                       : concept_family(passed.reading.concept) == CONCEPT_ON_OXYGEN
                           ? GREATER(span.from, passed.reading.set_time - SET_SPAN)
                           : found->time;

        if (from >= found->time ||
            !stay_latest(search->stay, found->kinds, from, found->time - 1, found))
            break;

        struct scored_reading earlier = input_pick(search, found, span.from, found->time);
        if (!gives_way(&passed, &earlier, span.to))
            break;
        if (earlier.least > scored.least)
            scored = earlier;
        passed = earlier;
    }
    return scored;
}

/* A carer and a nurse may each be asked, under a code of their own, and one's answer does not take
 * back the other's. */
static struct scored_reading worst_of_each_code(const struct search_for *search,
                                                struct readings *found, int64_t from)
{
    struct scored_reading worst = {0};
    uint32_t codes[MOST_WEAK_READINGS];
    size_t count = 0;
    int steps = 0;

    do {
        size_t later = count;
        struct scored_reading scored;

        while (readings_next(found, &scored.reading)) {
            size_t index = 0;

            while (index < later && codes[index] != scored.reading.code)
                index++;
            if (index < later)
                continue;
            if (count < COUNT_OF(codes) && !reading_is_weak(&scored.reading))
                codes[count++] = scored.reading.code;
            score_reading(search->parameter, search->patient, &scored);
            if (!worst.found || outranks(&scored, &worst))
                worst = scored;
        }
    } while (++steps < MOST_WEAK_READINGS &&
             stay_latest(search->stay, found->kinds, from, found->time - 1, found));
    return worst;
}

static struct scored_reading latest(const struct search_for *search, enum origin origin,
                                    int64_t from, int64_t time)
{
    struct kind_list room;
    struct readings found;

    if (!stay_latest(search->stay, input_kinds(search->parameter, origin, &room), from, time,
                     &found))
        return (struct scored_reading){0};

    if (search->parameter->concept == CONCEPT_CONCERN)
        return worst_of_each_code(search, &found, from);

    /* Past its window only "on oxygen" is found at all; "air" expires like any reading. */
    struct scored_reading scored = look_behind(
        search, &found, input_pick(search, &found, from, time), (struct span){from, time});
    if (scored.reading.time < time - search->parameter->window) {
        scored.flags |= FLAG_BIT(FLAG_CARRIED);
        scored.found = scored.values.least > 0;
        scored.least = scored.found ? scored.least : 0;
    }
    return scored;
}

/* A device or a laboratory never lowers the points of a charted reading, and without a value it
 * hides neither one that was just taken nor that one could not be. At equal points the later
 * counts, or else the more doubtful. */
static bool uncharted_counts(const struct scored_reading *uncharted,
                             const struct scored_reading *charted)
{
    if (!uncharted->found || !charted->found)
        return uncharted->found;
    if (uncharted->least != charted->least)
        return uncharted->least > charted->least;
    if (uncharted->reading.rejection &&
        (charted->reading.flags & READING_UNRECORDABLE ||
         uncharted->reading.time <= charted->reading.time + SET_SPAN))
        return false;
    return uncharted->reading.time != charted->reading.time || uncharted->most > charted->most;
}

static bool has_uncharted(const struct stay *stay)
{
    return (timeline_kind_bits(stay->timelines[0]) |
            timeline_kind_bits(stay->timelines[stay->timeline_count - 1])) &
           UNCHARTED_KINDS.bits;
}

struct scored_reading input_in_force(const struct search_for *search, int64_t time,
                                     int64_t oxygen_carried)
{
    const struct parameter *parameter = search->parameter;
    int64_t from = time - GREATER(parameter->window,
                                  parameter->concept == CONCEPT_ON_OXYGEN ? oxygen_carried : 0);

    if (parameter->role == IS_ALTERNATIVE && is_oxygen_detail(parameter->concept))
        return oxygen_given(search, time, oxygen_carried);

    struct scored_reading charted = latest(search, CHARTED, from, time);
    if (!has_uncharted(search->stay))
        return charted;

    bool has_charted = charted.found || charted.flags & FLAG_BIT(FLAG_CARRIED);
    struct scored_reading uncharted =
        latest(search, UNCHARTED, has_charted ? charted.reading.time : from, time);

    return uncharted_counts(&uncharted, &charted) ? uncharted : charted;
}
