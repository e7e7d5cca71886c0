#include "daemon/status/link_health.h"

#include "health/words.h"

#include <inttypes.h>

/* conf/alerts.yml has the same threshold. */
static const int64_t CERTIFICATE_NOTICE_SECONDS = 30 * DAY;

static const struct health_column feed_columns[] = {
    {"feed", "Listener", CELL_NAME},
    {"last_message", "Last message", CELL_TIME, "feed_last_message_timestamp_seconds",
     "When its last message came."},
    {"quiet", "Quiet", CELL_YES_NO, "feed_quiet",
     "Whether it has been silent for monitoring.feed_quiet_minutes."},
    {"applied", "Applied", CELL_COUNT, "feed_messages_total", "Messages received.",
     "outcome=\"applied\""},
    {"ignored", "Ignored", CELL_COUNT, "feed_messages_total", NULL, "outcome=\"ignored\""},
    {"resent", "Resent", CELL_COUNT, "feed_messages_total", NULL, "outcome=\"resent\""},
    {"refused", "Refused", CELL_COUNT, "feed_messages_total", NULL, "outcome=\"refused\""},
    {"quarantined", NULL, CELL_COUNT, "feed_messages_total", NULL, "outcome=\"quarantined\""},
    {"unanswered", NULL, CELL_COUNT, "feed_unanswered_total",
     "Frames that could not be stored, and so got no reply."},
    {"bytes", NULL, CELL_BYTES, "feed_bytes_total", "Bytes of messages received."},
    {"connections", "Links open", CELL_COUNT, "feed_connections", "Open connections."},
    {"failed_connections", "Failed", CELL_COUNT, "feed_failed_connections_total",
     "Connections that were not allowed, failed in TLS, timed out or broke."},
    {"certificate_expires", NULL, CELL_TIME, "feed_certificate_expiry_timestamp_seconds",
     "When the listener's certificate expires."},
    {0},
};

static const struct health_layout feeds_layout = {"feeds", "Feeds", feed_columns,
                                                  "Counted since the last start.", "None."};

static const struct health_column destination_columns[] = {
    {"destination", "Destination", CELL_NAME},
    {"last_delivered", "Last delivery", CELL_TIME, "destination_last_delivery_timestamp_seconds",
     "When it last accepted a result."},
    {"failing", "Failing", CELL_YES_NO, "destination_failing",
     "Whether the last attempt brought no reply."},
    {"refusing", "Refusing all", CELL_YES_NO, "destination_refusing",
     "Whether it refuses every result."},
    {"delivered", "Delivered", CELL_COUNT, "destination_attempts_total", "Attempts to deliver.",
     "outcome=\"delivered\""},
    {"refusals", "Refused", CELL_COUNT, "destination_attempts_total", NULL, "outcome=\"refused\""},
    {"failures", "Unanswered", CELL_COUNT, "destination_attempts_total", NULL,
     "outcome=\"unanswered\""},
    {"stray_replies", "Stray replies", CELL_COUNT, "destination_stray_replies_total",
     "Replies that were unreadable, doubled or for another id."},
    {"connected", NULL, CELL_YES_NO},
    {"certificate_expires", NULL, CELL_TIME, "destination_certificate_expiry_timestamp_seconds",
     "When our client certificate for it expires."},
    {0},
};

static const struct health_layout destinations_layout = {
    "destinations", "Destinations", destination_columns, "Attempts since the last start.", "None."};

static struct health_cell expiry_cell(const struct tls_context *tls)
{
    int64_t expiry;

    return tls_context_expiry(tls, &expiry) ? NUMBER(expiry) : NO_NUMBER;
}

static void check_certificate(struct health *health, const struct tls_context *tls,
                              const char *name)
{
    int64_t expiry;

    if (!tls_context_expiry(tls, &expiry) || expiry - health->now >= CERTIFICATE_NOTICE_SECONDS)
        return;
    if (expiry > health->now)
        health_add_problem(health, HEALTH_WARNING, "CertificateExpiring",
                           "Our certificate for %s expires in %s.", name,
                           duration_words(expiry - health->now).text);
    else
        health_add_problem(health, HEALTH_WARNING, "CertificateExpiring",
                           "Our certificate for %s has expired.", name);
}

