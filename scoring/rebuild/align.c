#include "scoring/rebuild/align.h"

#include "scoring/rebuild/trace.h"

/* The most visits that are searched for a reading, among those begun by a day after it. */
enum { MOST_NEAR_VISITS = 32 };
/* The most moments that are searched for an order's beginning or cancellation. */
enum { MOST_ORDER_TIMES = 1000 };

/* The readings of one moment. */
struct items {
    struct item {
        struct entry entry;
        struct reading reading;
    } * items;
    size_t count, capacity;
};

static struct items items_at(struct workspace *workspace, const struct visit *visit, int64_t time)
{
    struct moment moment =
        visit ? timeline_at(visit_timeline(workspace, visit), time) : (struct moment){0};
    struct items items = {0};

    for (const struct entry *entry = moment.entries; moment.count--; entry++) {
        if (kinds_have(READING_KINDS, entry->kind))
            ARENA_APPEND(&workspace->arena, &items,
                         ((struct item){*entry, reading_unpack(workspace, entry)}));
    }
    return items;
}

static bool has_equal(struct items items, const struct item *item)
{
    for (size_t i = 0; i < items.count; i++) {
        if (items.items[i].entry.kind == item->entry.kind &&
            text_equal(items.items[i].entry.payload, item->entry.payload))
            return true;
    }
    return false;
}

static bool has_message(struct items items, struct text message)
{
    for (size_t i = 0; i < items.count; i++) {
        if (text_equal(items.items[i].reading.message, message))
            return true;
    }
    return false;
}

/* Whether one takes the place of the other, when both are filed at one time. */
static bool are_rivals(const struct reading *a, const struct reading *b)
{
    return concept_family(a->concept) == concept_family(b->concept) && a->code == b->code &&
           !((a->marks | b->marks) & MARK_ORDER);
}

static bool has_rival(struct items items, const struct reading *reading)
{
    for (size_t i = 0; i < items.count; i++) {
        if (are_rivals(&items.items[i].reading, reading))
            return true;
    }
    return false;
}

struct visit *align_holder(struct workspace *workspace, const struct patient *patient,
                           const struct reading *reading)
{
    struct history_walk walk =
        history_walk(workspace, patient, KIND_BIT(HISTORY_ANY), NO_TIME, reading->time + DAY);

    for (int count = 0; count < MOST_NEAR_VISITS && history_next(&walk); count++) {
        struct visit *visit = visit_load(workspace, walk.visit_key);

        if (has_message(items_at(workspace, visit, reading->time), reading->message))
            return visit;
    }

    /* A later PV1-44 can have moved a visit's start past its readings. */
    struct visit *next =
        history_first(workspace, patient, KIND_BIT(HISTORY_ANY), reading->time + DAY + 1);
    return has_message(items_at(workspace, next, reading->time), reading->message) ? next : NULL;
}

static struct visit *copied_holder(const struct alignment *alignment, const struct reading *reading)
{
    return align_holder(&alignment->copy->workspace, copy_patient(alignment->copy), reading);
}

static bool is_paired(const struct alignment *alignment, const struct visit *copied)
{
    for (size_t i = 0; copied && i < alignment->pairs->count; i++) {
        if (alignment->pairs->items[i].copy_key == copied->record.key)
            return true;
    }
    return false;
}

/* After a merge is undone, a set may be in the wrong one of its patient's visits. Then it moves to
 * the visit in which the copy has it. */
static bool is_refiled(const struct alignment *alignment, const struct reading *reading)
{
    return alignment->patient->rebuild_past_stays &&
           is_paired(alignment, copied_holder(alignment, reading));
}

static bool is_held_elsewhere(const struct alignment *alignment, const struct reading *reading)
{
    const struct key_list *takers = &alignment->copy->takers;

    for (size_t i = 0; i < takers->count; i++) {
        const struct patient *taker = patient_find(alignment->workspace, takers->items[i]);

        if (taker && align_holder(alignment->workspace, taker, reading))
            return true;
    }
    return align_holder(alignment->workspace, alignment->patient, reading);
}

