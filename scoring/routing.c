#include "scoring/routing.h"

#include "scoring/output/oru.h"

/* A monitor's unchanged band is sent again this often. */
#define MONITOR_REPEAT HOUR

static bool admits(const struct name_list *only, struct text name)
{
    return only->count == 0 || name_list_has(only, name);
}

/* If nothing were sent, an old and lower score would stay on show. */
static bool is_useful(const struct finding *finding)
{
    bool has_rejected = false;

    for (size_t i = 0; i < finding->input_count; i++)
        has_rejected |= finding->inputs[i].rejection != NOT_REJECTED;
    return finding_escalates(finding) || has_rejected || finding_missing_count(finding) <= 2;
}

static bool wants_finding(const struct route *route, const struct finding *finding)
{
    if (finding->status != STATUS_INCOMPLETE)
        return finding->status == STATUS_COMPLETE;
    if (finding->flags & FLAG_BIT(FLAG_REVIEW_DISCHARGE))
        return true;
    switch (route->send_incomplete) {
    case SEND_USEFUL:
        return is_useful(finding);
    case SEND_ESCALATING:
        return finding_escalates(finding);
    case SEND_ALWAYS:
        return true;
    case SEND_NEVER:
        break;
    }
    return false;
}

static struct last_sent *find_last_sent(const struct visit *visit, const struct route *route)
{
    for (size_t i = 0; i < visit->last_sent.count; i++) {
        if (visit->last_sent.items[i].route_key == route->key)
            return &visit->last_sent.items[i];
    }
    return NULL;
}

static bool is_monitor_repeat(const struct route *route, const struct result *result,
                              const struct visit *visit)
{
    const struct last_sent *last = find_last_sent(visit, route);

    return result->score == SCORE_NEWS2 && !visit->changes.charted && !visit->changes.everything &&
           visit->changes.concepts && last && last->band == result->finding.band &&
           result->time < last->time + MONITOR_REPEAT;
}

static bool wants(const struct route *route, const struct result *result, const struct visit *visit)
{
    return route->scores >> result->score & 1 && wants_finding(route, &result->finding) &&
           admits(&route->wards, visit->ward) && admits(&route->facilities, visit->facility) &&
           admits(&route->classes, visit->class_echo) && !is_monitor_repeat(route, result, visit);
}

/* Pacing goes by the NEWS2 that the destination has on show: the one for the latest time. */
static void note_sent(const struct routing *routing, const struct route *route,
                      const struct result *result, struct visit *visit)
{
    struct last_sent *last = find_last_sent(visit, route);
    struct last_sent now = {route->key, result->finding.band, result->time};

    if (result->score != SCORE_NEWS2)
        return;
    /* A wrong clock must not hold back what follows. */
    if (result->finding.flags & FLAG_BIT(FLAG_FUTURE_TIME))
        now = (struct last_sent){route->key, BAND_NONE, last ? last->time : NO_TIME};
    if (!last)
        ARENA_APPEND(&routing->workspace->arena, &visit->last_sent, now);
    else if (now.time >= last->time)
        *last = now;
}

static struct recipient *find_recipient(struct standing *chain, const struct route *route)
{
    for (size_t i = 0; i < chain->recipient_count; i++) {
        if (chain->recipients[i].route_key == route->key)
            return &chain->recipients[i];
    }
    return NULL;
}

static struct recipient *add_recipient(struct standing *chain, const struct route *route)
{
    /* Only destinations that have long been removed can fill the list, and they come first. */
    if (chain->recipient_count == COUNT_OF(chain->recipients))
        memmove(chain->recipients, chain->recipients + 1,
                --chain->recipient_count * sizeof *chain->recipients);
    chain->recipients[chain->recipient_count] = (struct recipient){route->key};
    return &chain->recipients[chain->recipient_count++];
}

static void add_delivery(const struct routing *routing, struct issued_result *issued,
                         const struct route *route, const struct recipient *recipient)
{
    struct workspace *workspace = routing->workspace;

    if (!issued->deliveries)
        issued->deliveries =
            arena_alloc(&workspace->arena, routing->config->route_count * sizeof(struct delivery));
    workspace->scratch.length = 0;
    oru_add(&workspace->scratch,
            &(struct oru_request){routing->config, &route->format, issued, routing->sent,
                                  .has_replaced = recipient != NULL,
                                  .had_final = recipient && recipient->had_final});
    issued->deliveries[issued->delivery_count++] = (struct delivery){
        route->key, arena_copy(&workspace->arena, buffer_text(&workspace->scratch))};
}

void routing_deliver(const struct routing *routing, struct issued_result *issued,
                     struct visit *visit, struct standing *chain)
{
    const struct result *result = &issued->result;
    bool changes_display = finding_has_figures(&result->finding) ||
                           (issued->replaced && finding_has_figures(issued->replaced));

    if (routing->mode == ENGINE_REPLAY || !changes_display)
        return;
    for (size_t i = 0; i < routing->config->route_count; i++) {
        const struct route *route = &routing->config->routes[i];
        struct recipient *recipient = find_recipient(chain, route);

        if (!recipient && !(routing->mode == ENGINE_LIVE && wants(route, result, visit)))
            continue;
        add_delivery(routing, issued, route, recipient);
        if (!recipient)
            recipient = add_recipient(chain, route);
        recipient->had_final |= finding_is_final(&result->finding);
        note_sent(routing, route, result, visit);
    }
}
