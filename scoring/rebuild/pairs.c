#include "scoring/rebuild/pairs.h"

#include "base/memory.h"
#include "scoring/rebuild/align.h"
#include "scoring/rebuild/details.h"
#include "scoring/rebuild/trace.h"

struct candidate {
    struct visit *visit;
    struct candidate *match; /* on the other side, or NULL */
    bool is_reviewed, is_wanted;
};

/* The real patient's visits, or the copy's, in order of start. */
struct side {
    struct workspace *workspace;
    struct candidate *items;
    size_t count;
};

static bool is_open(struct workspace *workspace, const struct visit *visit, int64_t now)
{
    const struct visit *last = visit->partner_key && !visit->continues_partner
                                   ? visit_load(workspace, visit->partner_key)
                                   : visit;

    return visit_is_in_progress(last, now) ||
           (last->stage != STAGE_ENDED && last->last_heard >= now - REBUILT_SPAN);
}

/* Looks back from `end`. */
static struct candidate *find(const struct side *side, size_t end, int64_t key)
{
    while (key && end-- > 0) {
        if (side->items[end].visit->record.key == key)
            return &side->items[end];
    }
    return NULL;
}

static struct side side_of(struct workspace *workspace, const struct patient *patient,
                           bool past_stays, int64_t now)
{
    struct visit_list visits = history_all(workspace, patient);
    struct side side = {workspace,
                        arena_alloc(&workspace->arena, (visits.count + 1) * sizeof *side.items),
                        visits.count};

    for (size_t i = 0; i < side.count; i++) {
        bool is_reviewed = past_stays || is_open(workspace, visits.items[i], now);

        side.items[i] = (struct candidate){visits.items[i], NULL, is_reviewed, is_reviewed};
    }
    for (size_t i = side.count; i-- > 0;) {
        struct candidate *previous =
            side.items[i].is_wanted ? find(&side, i, side.items[i].visit->previous_key) : NULL;

        if (previous)
            previous->is_wanted = true;
    }
    return side;
}

static void join(struct candidate *a, struct candidate *b)
{
    a->match = b;
    b->match = a;
}

static bool could_be_one(const struct candidate *a, const struct candidate *b)
{
    return !a->match && !b->match && text_equal(a->visit->number, b->visit->number);
}

/* Pairs the visits that start at the same time. Unless times are now read differently, that is all
 * of them. */
static void match_by_start(const struct side *real, const struct side *copied)
{
    size_t first = 0;

    for (struct candidate *one = real->items; one < real->items + real->count; one++) {
        int64_t start = one->visit->start;
        struct candidate *best = NULL;

        while (first < copied->count && copied->items[first].visit->start < start)
            first++;
        for (struct candidate *other = copied->items + first;
             other < copied->items + copied->count && other->visit->start == start; other++) {
            if (could_be_one(one, other) &&
                (!best || (best->visit->number_used != one->visit->number_used &&
                           other->visit->number_used == one->visit->number_used)))
                best = other;
        }
        if (best)
            join(one, best);
    }
}

/* The visit's latest reading, if it has any. */
static bool latest_reading(const struct side *side, const struct visit *visit,
                           struct reading *reading)
{
    struct moment moment = timeline_latest(visit_timeline(side->workspace, visit), READING_KINDS,
                                           NO_TIME, END_OF_TIME);

    if (moment.count)
        *reading =
            reading_unpack(side->workspace, &moment.entries[moment_find(moment, READING_KINDS)]);
    return moment.count > 0;
}

/* A change of zone moves every time, but the same message is filed in the same visit. */
static void match_by_message(const struct side *real, const struct side *copied, struct copy *copy)
{
    for (struct candidate *one = real->items; one < real->items + real->count; one++) {
        struct reading reading;
        struct trace trace;

        if (one->match || !one->is_wanted || !latest_reading(real, one->visit, &reading) ||
            !trace_find(copy, reading.message, &trace))
            continue;

        struct candidate *other = find(copied, copied->count, trace.visit_key);
        if (other && could_be_one(one, other) &&
            history_is_unplaced(one->visit) == history_is_unplaced(other->visit))
            join(one, other);
    }
}

/* Counts the side's visits that could be this one under another time zone, and sets *near to one of
 * them. */
static size_t count_near(const struct side *side, const struct candidate *one,
                         struct candidate **near)
{
    size_t count = 0;

    for (struct candidate *other = side->items; other < side->items + side->count; other++) {
        if (could_be_one(one, other) &&
            other->visit->start <= visit_last_moment(one->visit) + DAY &&
            one->visit->start <= visit_last_moment(other->visit) + DAY) {
            *near = other;
            count++;
        }
    }
    return count;
}

static void match_if_alone(const struct side *side, const struct side *others)
{
    for (struct candidate *one = side->items; one < side->items + side->count; one++) {
        struct candidate *other = NULL;
        struct candidate *same = NULL;

        if (!one->match && one->is_wanted && count_near(others, one, &other) == 1 &&
            count_near(side, other, &same) == 1)
            join(one, other);
    }
}

/* ADT opens its visit under any settings. If the patient lacks one, then it was deleted or moved by
 * a message that is no longer held, unless its own messages went to somebody else. */
static bool is_lacking(const struct side *real, const struct side *copied,
                       const struct candidate *one, const struct patient *patient)
{
    struct candidate *near = NULL;
    struct reading reading;

    if (one->match || !one->is_reviewed || count_near(real, one, &near))
        return false;
    if (one->visit->described != NO_TIME)
        return patient->rebuild_past_stays;
    return latest_reading(copied, one->visit, &reading) &&
           !align_holder(real->workspace, patient, &reading);
}

void pairs_make(struct pairs *pairs, struct copy *copy, struct changes *changes,
                const struct patient *patient)
{
    bool past_stays = patient->rebuild_past_stays;
    struct side real = side_of(changes->workspace, patient, past_stays, copy->latest_sent);
    struct side copied =
        side_of(&copy->workspace, copy_patient(copy), past_stays, copy->latest_sent);

    match_by_start(&real, &copied);
    match_by_message(&real, &copied, copy);
    match_if_alone(&real, &copied);
    match_if_alone(&copied, &real);
    pairs->count = 0;
    for (const struct candidate *one = real.items; one < real.items + real.count; one++) {
        const struct candidate *other = one->match ? one->match : one;

        if ((one->is_wanted || other->is_wanted) && !one->visit->retired)
            LIST_APPEND(pairs, ((struct pair){one->visit->record.key,
                                              one->match ? other->visit->record.key : 0,
                                              one->is_reviewed || other->is_reviewed}));
    }
    for (const struct candidate *one = copied.items; one < copied.items + copied.count; one++) {
        if (!is_lacking(&real, &copied, one, patient))
            continue;

        const struct visit *visit = details_create(changes, patient, copy, one->visit);
        LIST_APPEND(pairs, ((struct pair){visit->record.key, one->visit->record.key, true}));
    }
}
