/* episodes.c - the alerts that a score's results cause: new, worse, repeat and cleared. */
#include "scoring/alerts/look.h"
#include "scoring/publish/routing.h"

/* Staff often fail to get a pressure, and then get one. */
#define UNRECORDABLE_WAIT (5 * MINUTE)
#define UNRECORDABLE FLAG_BIT(FLAG_UNRECORDABLE)

/* One pager, one score, and the patient's results as they bear on it. */
struct judgement {
    struct look *look;
    const struct route *route;
    const struct current_results *currents;
    struct alert_rules rules;
    struct paging *paging;

    const struct current *worst, *latest; /* to go out for a change, and for a new set */
    struct finding finding;               /* what the rules are given */
    int64_t time;
    const char *cause;     /* why there is no current result, or NULL */
    bool has_left;         /* the pager's wards */
    uint64_t waiting_flag; /* left out of the finding, because its wait has not ended */
};

/* If the pager takes the chart that the patient is on, that chart speaks for itself. */
static uint64_t flags_for_pager(const struct judgement *at, const struct finding *finding)
{
    bool is_spoken_for = finding->flags & FLAG_BIT(FLAG_WOULD_ESCALATE) &&
                         route_takes_other_chart(at->look->config, at->route, finding->reason);

    return finding->flags & ~(is_spoken_for ? FLAG_BIT(FLAG_WOULD_ESCALATE) : 0);
}

static bool calls(const struct judgement *at, const struct current *result)
{
    return alert_band_is_reached(&at->rules, &result->finding) ||
           alert_flags_call(&at->rules, flags_for_pager(at, &result->finding));
}

static void take_result(struct judgement *at, const struct current *result)
{
    at->worst = at->latest = result;
    at->finding = result->finding;
    at->time = result->chain.time;
    at->finding.flags = flags_for_pager(at, &result->finding);
}

static void take_absence(struct judgement *at, const char *cause, const struct current *shown)
{
    finding_clear(&at->finding);
    at->finding.status = STATUS_WITHDRAWN;
    at->worst = at->latest = shown;
    at->cause = cause;
}

static bool is_in_pagers_wards(const struct judgement *at, const struct current *result)
{
    return route_admits(at->route, present_place(&at->look->present, result), NULL);
}

/* Takes the worst of the results that call for an alert, with the flags of them all. */
static bool take_calling(struct judgement *at, bool own_wards_only)
{
    const struct current *worst = NULL, *latest = NULL;
    uint64_t flags = 0;

    for (size_t i = 0; i < at->currents->results.count; i++) {
        const struct current *result = at->currents->results.items[i];

        if (!calls(at, result) || (own_wards_only && !is_in_pagers_wards(at, result)))
            continue;
        latest = latest ? latest : result;
        if (!worst || finding_urgency(&result->finding) > finding_urgency(&worst->finding))
            worst = result;
        flags |= flags_for_pager(at, &result->finding);
    }
    if (!worst)
        return false;
    take_result(at, worst);
    at->latest = latest;
    at->time = latest->chain.time;
    at->finding.flags |= flags;
    return true;
}

/* The result that last called for an alert can be passed by: it may lie behind many of a monitor's,
 * or have come from a fast clock. An older one does not end its episode, unless it came since. */
static void hold_to_episode(struct judgement *at)
{
    const struct episode *episode = &at->paging->episode;

    if (!episode->is_open || at->time >= episode->set_time ||
        at->time == at->worst->visit->last_set_time)
        return;

    const struct current *held =
        present_result_at(&at->look->present, at->currents->score, episode->set_time);
    bool still_calls = held && calls(at, held);

    if (still_calls && !calls(at, at->worst))
        take_result(at, held);
    if (still_calls)
        at->time = episode->set_time;
    else if (!held && !calls(at, at->worst))
        take_absence(at, "the result was withdrawn", at->worst);
}

