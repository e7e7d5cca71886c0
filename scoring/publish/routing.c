#include "scoring/publish/routing.h"

#include "scoring/output/oru.h"
#include "scoring/scores/score.h"
#include "scoring/state/stated.h"

#include <stdlib.h>

/* A device's results are paced: one is sent if it is this much higher than the last, or comes this
 * long after it, or if a fall has held this long. */
enum { NOTABLE_RISE = 2 };
#define DEVICE_REPEAT HOUR
#define FALL_HOLDS (15 * MINUTE)

/* Only destinations that have long been removed can fill a list, and they come first in it. */
enum { MOST_RECIPIENTS = 2 * MOST_DESTINATIONS, MOST_SHOWN = MOST_RECIPIENTS * 8 };

/* One result and one destination. */
struct offer {
    const struct routing *routing;
    const struct route *route;
    struct issued_result *issued;
    const struct finding *finding;
    struct shown *shown; /* NULL if it has had no result of this score for the stay */
};

bool route_takes(const struct scoring_config *config, const struct route *route,
                 const struct score *score)
{
    for (size_t i = 0; i < config->score_count; i++) {
        if (config->scores[i] == score)
            return route->scores >> i & 1;
    }
    return false;
}

bool any_route_takes(const struct scoring_config *config, const struct score *score)
{
    for (size_t i = 0; i < config->route_count; i++) {
        if (route_takes(config, &config->routes[i], score))
            return true;
    }
    return false;
}

bool chart_goes_nowhere(const struct scoring_config *config, const struct score *score)
{
    return (score->id == SCORE_PEWS || score->is_for_pregnancy) && config->route_count &&
           !any_route_takes(config, score);
}

bool route_takes_other_chart(const struct scoring_config *config, const struct route *route,
                             enum reason reason)
{
    if (reason == REASON_UNDER_AGE)
        return route->scores >> SCORE_PEWS & 1;
    for (size_t i = 0; i < config->score_count; i++) {
        if (route->scores >> i & 1 && config->scores[i]->is_for_pregnancy)
            return true;
    }
    return false;
}

static bool admits_name(const struct name_list *only, const struct name_list *except,
                        struct text name)
{
    return (only->count == 0 || name_list_has(only, name)) && !name_list_has(except, name);
}

static bool admits(const struct name_list *only, const struct name_list *except,
                   struct text recorded, struct text stated)
{
    return admits_name(only, except, recorded) ||
           (is_stated(stated) && admits_name(only, except, stated));
}

bool route_admits(const struct route *route, const struct visit *visit,
                  const struct visit_facts *stated)
{
    static const struct visit_facts unstated = {0};
    const struct filter *only = &route->only, *except = &route->except;

    stated = stated ? stated : &unstated;
    return admits(&only->wards, &except->wards, visit->ward, stated->ward) &&
           admits(&only->facilities, &except->facilities, visit->facility, stated->facility) &&
           admits(&only->classes, &except->classes, visit->class_echo, stated->class_echo);
}

static bool passes_filters(const struct route *route, const struct visit *visit)
{
    return route_admits(route, visit, visit->changes.stated);
}

static struct shown *find_shown(const struct visit *visit, uint32_t route_key, uint32_t score)
{
    for (size_t i = 0; visit && i < visit->shown.count; i++) {
        struct shown *shown = &visit->shown.items[i];

        if (shown->route_key == route_key && shown->score_number == score)
            return shown;
    }
    return NULL;
}

static struct shown *add_shown(const struct routing *routing, struct shown shown)
{
    struct visit *visit = routing->visit;

    if (visit->shown.count == MOST_SHOWN)
        memmove(visit->shown.items, visit->shown.items + 1, --visit->shown.count * sizeof shown);
    ARENA_APPEND(&routing->workspace->arena, &visit->shown, shown);
    return &visit->shown.items[visit->shown.count - 1];
}

/* An admission begins with what its emergency visit left on show. */
static struct shown *shown_in_stay(const struct routing *routing, uint32_t route_key,
                                   uint32_t score)
{
    struct shown *own = find_shown(routing->visit, route_key, score);
    const struct shown *earlier = own ? NULL : find_shown(routing->partner, route_key, score);

    return earlier ? add_shown(routing, *earlier) : own;
}

