#include "scoring/alerts/timers.h"

#define SILENT_AFTER HOUR
/* Where one sender is catching up beside another that is live, its messages come closer than this.
 */
enum { BACKLOG_GAP_SECONDS = 2 };

/* A timer's place is its time, and then enough of its patient's key to keep each moment small. */
enum { KEY_BITS = 18 };
#define LATEST_TIMER (INT64_MAX >> (KEY_BITS + 1))

static int64_t place_of(int64_t at, int64_t patient_key)
{
    return LESSER(GREATER(at, 0), LATEST_TIMER) << KEY_BITS | (patient_key & ((1 << KEY_BITS) - 1));
}

static struct timeline open_timers(struct workspace *workspace)
{
    return timeline_open(workspace, KEY_ALERT_TIMERS, 0);
}

static struct text payload_for(struct workspace *workspace, int64_t patient_key)
{
    workspace->scratch.length = 0;
    pack_signed(&workspace->scratch, patient_key);
    return arena_copy(&workspace->arena, buffer_text(&workspace->scratch));
}

void timer_move(struct workspace *workspace, int64_t patient_key, struct timer *timer,
                struct timer to)
{
    struct text payload = payload_for(workspace, patient_key);

    if (timer->kind)
        timeline_remove_equal(open_timers(workspace), place_of(timer->at, patient_key), timer->kind,
                              payload);
    if (to.kind)
        timeline_add(open_timers(workspace), place_of(to.at, patient_key), to.kind, payload);
    *timer = to;
}

bool timer_is_set(struct workspace *workspace, int64_t patient_key, struct timer timer)
{
    return timeline_has_equal(open_timers(workspace), place_of(timer.at, patient_key), timer.kind,
                              payload_for(workspace, patient_key));
}

/* The first of those kinds from a time on, as it would fire with nothing to hold it. */
static struct next_timer first_of(struct workspace *workspace, uint64_t kinds, int64_t from,
                                  int64_t now)
{
    struct moment moment =
        timeline_earliest(open_timers(workspace), KINDS_WITH(kinds), place_of(from, 0), INT64_MAX);

    if (!moment.count)
        return (struct next_timer){.fires = NEVER};

    const struct entry *entry = &moment.entries[moment_find(moment, KINDS_WITH(kinds))];
    int64_t at = moment.time >> KEY_BITS;
    return (struct next_timer){unpack_signed(&(struct unpacker){entry->payload}),
                               {(enum timer_kind)entry->kind, at},
                               GREATER(at, now)};
}

struct next_timer timers_next(struct workspace *workspace, int64_t now)
{
    const uint64_t waits =
        KIND_BIT(TIMER_REST_OF_SET) | KIND_BIT(TIMER_NEXT_LATE_SET) | KIND_BIT(TIMER_FEED);
    const struct feed *feed = feed_load(workspace);
    /* Only a clock that has since been set back can leave a wait that ends so late. */
    struct next_timer early = first_of(workspace, waits, now + (MINUTE + 1) * MILLISECONDS, now);

    if (early.fires == NEVER && feed_has_caught_up(feed, now / MILLISECONDS))
        early = first_of(workspace, KIND_BIT(TIMER_FEED), 0, now);
    if (early.fires != NEVER)
        return (struct next_timer){early.patient_key, early.timer, now};

    struct next_timer next = first_of(workspace, waits | KIND_BIT(TIMER_WAKE), 0, now);
    struct next_timer overdue = first_of(workspace, KIND_BIT(TIMER_OVERDUE), 0, now);
    if (overdue.fires == NEVER || feed_is_silent(feed, overdue.fires / MILLISECONDS))
        return next;
    /* Of those that have come due, patients who are newly overdue are all noticed first. */
    return overdue.fires <= next.fires ? overdue : next;
}

bool timers_has_overdue(struct workspace *workspace, int64_t now)
{
    return first_of(workspace, KIND_BIT(TIMER_OVERDUE), 0, now).fires <= now;
}

#define IN(member) offsetof(struct feed, member)

static const struct field feed_fields[] = {
    [0] = {FIELD_TIME, IN(latest)},        [1] = {FIELD_TIME, IN(observed)},
    [2] = {FIELD_TIME, IN(fresh_arrived)}, [3] = {FIELD_TIME, IN(stale_arrived)},
    [4] = {FIELD_BOOL, IN(is_behind)},     [5] = {FIELD_INT64, IN(pager_digest)},
    [6] = {FIELD_INT64, IN(sweep_place)},
};
static const struct record_class feed_class = {RECORD_FEED, LAYOUT(struct feed, feed_fields)};

struct feed *feed_load(struct workspace *workspace)
{
    return workspace_load(workspace, KEY_FEED, &feed_class);
}

static void take_time(struct feed *feed, int64_t *known, int64_t time)
{
    feed->record.changed |= *known != time;
    *known = time;
}

void feed_hear(struct feed *feed, int64_t sent, int64_t arrived, bool has_vital_signs)
{
    bool is_stale = sent < arrived - FRESH_WITHIN;

    /* Nothing is later than the arrival, so that a clock which is put right is followed. */
    take_time(feed, &feed->latest, LESSER(GREATER(feed->latest, sent), arrived));
    if (has_vital_signs)
        take_time(feed, &feed->observed, LESSER(GREATER(feed->observed, sent), arrived));
    take_time(feed, is_stale ? &feed->stale_arrived : &feed->fresh_arrived, arrived);
    feed->record.changed |= feed->is_behind != is_stale;
    feed->is_behind = is_stale;
}

bool feed_is_silent(const struct feed *feed, int64_t now)
{
    return now - feed->observed >= SILENT_AFTER;
}

bool feed_has_caught_up(const struct feed *feed, int64_t now)
{
    return !feed->is_behind && now - feed->fresh_arrived <= FRESH_WITHIN &&
           (now > feed->stale_arrived + BACKLOG_GAP_SECONDS || now < feed->stale_arrived);
}
