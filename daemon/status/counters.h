/* counters.h - what has happened since the daemon started. None of it is patient data.
 * Times are seconds since 1970, and 0 means never. The store counts its own queues and size. */
#pragma once

#include "scoring/engine.h"
#include "settings/settings.h"

/* One for each configured listener. */
struct feed_counters {
    const char *name;
    int64_t since;               /* when it began to listen */
    size_t connections;          /* open now */
    uint64_t failed_connections; /* not allowed, failed in TLS, timed out or reset */
    uint64_t messages[VERDICT_COUNT];
    uint64_t over_limit;  /* frames refused for their size, which are not in `messages` */
    uint64_t quarantined; /* nor are these */
    uint64_t unanswered;  /* frames that could not be stored, so their connection was closed */
    uint64_t bytes;
    int64_t last_message;
};

/* One for each configured destination. */
struct destination_counters {
    const char *name;
    uint32_t route_key;
    bool connected;     /* a connection is made only when there is something to send */
    bool failing;       /* the last attempt brought no reply */
    bool refusing;      /* it has refused two different results, and accepted none since */
    struct error cause; /* of the last failure */
    uint64_t delivered, refusals, parked;
    uint64_t failures;      /* attempts that could not connect, were cut off or timed out */
    uint64_t stray_replies; /* unreadable, doubled, or for another id */
    int64_t last_delivered;
};

struct counters {
    int64_t started;
    /* In the order of the settings. A reload changes both lists. */
    struct feed_counters *feeds[MOST_LISTENERS];
    size_t feed_count;
    struct destination_counters *destinations[MOST_DESTINATIONS];
    size_t destination_count;

    bool store_failing; /* from a failure until a message has been stored again */
    struct error store_cause;
    uint64_t store_failures;
    int64_t store_failed; /* when it last did */

    int64_t last_alert_skipped; /* when a patient's alerts could not be worked out */

    bool reload_refused; /* the last one was, so the file is not what is in force */
    uint64_t reloads, refused_reloads;
    int64_t configured; /* when the configuration in force was read */
};