static void wait_for_value(struct judgement *at)
{
    struct paging *paging = at->paging;

    if (!(at->finding.flags & UNRECORDABLE)) {
        paging->unrecordable_since = NO_TIME;
        return;
    }
    if (paging->unrecordable_since == NO_TIME || paging->unrecordable_since > at->look->now)
        paging->unrecordable_since = LESSER(at->time, at->look->now);
    if (at->look->now >= paging->unrecordable_since + UNRECORDABLE_WAIT ||
        paging->episode.flags & UNRECORDABLE)
        return;
    at->waiting_flag = UNRECORDABLE;
    at->finding.flags &= ~UNRECORDABLE;
    at->look->wake = LESSER(at->look->wake, paging->unrecordable_since + UNRECORDABLE_WAIT);
}

/* A model can have a complete result from one new sign, while NEWS2's last full set still stands.
 */
static void hold_to_news2(struct judgement *at)
{
    if (!at->currents->score->follow_news2 || !at->paging->episode.is_open || at->cause ||
        calls(at, at->worst))
        return;

    const struct current_results *news2 = present_results(&at->look->present, SCORE_NEWS2);

    /* That set has been alerted on, so it only keeps the episode open. */
    at->rules.answers_for_news2 = false;
    for (size_t i = 0; i < news2->results.count; i++) {
        if (finding_escalates(&news2->results.items[i]->finding))
            at->finding.flags |= FLAG_BIT(FLAG_NEWS2_ESCALATES);
    }
}

/* A model's risk can stay flat while NEWS2 climbs, so whoever answers for NEWS2 goes by its total.
 */
static void take_news2_total(struct judgement *at)
{
    if (!at->rules.answers_for_news2 || !(at->finding.flags & FLAG_BIT(FLAG_NEWS2_ESCALATES)))
        return;

    const struct current *news2 = present_result_at(
        &at->look->present, at->look->config->scores[SCORE_NEWS2], at->worst->chain.time);

    if (news2 && finding_has_figures(&news2->finding)) {
        at->finding.has_value = true;
        at->finding.value = news2->finding.value;
    }
}

/* A merge can give the patient somebody else's age, as when a baby is taken for her mother. */
static bool has_only_changed_chart(const struct judgement *at)
{
    enum reason exclusion = at->currents->exclusion;

    return exclusion == REASON_PREGNANT ||
           (at->look->present.patient->merged_keys.count &&
            (exclusion == REASON_UNDER_AGE || exclusion == REASON_NOT_IN_COHORT));
}

/* False if the results can neither begin an episode nor end one. */
static bool judge(struct judgement *at)
{
    static const char *const causes[] = {[ABSENCE_NO_RESULT] = "the result was withdrawn",
                                         [ABSENCE_LEFT] = "the stay has ended",
                                         [ABSENCE_DIED] = "the patient is recorded as having died"};
    const struct current_results *currents = at->currents;
    const struct current *complete = current_complete(currents);

    if (currents->exclusion == REASON_END_OF_LIFE) {
        take_absence(at, "end-of-life care has begun", currents->last);
    } else if (!currents->results.count) {
        take_absence(at, causes[currents->absence], currents->last);
    } else {
        /* After a wrong merge, a sicker patient elsewhere must not hide the pager's own. */
        bool is_merged = at->look->present.patient->merged_keys.count;

        if (!(is_merged && take_calling(at, true)) && !take_calling(at, false))
            take_result(at, complete ? complete : currents->results.items[0]);
        hold_to_episode(at);
        hold_to_news2(at);
        take_news2_total(at);
    }
    wait_for_value(at);
    if (at->cause)
        return !has_only_changed_chart(at);
    return !at->latest->chain.was_imported;
}

static bool is_placed(struct judgement *at)
{
    const struct present *present = &at->look->present;
    const struct visit *place = present_place(present, at->latest);

    if (at->cause || route_admits(at->route, place, NULL)) {
        at->paging->placed = NO_TIME;
        return true;
    }
    for (size_t i = 0; i < present->visit_count && calls(at, at->latest); i++) {
        const struct visit_facts *stated = present->visits[i]->changes.stated;

        if (stated && route_admits(at->route, place, stated))
            at->paging->placed = at->time;
    }
    return at->paging->placed == at->time;
}

