#include "daemon/delivery/destinations.h"

#include "base/log.h"
#include "base/memory.h"
#include "daemon/delivery/destination.h"

#include <inttypes.h>
#include <stdlib.h>

/* When stopping, a backlog is sent for this long. The rest waits in the store. */
enum { DRAIN_SECONDS = 2 };

struct destinations {
    struct destination *items[MOST_DESTINATIONS];
    size_t count;
    ev_timer halt;
};

void destinations_wake(struct daemon *daemon)
{
    for (size_t i = 0; i < daemon->destinations->count; i++)
        destination_wake(daemon->destinations->items[i]);
}

static bool any(const struct daemon *daemon, bool (*holds)(const struct destination *))
{
    for (size_t i = 0; i < daemon->destinations->count; i++) {
        if (holds(daemon->destinations->items[i]))
            return true;
    }
    return false;
}

bool destinations_are_behind(const struct daemon *daemon)
{
    return any(daemon, destination_is_behind);
}

bool destinations_are_drained(const struct daemon *daemon)
{
    return !any(daemon, destination_is_busy);
}

/* Returns the list's length if the key is not in it. */
static size_t index_of(const struct destinations *list, uint32_t route_key)
{
    size_t index = 0;

    while (index < list->count && destination_counters(list->items[index])->route_key != route_key)
        index++;
    return index;
}

bool destinations_may_have_sent(const struct daemon *daemon, const struct alert_ticket *ticket)
{
    size_t index = index_of(daemon->destinations, ticket->route_key);

    return index < daemon->destinations->count &&
           destination_may_have_sent(daemon->destinations->items[index], ticket);
}

static void report_queue(const struct daemon *daemon, const struct queue_status *queue,
                         const struct destinations *before)
{
    const struct destinations *now = daemon->destinations;

    if (index_of(now, queue->route_key) == now->count) {
        if (queue->waiting || queue->parked)
            log_warning("no destination claims the queue of %s, which holds %" PRId64
                        " waiting and %" PRId64 " parked results: they are kept, and are sent once "
                        "a destination has that name or that former_name",
                        queue->name, queue->waiting, queue->parked);
    } else if (queue->waiting && index_of(before, queue->route_key) == before->count) {
        log_warning("destination %s has a backlog of %" PRId64 " results, the oldest %" PRId64
                    " minutes old, which will now be sent",
                    queue->name, queue->waiting, (daemon_now(daemon) - queue->oldest) / MINUTE);
    }
}

static struct destination *carry_over(struct daemon *daemon, const struct destinations *before,
                                      const struct destination_settings *settings)
{
    size_t index = index_of(before, settings->route.key);

    store_name_queue(daemon->store, settings->route.key, settings->name);
    if (index < before->count) {
        destination_update(before->items[index], settings);
        return before->items[index];
    }
    log_info("destination %s is %s%s", settings->name, address_format(&settings->address).text,
             settings->tls ? " with TLS" : "");
    return destination_new(daemon, settings);
}

void destinations_reload(struct daemon *daemon)
{
    struct destinations *now = daemon->destinations;
    const struct destinations before = *now;
    struct queue_status queue;

    now->count = daemon->counters.destination_count = daemon->settings->destination_count;
    for (size_t i = 0; i < now->count; i++) {
        now->items[i] = carry_over(daemon, &before, &daemon->settings->destinations[i]);
        daemon->counters.destinations[i] = destination_counters(now->items[i]);
    }
    for (size_t i = 0; store_queue_status(daemon->store, i, &queue); i++)
        report_queue(daemon, &queue, &before);
    for (size_t i = 0; i < before.count; i++) {
        const struct destination_counters *old = destination_counters(before.items[i]);

        if (index_of(now, old->route_key) == now->count) {
            log_warning("destination %s is removed, and gets no further results or corrections",
                        old->name);
            destination_free(before.items[i]);
        }
    }
    destinations_wake(daemon);
}

static void on_halt(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    const struct destinations *destinations = watcher->data;

    for (size_t i = 0; i < destinations->count; i++)
        destination_halt(destinations->items[i]);
}

bool destinations_start(struct daemon *daemon, UNUSED struct error *err)
{
    struct destinations *destinations = daemon->destinations = xcalloc(1, sizeof *destinations);

    ev_timer_init(&destinations->halt, on_halt, DRAIN_SECONDS, 0);
    destinations->halt.data = destinations;
    destinations_reload(daemon);
    return true;
}

void destinations_drain(struct daemon *daemon)
{
    ev_timer_start(daemon->loop, &daemon->destinations->halt);
}

void destinations_stop(struct daemon *daemon)
{
    struct destinations *destinations = daemon->destinations;

    ev_timer_stop(daemon->loop, &destinations->halt);
    daemon->counters.destination_count = 0;
    for (size_t i = 0; i < destinations->count; i++)
        destination_free(destinations->items[i]);
    free(destinations);
}