/* Whether the copy has voided a reading of this message that the real visit has not. The copy filed
 * it in another visit, where a later message could reach it, so that void is not taken over. */
static bool has_new_void(struct items others, struct items held, struct text message)
{
    for (const struct item *item = others.items; others.count--; item++) {
        if (item->reading.concept == CONCEPT_VOID && text_equal(item->reading.message, message) &&
            !has_equal(held, item))
            return true;
    }
    return false;
}

/* The copy's readings at that time that belong in the real visit, whichever of its own visits the
 * copy filed them in. */
static struct items wanted_at(const struct alignment *alignment, struct items held, int64_t time)
{
    struct workspace *copy = &alignment->copy->workspace;
    struct items paired = items_at(copy, alignment->copied, time);
    struct items wanted = {0};

    for (const struct item *item = paired.items; paired.count--; item++) {
        if (has_message(held, item->reading.message) ||
            has_message(wanted, item->reading.message) || alignment->patient->rebuild_past_stays ||
            !is_held_elsewhere(alignment, &item->reading))
            ARENA_APPEND(&copy->arena, &wanted, *item);
    }
    for (size_t i = 0; i < held.count; i++) {
        const struct reading *reading = &held.items[i].reading;

        if (has_message(wanted, reading->message) ||
            has_message((struct items){held.items, i}, reading->message) ||
            is_refiled(alignment, reading))
            continue;

        struct items others = items_at(copy, copied_holder(alignment, reading), time);
        if (has_new_void(others, held, reading->message))
            continue;
        for (const struct item *item = others.items; others.count--; item++) {
            if (text_equal(item->reading.message, reading->message))
                ARENA_APPEND(&copy->arena, &wanted, *item);
        }
    }
    return wanted;
}

/* Whether the copy gives this reading's message another time, as after a change of zone, and files
 * it in a visit that is paired with a real one. */
static bool has_moved(const struct alignment *alignment, struct reading reading, struct span span)
{
    if (span.from <= reading.time && reading.time <= span.to)
        return false;
    reading.time = span.to;
    return is_paired(alignment, copied_holder(alignment, &reading));
}

static bool is_deletion_of(const struct reading *gone, const struct reading *whole)
{
    return gone->concept == CONCEPT_VOID && gone->former_concept == whole->concept &&
           !(gone->marks & (MARK_CORRECTED | MARK_DISPLACED)) && !(whole->marks & MARK_ORDER);
}

/* Whether the first is what an ending or a deletion has left of the second. */
static bool is_remains_of(const struct reading *remains, const struct reading *whole)
{
    if (!text_equal(remains->message, whole->message) || remains->code != whole->code)
        return false;
    if (remains->concept != whole->concept)
        return is_deletion_of(remains, whole);
    return remains->marks & MARK_ENDED && !(whole->marks & MARK_ENDED) &&
           remains->value == whole->value;
}

/* Whether the real reading was ended or deleted, but is whole in the copy. No change of mapping
 * explains that, so the message that did it is no longer held, and the real reading is right. After
 * an undone merge, though, that message may have been the other patient's. */
static bool was_undone(const struct alignment *alignment, const struct reading *reading,
                       struct items wanted)
{
    for (size_t i = 0; i < wanted.count && !alignment->patient->rebuild_past_stays; i++) {
        if (is_remains_of(reading, &wanted.items[i].reading))
            return true;
    }
    return false;
}

/* Whether the visit has that placer number from a message that is no longer held. */
static bool has_lost_order(const struct alignment *alignment, const struct visit *visit,
                           enum concept concept, uint32_t placer, int64_t from)
{
    const struct kind_list kinds = readings_of(concept, CHARTED);
    struct moment moment = {from - 1};
    struct trace trace;

