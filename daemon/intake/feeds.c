#include "daemon/intake/feeds.h"

#include "base/log.h"
#include "base/memory.h"
#include "net/listener.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

/* It lasts as long as the feeds, since connections and exchanges may outlive its listener. */
struct endpoint {
    struct endpoint *prev, *next;
    struct feeds *feeds;
    struct listener *listener;              /* NULL once it has been removed */
    struct address address;                 /* as configured, so its port may be 0 */
    const struct listener_settings *wanted; /* during a reload: what it is to become, or NULL */
    struct feed feed;
};

struct feeds {
    struct runtime *runtime;
    struct network *network;
    struct intake *intake;
    struct endpoint *endpoints;
};

static void on_opened(void *context, UNUSED struct connection *connection)
{
    struct endpoint *endpoint = context;

    endpoint->feed.counters.connections++;
}

static void on_frame(void *context, struct connection *connection, struct mllp_frame frame)
{
    struct endpoint *endpoint = context;

    endpoint->feed.counters.bytes += frame.bytes.length;
    endpoint->feed.counters.last_message = runtime_now(endpoint->feeds->runtime);
    intake_add(endpoint->feeds->intake, &endpoint->feed, connection, frame);
}

/* Orderly connections are not logged: many engines make one for each message. */
static void on_closed(void *context, struct connection *connection, const char *cause)
{
    struct endpoint *endpoint = context;

    assert(endpoint->feed.counters.connections >= connection_was_opened(connection));
    endpoint->feed.counters.connections -= connection_was_opened(connection);
    if (!cause)
        return;
    endpoint->feed.counters.failed_connections++;
    log_warning("connection %" PRIu64 " from %s closed: %s", connection_id(connection),
                connection_peer(connection), cause);
}

static const struct connection_events feed_events = {on_opened, on_frame, on_closed};

static void stop_listening(struct endpoint *endpoint)
{
    if (endpoint->listener)
        listener_close(endpoint->listener);
    endpoint->listener = NULL;
}

static bool has_same_port(const struct address *a, const struct address *b)
{
    return a->port && a->port == b->port;
}

static struct endpoint *endpoint_for(const struct feeds *feeds,
                                     const struct listener_settings *listener)
{
    struct endpoint *endpoint = feeds->endpoints;

    while (endpoint && endpoint->wanted != listener)
        endpoint = endpoint->next;
    return endpoint;
}

/* Gives each listener that has no endpoint yet a free one whose address matches. */
static void match_endpoints(struct feeds *feeds, const struct settings *next,
                            bool (*matches)(const struct address *, const struct address *))
{
    for (size_t i = 0; i < next->listener_count; i++) {
        const struct listener_settings *listener = &next->listeners[i];
        struct endpoint *endpoint = feeds->endpoints;

        if (endpoint_for(feeds, listener))
            continue;
        while (endpoint &&
               (endpoint->wanted || !matches(&endpoint->address, &listener->config.address)))
            endpoint = endpoint->next;
        if (endpoint)
            endpoint->wanted = listener;
    }
}

static struct endpoint *add_endpoint(struct feeds *feeds, const struct listener_settings *listener)
{
    struct endpoint *endpoint = xmalloc(sizeof *endpoint);

    *endpoint = (struct endpoint){.feeds = feeds, .wanted = listener};
    DL_PREPEND(feeds->endpoints, endpoint);
    return endpoint;
}

static bool start_listening(struct endpoint *endpoint, const struct listener_settings *wanted,
                            struct error *err)
{
    endpoint->address = wanted->config.address;
    endpoint->listener = listener_open(endpoint->feeds->network, &wanted->config, wanted->tls,
                                       &feed_events, endpoint, err);
    if (!endpoint->listener)
        return false;
    endpoint->feed.counters.since = runtime_now(endpoint->feeds->runtime);
    log_info("listening on %s%s", address_format(listener_address(endpoint->listener)).text,
             wanted->tls ? " with TLS" : "");
    return true;
}

/* A socket can stand in the way of another on its port, as 127.0.0.1 does of 0.0.0.0. */
static bool is_in_the_way(const struct endpoint *endpoint, const struct settings *next)
{
    if (endpoint->wanted)
        return !address_equal(&endpoint->address, &endpoint->wanted->config.address);
    for (size_t i = 0; i < next->listener_count; i++) {
        if (has_same_port(&endpoint->address, &next->listeners[i].config.address))
            return true;
    }
    return false;
}

bool feeds_prepare(struct feeds *feeds, const struct settings *next, struct error *err)
{
    bool listening = true;

    for (struct endpoint *endpoint = feeds->endpoints; endpoint; endpoint = endpoint->next)
        endpoint->wanted = NULL;
    match_endpoints(feeds, next, address_equal);
    match_endpoints(feeds, next, has_same_port);
    for (struct endpoint *endpoint = feeds->endpoints; endpoint; endpoint = endpoint->next) {
        if (is_in_the_way(endpoint, next))
            stop_listening(endpoint);
    }
    for (size_t i = 0; i < next->listener_count; i++) {
        struct endpoint *endpoint = endpoint_for(feeds, &next->listeners[i]);

        if (!endpoint)
            endpoint = add_endpoint(feeds, &next->listeners[i]);
        if (!endpoint->listener && !start_listening(endpoint, &next->listeners[i], err))
            listening = false;
    }
    /* No call of feeds_reload() follows a start or an undoing. */
    if (next == feeds->runtime->settings)
        feeds_reload(feeds);
    return listening;
}

static void remove_endpoint(struct endpoint *endpoint)
{
    log_info("no longer listening on %s",
             address_format(listener_address(endpoint->listener)).text);
    listener_finish_connections(endpoint->listener);
    stop_listening(endpoint);
}

void feeds_reload(struct feeds *feeds)
{
    const struct settings *settings = feeds->runtime->settings;

    network_set_limits(feeds->network, settings->network);
    feeds->runtime->counters.feed_count = settings->listener_count;
    for (struct endpoint *endpoint = feeds->endpoints; endpoint; endpoint = endpoint->next) {
        const struct listener_settings *wanted = endpoint->wanted;

        if (!wanted) {
            if (endpoint->listener)
                remove_endpoint(endpoint);
            continue;
        }
        if (endpoint->listener)
            listener_update(endpoint->listener, &wanted->config, wanted->tls);
        endpoint->feed.largest_message = wanted->config.limits.largest_message;
        endpoint->feed.strict_acks = wanted->config.strict_acks;
        endpoint->feed.counters.name = wanted->name;
        feeds->runtime->counters.feeds[wanted - settings->listeners] = &endpoint->feed.counters;
    }
}

struct feeds *feeds_new(struct runtime *runtime, struct network *network, struct intake *intake)
{
    struct feeds *feeds = xmalloc(sizeof *feeds);

    *feeds = (struct feeds){runtime, network, intake};
    return feeds;
}

void feeds_drain(struct feeds *feeds)
{
    for (struct endpoint *endpoint = feeds->endpoints; endpoint; endpoint = endpoint->next)
        stop_listening(endpoint);
}

void feeds_stop(struct feeds *feeds)
{
    feeds_drain(feeds);
    feeds->runtime->counters.feed_count = 0;
    while (feeds->endpoints) {
        struct endpoint *endpoint = feeds->endpoints;

        DL_DELETE(feeds->endpoints, endpoint);
        free(endpoint);
    }
    free(feeds);
}
