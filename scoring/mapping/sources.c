/* sources.c - what one patient's readings in a message say of each other. */
#include "parsers/scan.h"
#include "scoring/mapping/reader.h"

#include <stdlib.h>

/* A probe that is not on the patient reads the room. */
#define COLDEST_WORN_PROBE (30 * MILLIONTHS)

/* A monitor's channels are stamped within this of each other. */
enum { SAME_MOMENT = 10 };

/* From the least to the most worth having. */
enum worth {
    WORTH_INVALID,
    WORTH_IDLE, /* it may be real: asystole, hypothermia, or a pressure too low to record */
    WORTH_PLAUSIBLE,
    WORTH_UNRANKED,
};

static bool has_value(const struct observation *observation)
{
    return observation->action == OBSERVATION_STATE || observation->action == OBSERVATION_CORRECT;
}

static enum concept concept_of(const struct observation *observation)
{
    return observation->values[0].concept;
}

static bool is_same_source(const struct observation *a, const struct observation *b)
{
    return a->code == b->code && a->sub_id == b->sub_id;
}

/* "---" is an idle channel, but "1x5" may be 135. */
static bool may_hold_number(const struct observation *observation)
{
    struct text sent = reader_shared_field(observation->segment, 5);

    for (size_t i = 0; i < sent.length; i++) {
        if (char_is_digit(sent.at[i]))
            return true;
    }
    return false;
}

static enum worth worth_of(const struct observation *observation)
{
    const struct concept_value *value = &observation->values[0];

    /* No oxygen flowing is a finding. */
    if (!has_value(observation) || concepts[value->concept].type != VALUE_QUANTITY ||
        concept_is_oxygen(value->concept) || !concept_is_vital_sign(value->concept))
        return WORTH_UNRANKED;
    if (observation->flags & READING_UNRECORDABLE)
        return WORTH_IDLE;
    if (value->rejection == REJECTED_IMPLAUSIBLE || value->rejection == REJECTED_UNOBTAINABLE ||
        (value->rejection == REJECTED_UNREADABLE && !may_hold_number(observation)))
        return WORTH_INVALID;
    if (value->rejection)
        return WORTH_UNRANKED;
    return !value->value ||
                   (value->concept == CONCEPT_TEMPERATURE && value->value < COLDEST_WORN_PROBE)
               ? WORTH_IDLE
               : WORTH_PLAUSIBLE;
}

/* A heart can stop between two readings, so only a value of the same moment speaks against a zero.
 * Nor does a machine's speak against a zero that a person has charted. */
static bool outweighs(const struct observation *better, const struct observation *worse)
{
    bool is_sudden = worth_of(worse) == WORTH_IDLE && !worse->values[0].value;
    int64_t apart = llabs(better->time - worse->time);

    if (concept_of(better) != concept_of(worse))
        return false;
    if (is_sudden && better->flags & ~worse->flags & READING_DEVICE &&
        !(worse->flags & READING_UNRECORDABLE))
        return false;
    if (is_same_source(better, worse))
        return apart == 0;
    return apart <= (is_sudden ? SAME_MOMENT : HOUR);
}

static int by_concept_and_time(const void *left, const void *right)
{
    const struct observation *a = *(struct observation *const *)left;
    const struct observation *b = *(struct observation *const *)right;

    if (concept_of(a) != concept_of(b))
        return concept_of(a) < concept_of(b) ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a > b) - (a < b);
}

/* A value that corrects an earlier one must still take that one away, unless its twin will. */
static void ignore(struct observation *observation, struct observation *twin)
{
    twin->flags |= READING_TWIN_IGNORED;
    if (observation->action == OBSERVATION_CORRECT && !is_same_source(observation, twin))
        observation->action = OBSERVATION_DELETE;
    else
        observation->value_count = 0;
}

/* Weighs each reading against the nearest better ones that come before it in one direction. */
static void sweep(struct observation **sorted, size_t count, bool backwards)
{
    struct observation *nearest[WORTH_UNRANKED + 1] = {0};

    for (size_t i = 0; i < count; i++) {
        struct observation *observation = sorted[backwards ? count - 1 - i : i];
        enum worth worth = observation->value_count ? worth_of(observation) : WORTH_UNRANKED;
        struct observation *twin = NULL;

        for (enum worth better = WORTH_PLAUSIBLE; better > worth && !twin; better--) {
            if (nearest[better] && outweighs(nearest[better], observation))
                twin = nearest[better];
        }
        if (twin)
            ignore(observation, twin);
        else
            nearest[worth] = observation;
    }
}

static bool repeats(const struct observation *later, const struct observation *earlier)
{
    return later->value_count && earlier->value_count && is_same_source(later, earlier) &&
           later->action == earlier->action &&
           !((later->flags ^ earlier->flags) & READING_PRELIMINARY);
}

/* A lying and a standing pressure may come under one code, time and OBX-4. The second would replace
 * the first, so it is given a sub-ID of its own, and the worse counts. */
static void tell_repeats_apart(struct observation **sorted, size_t count)
{
    enum { REACH = 8 };

    for (size_t i = 1; i < count; i++) {
        struct observation *later = sorted[i];

        if (!has_value(later) || !concept_is_vital_sign(concept_of(later)))
            continue;
        for (size_t k = i - LESSER(i, (size_t)REACH); k < i; k++) {
            if (sorted[k]->time == later->time && repeats(later, sorted[k]))
                later->sub_id = (later->sub_id + 2) | 1;
        }
    }
}

/* Most messages give each concept once, and need no sorting. */
static bool may_have_twins(const struct observation *items, size_t count)
{
    enum { BITS = 64 };
    uint64_t seen[CONCEPT_COUNT / BITS] = {0};

    for (size_t i = 0; i < count; i++) {
        uint64_t *word = &seen[concept_of(&items[i]) / BITS];
        uint64_t bit = (uint64_t)1 << concept_of(&items[i]) % BITS;

        if (*word & bit)
            return true;
        *word |= bit;
    }
    return false;
}

static void weigh_twins(struct reader *reader)
{
    struct observation *items = reader->subject->observations.items;
    size_t count = reader->subject->observations.count;
    size_t kept = 0;

    if (!may_have_twins(items, count))
        return;

    struct observation **sorted = arena_alloc(reader->arena, count * sizeof(struct observation *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &items[i];
    qsort(sorted, count, sizeof(struct observation *), by_concept_and_time);
    sweep(sorted, count, false);
    sweep(sorted, count, true);
    tell_repeats_apart(sorted, count);
    for (size_t i = 0; i < count; i++) {
        if (items[i].value_count)
            items[kept++] = items[i];
    }
    reader->subject->observations.count = kept;
}

/* Wards use the codes of a blood gas too, but beside other vital signs. */
static void confirm_laboratory(struct subject *subject)
{
    struct observation *items = subject->observations.items;
    bool is_from_ward = false;

    for (size_t i = 0; i < subject->observations.count && !is_from_ward; i++)
        is_from_ward = !(items[i].flags & READING_LABORATORY) &&
                       concept_is_vital_sign(items[i].values[0].concept);
    for (size_t i = 0; is_from_ward && i < subject->observations.count; i++)
        items[i].flags &= ~(unsigned)READING_LABORATORY;
}

void reader_weigh_sources(struct reader *reader)
{
    confirm_laboratory(reader->subject);
    weigh_twins(reader);
}
