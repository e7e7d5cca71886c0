/* internal.h - what the parts of net/ know of each other. */
#pragma once

#include "net/listener.h"
#include "net/stream.h"

#include <sys/queue.h>

enum connection_state {
    CONNECTION_DIALLING,
    CONNECTION_HANDSHAKING,
    CONNECTION_OPEN,
    CONNECTION_CLOSED,
};

struct connection {
    struct network *network;
    struct listener *listener; /* NULL if dialled, or once the listener has closed */
    TAILQ_ENTRY(connection) all, waiting;
    const struct connection_events *events;
    void *context;
    struct connection_limits limits;
    uint64_t id;
    char *peer, *cause;
    struct dial *dial;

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

TAILQ_HEAD(connection_list, connection);

enum { READ_SIZE = 64 * 1024 };

struct network {
    struct ev_loop *loop;
    struct network_limits limits;
    size_t most_descriptors;
    struct connection_list all, waiting; /* oldest first */
    ev_idle attendant;                   /* never started, only fed */
    ev_timer ticker;
    /* Seconds counted in ticks, so that neither a stalled loop nor a change of the system's time
     * makes a peer late. */
    double clock;
    uint64_t sequence, last_id;
    struct network_counts counts;
    bool intake_paused;
    char input[READ_SIZE]; /* shared, so that an idle connection holds no buffer */
};

/* network.c */

void network_add(struct network *network, struct connection *connection);
void network_remove(struct network *network, struct connection *connection);
/* Has connection_attend() called once the events now pending have run. */
void network_attend_to(struct connection *connection);
bool network_is_late(const struct network *network, double since, double limit);

/* shedding.c */

/* Recounts the bytes that an accepted connection holds, and sheds others if all hold too many. */
void shedding_count_bytes(struct connection *connection);
bool shedding_is_full(const struct network *network);
/* Closes the accepted connection that is least likely to be missed. False if all are at work. */
bool shedding_make_room(struct network *network);

/* connection.c */

struct connection *connection_new(struct network *network, const struct address *peer,
                                  struct connection_limits limits,
                                  const struct connection_events *events, void *context);
/* Takes over stream.fd, which is connected. */
void connection_start(struct connection *connection);
/* Does what could not be done from inside a call: writes, held-back frames, `closed`, freeing. */
void connection_attend(struct connection *connection);
void connection_check_time(struct connection *connection);
PRINTF_LIKE(2) void connection_fail(struct connection *connection, const char *format, ...);
void connection_free(struct connection *connection);

/* transfer.c */

bool transfer_wants_frames(const struct connection *connection);
void transfer_read(struct connection *connection);
/* Makes the watchers match what the connection now waits for. */
void transfer_resume(struct connection *connection);
void transfer_write(struct connection *connection);

/* dial.c */

void dial_check_time(struct connection *connection);
void dial_free(struct connection *connection);