/* A total that was alerted in error must not hide a true rise that stays below it. */
static void follow_correction(const struct judgement *at, struct episode *episode)
{
    if (!episode->is_open || !episode->value_time ||
        !alert_band_is_reached(&at->rules, &at->finding))
        return;

    const struct current *alerted =
        present_result_at(&at->look->present, at->currents->score, episode->value_time);

    if (alerted &&
        (alerted->finding.status != STATUS_COMPLETE ||
         (alerted->finding.value >= episode->value && alerted->finding.band.rank >= episode->rank)))
        return;
    episode->rank = LESSER(episode->rank, at->finding.band.rank);
    episode->value = LESSER(episode->value, at->finding.value);
    episode->value_time = at->worst->chain.time;
}

/* Only ADT moves a patient away, so senders that disagree about the ward bring no storm. */
static bool has_moved_away(const struct judgement *at)
{
    return at->has_left && at->look->present.stay && at->paging->placed == NO_TIME;
}

/* A patient who has left the pager's wards can still be cleared, and is new to it on return. */
static enum alert_kind apply_rules(struct judgement *at, struct episode *episode)
{
    if (!judge(at))
        return ALERT_NONE;
    at->has_left = !is_placed(at);
    episode->is_away |= episode->is_open && has_moved_away(at);
    if (at->has_left && alert_is_called_for(&at->rules, &at->finding))
        return ALERT_NONE;

    follow_correction(at, episode);

    /* A glance asks what would be decided after the wait. */
    int64_t now = at->look->now + (at->look->outbox ? 0 : REST_OF_SET_SECONDS);
    enum alert_kind kind = alert_decide(&at->rules, episode, &at->finding, at->time, now);
    if (kind != ALERT_NONE && episode->is_open) {
        episode->flags |= at->waiting_flag; /* the alert says so already */
        episode->value_time = at->worst->chain.time;
    }
    return kind;
}

/* Whether the last alert, if it is still waiting, no longer gives the patient's present state. */
static bool is_outdated(const struct judgement *at)
{
    const struct sent_alert *last = &at->paging->last;

    return last->kind != ALERT_NONE && last->kind != ALERT_CLEARED && !at->cause && at->worst &&
           calls(at, at->worst) && !text_equal(last->result_id, at->worst->chain.id) &&
           !text_equal(last->result_id, at->latest->chain.id);
}

static bool is_for_elsewhere(const struct judgement *at)
{
    return at->has_left && at->paging->last.kind != ALERT_NONE &&
           at->paging->last.kind != ALERT_CLEARED;
}

static void glance(struct judgement *at)
{
    struct episode episode = at->paging->episode;
    enum alert_kind kind = apply_rules(at, &episode);

    if (kind == ALERT_REPEAT && at->look->rebuilds && !at->look->is_waiting)
        at->paging->episode.set_time = episode.set_time;
    else if (kind != ALERT_NONE || is_outdated(at) || is_for_elsewhere(at))
        at->look->wants_wait = true;
    else if (!at->look->is_waiting)
        at->paging->episode = episode;
}

static void note_delivery(struct paging *paging)
{
    paging->is_told = paging->last.kind != ALERT_CLEARED;
    paging->told_rank = paging->last.rank;
    paging->told_value = paging->last.value;
    paging->last = (struct sent_alert){0};
}

/* A monitor's lower results since do not take an alert back, so it keeps the result that it had. */
static enum alert_kind kind_if_old(struct judgement *at)
{
    const struct sent_alert *last = &at->paging->last;