static uint64_t refused_on(const struct feed_counters *feed)
{
    uint64_t refused = feed->over_limit;

    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        refused += verdict_is_refusal(verdict) ? feed->messages[verdict] : 0;
    return refused;
}

void health_add_feeds(struct health *health, const struct runtime *runtime)
{
    health_add_table(health, &feeds_layout);
    for (size_t i = 0; i < runtime->counters.feed_count; i++) {
        const struct feed_counters *feed = runtime->counters.feeds[i];
        const struct tls_context *tls = runtime->settings->listeners[i].tls;
        const uint64_t *messages = feed->messages;
        int64_t silence = health->now - GREATER(feed->last_message, feed->since);
        bool quiet = silence > runtime->settings->monitoring.feed_quiet_seconds;

        HEALTH_ADD_ROW(health, WORDS(feed->name), time_cell(feed->last_message), NUMBER(quiet),
                       NUMBER(messages[VERDICT_APPLIED]),
                       NUMBER(messages[VERDICT_UNUSED] + messages[VERDICT_OWN_RESULT]),
                       NUMBER(messages[VERDICT_RESENT]), NUMBER(refused_on(feed)),
                       NUMBER(feed->quarantined), NUMBER(feed->unanswered), NUMBER(feed->bytes),
                       NUMBER(feed->connections), NUMBER(feed->failed_connections),
                       expiry_cell(tls));
        if (quiet)
            health_add_problem(health, HEALTH_WARNING, "FeedQuiet",
                               "No message has come on %s for %s, so scores and waiting counts may "
                               "be out of date.",
                               feed->name, duration_words(silence).text);
        check_certificate(health, tls, feed->name);
    }
}

static int64_t undelivered(struct store *store, uint32_t route_key)
{
    struct queue_status queue;

    for (size_t i = 0; store_queue_status(store, i, &queue); i++) {
        if (queue.route_key == route_key)
            return queue.waiting + queue.parked;
    }
    return 0;
}

static void check_destination(struct health *health, const struct runtime *runtime,
                              struct store *store, size_t index)
{
    const struct destination_counters *destination = runtime->counters.destinations[index];
    const struct destination_settings *settings = &runtime->settings->destinations[index];
    int64_t waiting = undelivered(store, destination->route_key);

    if (destination->failing)
        health_add_problem(health, HEALTH_WARNING, "DestinationFailing",
                           "Results are not reaching %s at %s: %s. Results waiting: %" PRId64 ".",
                           destination->name, address_format(&settings->address).text,
                           destination->cause.text, waiting);
    if (destination->refusing)
        health_add_problem(health, HEALTH_WARNING, "DestinationRefusing",
                           "Every result is being refused by %s at %s. Results waiting: %" PRId64
                           ".",
                           destination->name, address_format(&settings->address).text, waiting);
    check_certificate(health, settings->tls, destination->name);
}

void health_add_destinations(struct health *health, const struct runtime *runtime,
                             struct store *store)
{
    health_add_table(health, &destinations_layout);
    for (size_t i = 0; i < runtime->counters.destination_count; i++) {
        const struct destination_counters *destination = runtime->counters.destinations[i];
        const struct tls_context *tls = runtime->settings->destinations[i].tls;

        HEALTH_ADD_ROW(health, WORDS(destination->name), time_cell(destination->last_delivered),
                       NUMBER(destination->failing), NUMBER(destination->refusing),
                       NUMBER(destination->delivered), NUMBER(destination->refusals),
                       NUMBER(destination->failures), NUMBER(destination->stray_replies),
                       NUMBER(destination->connected), expiry_cell(tls));
        check_destination(health, runtime, store, i);
    }
}
