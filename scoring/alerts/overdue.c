/* overdue.c - the alert for a set of observations that has not come.
 *
 * It takes two looks: one notices that the set is overdue, and one tells of it after a wait. By
 * then every other patient who is overdue on the ward has been noticed, and any backlog has come
 * in. */
#include "scoring/alerts/look.h"
#include "scoring/alerts/wards.h"
#include "scoring/publish/routing.h"

enum { OVERDUE_FOR_WARD_ALERT = 5 };
/* A set that was due longer ago is more likely a discharge that never came. */
#define FORGOTTEN_AFTER DAY
#define LOOK_AGAIN (15 * MINUTE)
/* How long a ward that is charting again has to reach everyone. */
#define CATCHING_UP HOUR

struct pursuit {
    struct look *look;
    const struct route *route;
    struct chase *chase;
    struct due due;
};

static void check_at(struct look *look, int64_t time)
{
    look->check_overdue = LESSER(look->check_overdue, time);
}

/* Keeps the patient on the list of that ward alone, or of none. */
static void list_on(const struct pursuit *at, struct ward *ward)
{
    struct workspace *workspace = at->look->workspace;
    struct chase *chase = at->chase;
    int64_t patient_key = at->look->present.patient->record.key;

    if (chase->ward_key == (ward ? ward->record.key : 0))
        return;
    if (chase->ward_key)
        ward_remove_overdue(ward_load(workspace, chase->ward_key), at->route->key, patient_key);
    if (ward)
        ward_add_overdue(
            &workspace->arena, ward,
            (struct overdue_patient){at->route->key, patient_key, at->due.interval.due});
    chase->ward_key = ward ? ward->record.key : 0;
}

/* If the ward's own alert is taken back, another of its patients must carry it. */
static void recall(const struct pursuit *at)
{
    struct chase *chase = at->chase;
    struct workspace *workspace = at->look->workspace;

    page_recall(at->look, at->route, &chase->last);
    if (chase->lateness == LATENESS_TOLD_FOR_WARD && chase->ward_key)
        ward_set_told(&workspace->arena, ward_load(workspace, chase->ward_key), at->route->key,
                      false);
    chase->lateness = LATENESS_NONE;
}

/* Forgets the last alert if it has gone, or recalls it if outdated. False if that must wait. */
static bool follow_up(const struct pursuit *at, bool still_holds)
{
    struct look *look = at->look;
    struct chase *chase = at->chase;

    if (!chase->last.kind)
        return true;
    if (!look->outbox) {
        look->wants_wait |= !still_holds;
        return false;
    }

    enum alert_fate fate = page_fate(look, at->route, &chase->last);
    if (fate == ALERT_GONE) {
        chase->last = (struct sent_alert){0};
    } else if (fate == ALERT_WAITING &&
               (!still_holds || look->now - chase->last.made > ALERT_GROWS_OLD)) {
        recall(at);
        chase->lateness = still_holds ? LATENESS_NOTICED : LATENESS_NONE;
    }
    return fate != ALERT_IN_FLIGHT;
}

static void tell(const struct pursuit *at, struct ward *ward)
{
    struct look *look = at->look;
    size_t count = ward_count_overdue(ward, at->route->key, look->now - FORGOTTEN_AFTER);
    /* The ward's alert names no bed, so it cannot speak for a patient who was last seen ill. */
    bool is_ill = at->due.cause && finding_escalates(&at->due.cause->finding);
    bool is_ward_told = !is_ill && ward_is_told(ward, at->route->key);
    bool is_for_ward = is_ward_told || (!is_ill && count >= OVERDUE_FOR_WARD_ALERT &&
                                        ward_is_silent(ward, look->now));

    at->chase->lateness = is_for_ward ? LATENESS_TOLD_FOR_WARD : LATENESS_TOLD;
    if (is_for_ward) {
        ward_set_told(&look->workspace->arena, ward, at->route->key, true);
        check_at(look, look->now + LOOK_AGAIN);
    }
    if (!is_ward_told)
        page_send(look, at->route,
                  &(struct page){ALERT_OVERDUE, look->config->scores[at->due.score], at->due.cause,
                                 .due = at->due.interval.due, .ward_count = is_for_ward ? count : 0,
                                 .ward_charted = ward->charted},
                  &at->chase->last);
}

/* A ward's alert names nobody, so those whom the ward then passes over get their own. */
static bool is_spoken_for(const struct pursuit *at, const struct ward *ward)
{
    return at->chase->lateness == LATENESS_TOLD_FOR_WARD &&
           (ward_is_told(ward, at->route->key) || at->look->now < ward->resumed + CATCHING_UP);
}

static void pursue(const struct pursuit *at, bool was_told)
{
    struct look *look = at->look;
    struct chase *chase = at->chase;
    struct ward *ward = ward_of(look->workspace, look->present.stay);
    bool is_expected = at->due.cause || ward_sends_observations(ward, look->now);
    bool is_noticed = chase->lateness == LATENESS_NOTICED;

    list_on(at, is_expected ? ward : NULL);
    if (chase->lateness == LATENESS_TOLD)
        return;
    if (is_spoken_for(at, ward) || (!is_expected && is_noticed && look->outbox)) {
        check_at(look, look->now + LOOK_AGAIN);
        chase->lateness = is_noticed ? LATENESS_NONE : chase->lateness;
    } else if (feed_is_silent(look->feed, look->now) && !was_told) {
        check_at(look, at->due.interval.due);
        chase->lateness = LATENESS_NONE;
    } else if (is_noticed && look->outbox) {
        tell(at, ward);
    } else {
        chase->lateness = LATENESS_NOTICED;
        look->wants_wait = look->wants_feed = true;
    }
}

void look_for_overdue(struct look *look, const struct route *route)
{
    struct pursuit at = {look, route,
                         watch_chase(&look->workspace->arena, &look->watch, route->key)};
    struct chase *chase = at.chase;
    const struct visit *stay = look->present.stay;
    bool is_expected = route->pager.tells_overdue && stay && stay->heard_live &&
                       route_admits(route, stay, NULL) &&
                       present_due(&look->present, route->scores, &at.due) && at.due.is_expected;
    const struct interval *interval = &at.due.interval;
    int64_t limit = due_limit(&at.due, route->pager.grace);
    bool has_new_set = is_expected && interval->from > chase->from;
    /* An alert that is waiting for its pager is never dropped for its age. */
    bool was_told = chase->last.kind && !has_new_set;
    bool is_overdue = is_expected && look->now >= limit &&
                      (look->now <= interval->due + FORGOTTEN_AFTER || was_told);

    if (is_expected && look->now < limit)
        check_at(look, limit);
    if (!follow_up(&at, is_overdue && !has_new_set))
        return;
    if (has_new_set || (!is_overdue && chase->lateness != LATENESS_TOLD)) {
        list_on(&at, NULL);
        *chase = (struct chase){route->key, .from = interval->from};
    }
    if (is_overdue)
        pursue(&at, was_told);
    else
        list_on(&at, NULL);
}
