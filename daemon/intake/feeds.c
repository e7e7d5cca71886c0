#include "daemon/intake/feeds.h"

#include "base/log.h"
#include "base/memory.h"
#include "daemon/intake/intake.h"

#include <inttypes.h>
#include <stdlib.h>

static void on_opened(void *context, UNUSED struct connection *connection)
{
    struct feed *feed = context;

    feed->counters.connections++;
}

static void on_frame(void *context, struct connection *connection, struct mllp_frame frame)
{
    struct feed *feed = context;

    feed->counters.bytes += frame.bytes.length;
    feed->counters.last_message = daemon_now(feed->daemon);
    intake_add(feed->daemon, feed, connection, frame);
}

/* Orderly connections are not logged: many engines make one for each message. */
static void on_closed(void *context, struct connection *connection, const char *cause)
{
    struct feed *feed = context;

    feed->counters.connections -= connection_was_opened(connection);
    if (!cause)
        return;
    feed->counters.failed_connections++;
    log_warning("connection %" PRIu64 " from %s closed: %s", connection_id(connection),
                connection_peer(connection), cause);
}

static const struct connection_events feed_events = {on_opened, on_frame, on_closed};

static void stop_listening(struct feed *feed)
{
    if (feed->listener)
        listener_close(feed->listener);
    feed->listener = NULL;
}

static bool has_same_port(const struct address *a, const struct address *b)
{
    return a->port && a->port == b->port;
}

static struct feed *feed_for(const struct daemon *daemon, const struct listener_settings *listener)
{
    struct feed *feed = daemon->feeds;

    while (feed && feed->wanted != listener)
        feed = feed->next;
    return feed;
}

/* Gives each listener that has no feed yet a free one whose address matches. */
static void match_feeds(struct daemon *daemon, const struct settings *next,
                        bool (*matches)(const struct address *, const struct address *))
{
    for (size_t i = 0; i < next->listener_count; i++) {
        const struct listener_settings *listener = &next->listeners[i];
        struct feed *feed = daemon->feeds;

        if (feed_for(daemon, listener))
            continue;
        while (feed && (feed->wanted || !matches(&feed->address, &listener->config.address)))
            feed = feed->next;
        if (feed)
            feed->wanted = listener;
    }
}

static struct feed *add_feed(struct daemon *daemon, const struct listener_settings *listener)
{
    struct feed *feed = xmalloc(sizeof *feed);

    *feed = (struct feed){.next = daemon->feeds, .daemon = daemon, .wanted = listener};
    daemon->feeds = feed;
    return feed;
}

static bool start_listening(struct feed *feed, const struct listener_settings *wanted,
                            struct error *err)
{
    feed->address = wanted->config.address;
    feed->listener =
        listener_open(feed->daemon->network, &wanted->config, wanted->tls, &feed_events, feed, err);
    if (!feed->listener)
        return false;
    feed->counters.since = daemon_now(feed->daemon);
    log_info("listening on %s%s", address_format(listener_address(feed->listener)).text,
             wanted->tls ? " with TLS" : "");
    return true;
}

/* A socket can stand in the way of another on its port, as 127.0.0.1 does of 0.0.0.0. */
static bool is_in_the_way(const struct feed *feed, const struct settings *next)
{
    if (feed->wanted)
        return !address_equal(&feed->address, &feed->wanted->config.address);
    for (size_t i = 0; i < next->listener_count; i++) {
        if (has_same_port(&feed->address, &next->listeners[i].config.address))
            return true;
    }
    return false;
}

bool feeds_prepare(struct daemon *daemon, const struct settings *next, struct error *err)
{
    bool listening = true;

    for (struct feed *feed = daemon->feeds; feed; feed = feed->next)
        feed->wanted = NULL;
    match_feeds(daemon, next, address_equal);
    match_feeds(daemon, next, has_same_port);
    for (struct feed *feed = daemon->feeds; feed; feed = feed->next) {
        if (is_in_the_way(feed, next))
            stop_listening(feed);
    }
    for (size_t i = 0; i < next->listener_count; i++) {
        struct feed *feed = feed_for(daemon, &next->listeners[i]);

        if (!feed)
            feed = add_feed(daemon, &next->listeners[i]);
        if (!feed->listener && !start_listening(feed, &next->listeners[i], err))
            listening = false;
    }
    /* No call of feeds_reload() follows a start or an undoing. */
    if (next == daemon->settings)
        feeds_reload(daemon);
    return listening;
}

static void remove_feed(struct feed *feed)
{
    log_info("no longer listening on %s", address_format(listener_address(feed->listener)).text);
    listener_finish_connections(feed->listener);
    stop_listening(feed);
}

void feeds_reload(struct daemon *daemon)
{
    const struct settings *settings = daemon->settings;

    network_set_limits(daemon->network, settings->network);
    daemon->counters.feed_count = settings->listener_count;
    for (struct feed *feed = daemon->feeds; feed; feed = feed->next) {
        const struct listener_settings *wanted = feed->wanted;

        if (!wanted) {
            if (feed->listener)
                remove_feed(feed);
            continue;
        }
        if (feed->listener)
            listener_update(feed->listener, &wanted->config, wanted->tls);
        feed->largest_message = wanted->config.limits.largest_message;
        feed->strict_acks = wanted->config.strict_acks;
        feed->counters.name = wanted->name;
        daemon->counters.feeds[wanted - settings->listeners] = &feed->counters;
    }
}

bool feeds_start(struct daemon *daemon, struct error *err)
{
    return feeds_prepare(daemon, daemon->settings, err);
}

void feeds_drain(struct daemon *daemon)
{
    for (struct feed *feed = daemon->feeds; feed; feed = feed->next)
        stop_listening(feed);
}

void feeds_stop(struct daemon *daemon)
{
    feeds_drain(daemon);
    daemon->counters.feed_count = 0;
    while (daemon->feeds) {
        struct feed *feed = daemon->feeds;

        daemon->feeds = feed->next;
        free(feed);
    }
}
