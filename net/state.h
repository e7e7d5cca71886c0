/* state.h - the network and its connections, and the life of their memory. Private to net/.
 *
 * Each of these files calls only those before it: dial.c, state.c, closing.c, shedding.c,
 * transfer.c, connection.c, and then network.c and listener.c. */
#pragma once

#include "net/events.h"
#include "net/stream.h"

#include <utlist.h>

/* One timer serves every deadline, so that no message has to restart one. */
static const double TICK_SECONDS = 0.25;

enum connection_state {
    CONNECTION_CONNECTING,
    CONNECTION_HANDSHAKING,
    CONNECTION_OPEN,
    CONNECTION_CLOSED,
};

struct connection {
    struct network *network;
    struct listener *listener; /* NULL if dialled, or once the listener has closed */
    struct connection *prev, *next, *prev_waiting, *next_waiting;
    const struct connection_events *events;
    void *context;
    struct connection_limits limits;
    uint64_t id;
    char *peer, *cause;
    struct dial *dial; /* while it is dialling */

    struct stream stream;
    ev_io readable, writable;
    ev_timer turn; /* for input that is already read, and so will raise no event */
    struct mllp_reader reader;
    struct buffer unread; /* read, but held back by a pause */
    struct buffer output;
    size_t written; /* of the output */
    size_t holds;

    enum connection_state state;
    bool accepted, was_opened, paused, finishing, peer_finished;
    bool waits;                              /* for connection_attend() */
    bool reported;                           /* `closed` has been called */
    bool read_wants_write, write_wants_read; /* TLS may ask for either */

    /* On the network's clock. */
    double stage_began, frame_began, last_read, last_written, heavy_since;
    /* Places in the network's sequence of events, or 0 for never. */
    uint64_t last_frame, became_heavy;
    size_t counted_bytes;
};

enum { READ_SIZE = 64 * 1024 };

struct network {
    struct ev_loop *loop;
    struct network_limits limits;
    size_t most_descriptors;
    struct connection *all, *waiting; /* oldest first */
    ev_idle attendant;                /* never started: ev_feed_event() runs it */
    ev_timer ticker;
    /* Seconds counted in ticks, so that neither a stalled loop nor a change of the system's time
     * makes a peer late. */
    double clock;
    uint64_t sequence, last_id;
    struct network_counts counts;
    bool intake_paused;
    char input[READ_SIZE]; /* shared, so that an idle connection holds no buffer */
};

/* Has connection_attend() called once the events now pending have run. */
void network_attend_to(struct connection *connection);
bool network_is_late(const struct network *network, double since, double limit);

struct connection *connection_new(struct network *network, const struct address *peer,
                                  struct connection_limits limits,
                                  const struct connection_events *events, void *context);
/* It must be closed. */
void connection_free(struct connection *connection);