    if (at->look->now - last->made <= ALERT_GROWS_OLD)
        return ALERT_NONE;
    if (last->kind == ALERT_CLEARED)
        return ALERT_CLEARED;
    if (at->cause || !calls(at, at->worst))
        at->worst = present_result_at(&at->look->present, at->currents->score,
                                      at->paging->episode.set_time);
    at->cause = NULL;
    return at->worst ? last->kind : ALERT_NONE;
}

/* What to say in place of an alert that the pager has missed. */
static enum alert_kind kind_after_missed(struct judgement *at, enum alert_kind kind)
{
    struct paging *paging = at->paging;
    enum alert_kind missed = paging->last.kind;

    if (kind == ALERT_NONE && !is_outdated(at))
        return kind_if_old(at);
    if (kind == ALERT_CLEARED || kind == ALERT_NEW || missed == ALERT_CLEARED)
        return kind;
    paging->episode.rank = at->finding.band.rank;
    paging->episode.value = at->finding.value;
    paging->episode.value_time = at->worst ? at->worst->chain.time : 0;
    if (missed == ALERT_NEW)
        return ALERT_NEW;
    return alert_is_worse(&(struct episode){true, paging->told_rank, paging->told_value},
                          &at->finding)
               ? ALERT_WORSE
               : ALERT_REPEAT;
}

static void decide(struct judgement *at)
{
    struct paging *paging = at->paging;
    enum alert_fate fate = page_fate(at->look, at->route, &paging->last);

    if (fate == ALERT_IN_FLIGHT)
        return;
    if (fate == ALERT_GONE && paging->last.kind)
        note_delivery(paging);

    bool was_open = paging->episode.is_open && !paging->episode.is_away;
    enum alert_kind decided = apply_rules(at, &paging->episode);

    if (decided == ALERT_NONE && is_for_elsewhere(at)) {
        page_recall(at->look, at->route, &paging->last);
        paging->episode = (struct episode){paging->is_told, paging->told_rank, paging->told_value,
                                           .set_time = paging->episode.set_time,
                                           .is_away = paging->episode.is_away};
        return;
    }

    enum alert_kind kind = paging->last.kind ? kind_after_missed(at, decided) : decided;
    bool is_for_set = decided == ALERT_REPEAT || (decided == ALERT_NEW && was_open);
    const struct page page = {kind,
                              at->currents->score,
                              is_for_set ? at->latest : at->worst,
                              at->cause,
                              paging->is_told,
                              paging->told_rank,
                              paging->told_value,
                              .raised = decided == ALERT_NONE ? paging->last.raised : 0};

    if (kind == ALERT_NONE)
        return;
    page_recall(at->look, at->route, &paging->last);
    if (kind != ALERT_CLEARED || paging->is_told)
        page_send(at->look, at->route, &page, &paging->last);
}

static bool has_no_news2_pager(const struct look *look, const struct current_results *currents)
{
    const struct scoring_config *config = look->config;
    const struct visit *place =
        present_place(&look->present, currents->results.count ? currents->results.items[0] : NULL);

    for (size_t i = 0; place && i < config->route_count; i++) {
        const struct route *route = &config->routes[i];

        if (route->pager.is_on && route->scores >> SCORE_NEWS2 & 1 &&
            route_admits(route, place, NULL))
            return false;
    }
    return true;
}

void look_at_episode(struct look *look, const struct route *route, size_t score)
{
    const struct current_results *currents = present_results(&look->present, score);
    struct judgement at; /* it is large, and every message pays for it */

    memset(&at, 0, offsetof(struct judgement, finding));
    at.look = look;
    at.route = route;
    at.currents = currents;
    at.rules = (struct alert_rules){route->pager.from_ranks[score], route->pager.repeat_after};
    at.rules.answers_for_news2 =
        currents->score->follow_news2 && has_no_news2_pager(look, currents);
    at.paging = watch_paging(&look->workspace->arena, &look->watch, route->key,
                             score_number(currents->score->name));
    at.time = NO_TIME;
    at.cause = NULL;
    at.has_left = false;
    at.waiting_flag = 0;
    (look->outbox ? decide : glance)(&at);
}