static bool is_historical(const struct finding *finding)
{
    return finding->flags & FLAG_BIT(FLAG_HISTORICAL);
}

/* If nothing were sent, an old and lower score would stay on show. */
static bool is_useful(const struct offer *offer)
{
    const struct finding *finding = offer->finding;
    bool has_rejected = false;

    for (size_t i = 0; i < finding->input_count; i++)
        has_rejected |= finding->inputs[i].rejection != NOT_REJECTED;
    return finding_escalates(finding) || has_rejected || finding_missing_count(finding) <= 2 ||
           (offer->shown && !is_historical(finding) && finding->value > offer->shown->value);
}

static bool wants_incomplete(const struct offer *offer)
{
    if (offer->finding->flags & FLAG_BIT(FLAG_REVIEW_DISCHARGE))
        return true;
    switch (offer->route->send_incomplete) {
    case SEND_USEFUL:
        return is_useful(offer);
    case SEND_ESCALATING:
        return finding_escalates(offer->finding);
    case SEND_ALWAYS:
        return true;
    case SEND_NEVER:
        break;
    }
    return false;
}

/* A late set also changes the results of the monitor since, which stay the monitor's. */
static bool is_from_device(const struct offer *offer)
{
    const struct visit *visit = offer->routing->visit;
    int64_t time = offer->issued->result.time;

    return (visit->changes.readings.count && !visit->changes.charted && !visit->changes.has_span) ||
           !timeline_latest(visit_timeline(offer->routing->workspace, visit), CHARTED_KINDS, time,
                            time)
                .count;
}

static bool has_risen(const struct finding *finding, const struct shown *shown)
{
    int notable = finding->status == STATUS_INCOMPLETE ? 1 : NOTABLE_RISE;

    return finding->band.rank > shown->rank || finding->value >= shown->value + notable ||
           (finding_escalates(finding) && !shown->escalates) ||
           finding->flags & FLAG_BIT(FLAG_OXYGEN_RISING) & ~shown->flags ||
           shown->stopped != (finding->status == STATUS_NOT_SCORED);
}

/* A result that escalates, but is already history when it comes, is sent at most once an hour. */
static bool is_news_of_the_past(const struct offer *offer)
{
    struct shown *shown = offer->shown;
    int64_t time = offer->issued->result.time;

    if (!finding_escalates(offer->finding) || shown->escalates ||
        (shown->past_told && llabs(time - shown->past_told) < DEVICE_REPEAT))
        return false;
    shown->past_told = time;
    return true;
}

/* Also keeps the time of a fall. */
static bool is_worth_sending(const struct offer *offer)
{
    const struct finding *finding = offer->finding;
    struct shown *shown = offer->shown;
    int64_t time = offer->issued->result.time;

    if (!shown || !is_from_device(offer))
        return true;
    if (is_historical(finding))
        return is_news_of_the_past(offer);
    if (finding->band.rank >= shown->rank && finding->value > shown->value - NOTABLE_RISE)
        shown->falling_since = NO_TIME;
    else if (shown->falling_since == NO_TIME)
        shown->falling_since = time;
    return has_risen(finding, shown) || llabs(time - shown->time) >= DEVICE_REPEAT ||
           (shown->falling_since != NO_TIME && time - shown->falling_since >= FALL_HOLDS);
}

static bool wants_notice(const struct offer *offer)
{
    const struct routing *routing = offer->routing;

    if (finding_escalates(offer->finding) &&
        !route_takes_other_chart(routing->config, offer->route, offer->finding->reason) &&
        passes_filters(offer->route, routing->visit))
        return is_worth_sending(offer);
    return offer->shown && !offer->shown->stopped && !is_historical(offer->finding);
}

static bool wants(const struct offer *offer)
{
    enum status status = offer->finding->status;

    if (status == STATUS_WITHDRAWN ||
        !route_takes(offer->routing->config, offer->route, offer->issued->score))
        return false;
    if (status == STATUS_NOT_SCORED)
        return wants_notice(offer);
    if (!passes_filters(offer->route, offer->routing->visit))
        return false;

    bool is_due = is_worth_sending(offer);
    if (status == STATUS_INCOMPLETE && !wants_incomplete(offer)) {
        offer->issued->held_back = true;
        return false;
    }
    return is_due;
}

