/* config.h - the settings of listeners and connections, as plain data. */
#pragma once

#include "net/address.h"
#include "parsers/hl7/mllp.h"

/* Paths of PEM files. Any may be NULL. */
struct tls_config {
    bool enabled;
    const char *cert, *key; /* a listener needs both; for a destination, its client certificate */
    /* Who may sign the peer's certificate. On a listener it is `client_ca`, and makes a client
     * certificate necessary. On a destination the default is the system's store. */
    const char *ca;
    /* The peer's certificate must hold one of these: a listener's `client_names`, or a
     * destination's `server_name`. With none, a destination's must hold the host dialled. */
    const char *const *names;
    size_t name_count;
};

/* A time of 0 is no limit. */
struct connection_limits {
    size_t largest_message;
    double handshake_seconds; /* for TLS; when dialling, also to look up and connect */
    double frame_seconds;     /* for a frame to arrive, from its first byte */
    double write_seconds;     /* for the peer to take any of what waits for it */
    double idle_seconds;      /* with nothing received and no reply owed */
};

#define DEFAULT_CONNECTION_LIMITS                                                                  \
    ((struct connection_limits){.largest_message = MLLP_DEFAULT_LARGEST,                           \
                                .handshake_seconds = 10,                                           \
                                .frame_seconds = 120,                                              \
                                .write_seconds = 60,                                               \
                                .idle_seconds = 0})

struct listener_config {
    struct address address;
    struct allow_list allow;
    struct tls_config tls;
    struct connection_limits limits;
    bool strict_acks; /* for ack_answer.strict */
};

/* Across all listeners. */
struct network_limits {
    size_t most_connections; /* also kept under the process's limit on descriptors */
    size_t most_buffered;    /* bytes of half frames and unsent replies; one frame always fits */
};

#define DEFAULT_NETWORK_LIMITS                                                                     \
    ((struct network_limits){.most_connections = 2048, .most_buffered = 64 * 1024 * 1024})
