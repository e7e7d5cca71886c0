#include "daemon/delivery/destinations.h"

#include "base/log.h"
#include "base/memory.h"
#include "daemon/delivery/destination.h"

#include <inttypes.h>
#include <stdlib.h>

/* When stopping, a backlog is sent for this long. The rest waits in the store. */
enum { DRAIN_SECONDS = 2 };

struct destinations {
    struct runtime *runtime;
    struct store *store;
    struct network *network;
    struct alerts *alerts;
    struct destination *items[MOST_DESTINATIONS];
    size_t count;
    ev_timer halt;
};

void destinations_wake(struct destinations *destinations)
{
    for (size_t i = 0; i < destinations->count; i++)
        destination_wake(destinations->items[i]);
}

static bool any(const struct destinations *destinations, bool (*holds)(const struct destination *))
{
    for (size_t i = 0; i < destinations->count; i++) {
        if (holds(destinations->items[i]))
            return true;
    }
    return false;
}

bool destinations_are_behind(const struct destinations *destinations)
{
    return any(destinations, destination_is_behind);
}

bool destinations_are_drained(const struct destinations *destinations)
{
    return !any(destinations, destination_is_busy);
}

/* Returns the list's length if the key is not in it. */
static size_t index_of(const struct destinations *list, uint32_t route_key)
{
    size_t index = 0;

    while (index < list->count && destination_counters(list->items[index])->route_key != route_key)
        index++;
    return index;
}

static bool may_have_sent(const void *context, const struct alert_ticket *ticket)
{
    const struct destinations *destinations = context;
    size_t index = index_of(destinations, ticket->route_key);

    return index < destinations->count &&
           destination_may_have_sent(destinations->items[index], ticket);
}

static void report_queue(const struct destinations *destinations, const struct queue_status *queue,
                         const struct destinations *before)
{
    if (index_of(destinations, queue->route_key) == destinations->count) {
        if (queue->waiting || queue->parked)
            log_warning("no destination claims the queue of %s, which holds %" PRId64
                        " waiting and %" PRId64 " parked results: they are kept, and are sent once "
                        "a destination has that name or that former_name",
                        queue->name, queue->waiting, queue->parked);
    } else if (queue->waiting && index_of(before, queue->route_key) == before->count) {
        log_warning("destination %s has a backlog of %" PRId64 " results, the oldest %" PRId64
                    " minutes old, which will now be sent",
                    queue->name, queue->waiting,
                    (runtime_now(destinations->runtime) - queue->oldest) / MINUTE);
    }
}

static struct destination *carry_over(struct destinations *destinations,
                                      const struct destinations *before,
                                      const struct destination_settings *settings)
{
    size_t index = index_of(before, settings->route.key);

    store_name_queue(destinations->store, settings->route.key, settings->name);
    if (index < before->count) {
        destination_update(before->items[index], settings);
        return before->items[index];
    }
    log_info("destination %s is %s%s", settings->name, address_format(&settings->address).text,
             settings->tls ? " with TLS" : "");
    return destination_new(destinations->runtime, destinations->store, destinations->network,
                           destinations->alerts, settings);
}

void destinations_reload(struct destinations *destinations)
{
    const struct destinations before = *destinations;
    struct queue_status queue;

    destinations->count = destinations->runtime->counters.destination_count =
        destinations->runtime->settings->destination_count;
    for (size_t i = 0; i < destinations->count; i++) {
        destinations->items[i] =
            carry_over(destinations, &before, &destinations->runtime->settings->destinations[i]);
        destinations->runtime->counters.destinations[i] =
            destination_counters(destinations->items[i]);
    }
    for (size_t i = 0; store_queue_status(destinations->store, i, &queue); i++)
        report_queue(destinations, &queue, &before);
    for (size_t i = 0; i < before.count; i++) {
        const struct destination_counters *old = destination_counters(before.items[i]);

        if (index_of(destinations, old->route_key) == destinations->count) {
            log_warning("destination %s is removed, and gets no further results or corrections",
                        old->name);
            destination_free(before.items[i]);
        }
    }
    destinations_wake(destinations);
}

static void on_halt(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    const struct destinations *destinations = watcher->data;

    for (size_t i = 0; i < destinations->count; i++)
        destination_halt(destinations->items[i]);
}

struct destinations *destinations_start(struct runtime *runtime, struct store *store,
                                        struct network *network, struct alerts *alerts)
{
    struct destinations *destinations = xmalloc(sizeof *destinations);

    *destinations = (struct destinations){runtime, store, network, alerts};
    alerts_set_sender(alerts, (struct alert_sender){destinations, may_have_sent});
    ev_timer_init(&destinations->halt, on_halt, DRAIN_SECONDS, 0);
    destinations->halt.data = destinations;
    destinations_reload(destinations);
    return destinations;
}

void destinations_drain(struct destinations *destinations)
{
    ev_timer_start(destinations->runtime->loop, &destinations->halt);
}

void destinations_stop(struct destinations *destinations)
{
    ev_timer_stop(destinations->runtime->loop, &destinations->halt);
    destinations->runtime->counters.destination_count = 0;
    for (size_t i = 0; i < destinations->count; i++)
        destination_free(destinations->items[i]);
    free(destinations);
}