/* What a destination has on show is its latest current result. */
static void note_sent(const struct offer *offer, uint32_t score)
{
    const struct finding *finding = offer->finding;
    struct shown now = {offer->route->key,
                        score,
                        offer->issued->result.time,
                        finding->value,
                        finding->band.rank,
                        finding_escalates(finding) && !is_historical(finding),
                        finding->status == STATUS_NOT_SCORED,
                        .falling_since = NO_TIME,
                        .flags = finding->flags & FLAG_BIT(FLAG_OXYGEN_RISING)};
    struct shown *shown = offer->shown;

    if (finding->status == STATUS_WITHDRAWN || (is_historical(finding) && !shown)) {
        /* What is now on show is not known, so whatever comes next is sent. */
        if (shown && shown->time == now.time)
            *shown = (struct shown){now.route_key, score, NO_TIME, .falling_since = NO_TIME};
        else if (!shown && finding_has_figures(finding))
            add_shown(offer->routing,
                      (struct shown){now.route_key, score, NO_TIME, .falling_since = NO_TIME});
    } else if (!shown) {
        add_shown(offer->routing, now);
    } else if (!is_historical(finding) &&
               (now.time >= shown->time || shown->time > offer->routing->sent || now.stopped)) {
        *shown = now;
    }
}

static struct recipient *find_recipient(struct chain *chain, const struct route *route)
{
    for (size_t i = 0; i < chain->recipients.count; i++) {
        if (chain->recipients.items[i].route_key == route->key)
            return &chain->recipients.items[i];
    }
    return NULL;
}

static struct recipient *add_recipient(struct arena *arena, struct chain *chain,
                                       const struct route *route)
{
    if (chain->recipients.count == MOST_RECIPIENTS)
        memmove(chain->recipients.items, chain->recipients.items + 1,
                --chain->recipients.count * sizeof *chain->recipients.items);
    ARENA_APPEND(arena, &chain->recipients, (struct recipient){route->key});
    return &chain->recipients.items[chain->recipients.count - 1];
}

static void add_delivery(const struct offer *offer, struct chain *chain,
                         struct recipient *recipient)
{
    const struct routing *routing = offer->routing;
    struct workspace *workspace = routing->workspace;
    struct issued_result *issued = offer->issued;

    if (!issued->deliveries)
        issued->deliveries =
            arena_alloc(&workspace->arena, routing->config->route_count * sizeof(struct delivery));
    workspace->scratch.length = 0;
    oru_add(&workspace->scratch,
            &(struct oru_request){routing->config, &offer->route->format, issued, routing->sent,
                                  .has_replaced = recipient != NULL,
                                  .had_final = recipient && recipient->had_final});
    issued->deliveries[issued->delivery_count++] = (struct delivery){
        offer->route->key, arena_copy(&workspace->arena, buffer_text(&workspace->scratch))};
    if (!recipient)
        recipient = add_recipient(&workspace->arena, chain, offer->route);
    recipient->had_final |= finding_is_final(offer->finding);
}

void routing_deliver(const struct routing *routing, struct issued_result *issued,
                     struct chain *chain)
{
    const struct finding *finding = &issued->result.finding;
    bool repeats = issued->score->cadence != EACH_VISIT;
    uint32_t score = score_number(issued->score->name);

    /* A file's results may be printed as ORUs too. */
    if (issued->replaced && (chain->recipients.count || routing->mode == ENGINE_REPLAY))
        oru_withdraw_lines(&routing->workspace->arena, routing->config, issued, &chain->withdrawn);
    issued->withdrawn = chain->withdrawn;
    issued->reported = chain->reported = GREATER(chain->reported, routing->sent);
    if (!repeats && !finding_has_figures(finding) &&
        !(issued->replaced && finding_has_figures(issued->replaced)))
        return;
    for (size_t i = 0; i < routing->config->route_count; i++) {
        const struct route *route = &routing->config->routes[i];
        struct recipient *recipient = find_recipient(chain, route);
        const struct offer offer = {routing, route, issued, finding,
                                    repeats ? shown_in_stay(routing, route->key, score) : NULL};

        if (route->pager.is_on ||
            (!recipient && !(routing->mode != ENGINE_IMPORT && wants(&offer))))
            continue;
        if (routing->mode != ENGINE_REPLAY)
            add_delivery(&offer, chain, recipient);
        if (repeats)
            note_sent(&offer, score);
    }
}