    for (int step = 0; step < MOST_ORDER_TIMES && visit && placer; step++) {
        moment = timeline_earliest(visit_timeline(alignment->workspace, visit), kinds_in(&kinds),
                                   moment.time + 1, END_OF_TIME);
        if (moment.count == 0)
            break;

        struct items found = items_at(alignment->workspace, visit, moment.time);
        for (const struct item *item = found.items; found.count--; item++) {
            if (item->reading.concept == concept && !item->reading.code &&
                item->reading.order == placer &&
                !trace_find(alignment->copy, item->reading.message, &trace))
                return true;
        }
    }
    return false;
}

/* Whether the copy's order is wrong only because a message is no longer held: the cancellation of
 * an order that the copy has begun, or the beginning of one that it has ended. */
static bool is_half_an_order(const struct alignment *alignment, const struct reading *order)
{
    const struct visit *visit = alignment->visit;

    if (!(order->marks & MARK_ORDER))
        return false;
    if (order->until > order->time)
        return has_lost_order(alignment, visit, CONCEPT_VOID, order->order, order->time);
    return has_lost_order(alignment, visit, order->concept, order->order, NO_TIME) ||
           (visit->previous_key &&
            has_lost_order(alignment, visit_find(alignment->workspace, visit->previous_key),
                           order->concept, order->order, NO_TIME));
}

/* Whether a real reading that the copy lacks should be removed. Its message must have been played.
 */
static bool is_outdated(const struct alignment *alignment, const struct reading *reading,
                        struct items wanted)
{
    struct trace trace;

    if (!trace_find(alignment->copy, reading->message, &trace) ||
        was_undone(alignment, reading, wanted))
        return false;
    return trace.span.from > trace.span.to ||
           (alignment->copied && trace.visit_key == alignment->copied->record.key) ||
           has_message(wanted, reading->message) || has_rival(wanted, reading) ||
           has_moved(alignment, *reading, trace.span) || is_refiled(alignment, reading);
}

/* Whether a real reading that is being kept has replaced this one of the copy's. That happens when
 * the message with the correction has been redacted. */
static bool is_superseded(struct items kept, const struct reading *reading)
{
    for (size_t i = 0; i < kept.count; i++) {
        if (is_remains_of(&kept.items[i].reading, reading))
            return true;
    }
    return has_rival(kept, reading);
}

static void align_moment(const struct alignment *alignment, int64_t time)
{
    struct workspace *workspace = alignment->workspace;
    struct timeline timeline = visit_timeline(workspace, alignment->visit);
    struct items held = items_at(workspace, alignment->visit, time);
    struct items wanted = wanted_at(alignment, held, time);
    struct items kept = {0};

    for (size_t i = 0; i < held.count; i++) {
        const struct item *item = &held.items[i];

        if (has_equal(wanted, item))
            continue;
        if (is_outdated(alignment, &item->reading, wanted))
            timeline_remove_equal(timeline, time, item->entry.kind, item->entry.payload);
        else
            ARENA_APPEND(&workspace->arena, &kept, *item);
    }
    for (size_t i = 0; i < wanted.count; i++) {
        const struct item *item = &wanted.items[i];

        if (has_equal(held, item) || is_superseded(kept, &item->reading) ||
            is_half_an_order(alignment, &item->reading))
            continue;
        timeline_add(timeline, time, item->entry.kind, item->entry.payload);
        if (item->reading.concept == CONCEPT_PREGNANT)
            alignment->visit->pregnancy_was_missed = alignment->visit->record.changed = true;
    }
}

static int64_t next_time(struct workspace *workspace, const struct visit *visit, int64_t from)
{
    struct moment moment = visit ? timeline_earliest(visit_timeline(workspace, visit),
                                                     READING_KINDS, from, END_OF_TIME)
                                 : (struct moment){0};

    return moment.count ? moment.time : END_OF_TIME + 1;
}

bool align_next(const struct alignment *alignment, int64_t *time)
{
    int64_t real = next_time(alignment->workspace, alignment->visit, *time);
    int64_t copied = next_time(&alignment->copy->workspace, alignment->copied, *time);
    int64_t next = LESSER(real, copied);

    if (next > END_OF_TIME)
        return false;
    align_moment(alignment, next);
    *time = next + 1;
    return true;
}
