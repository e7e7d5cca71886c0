/* exchange.h - one frame from a sender, and its one reply. The frame may hold several messages,
 * which are scored and added to the store a step at a time. One that holds only ACKs gets no reply,
 * or two programs could answer each other for ever. */
#pragma once

#include "daemon/status/monitor.h"
#include "net/connection.h"
#include "parsers/hl7/ack.h"

enum { MOST_MESSAGES_IN_FRAME = 100000 };

/* What its exchanges need of a listener. It must outlast them. */
struct feed {
    size_t largest_message;
    bool strict_acks;
    struct feed_counters counters;
};

struct exchange {
    struct exchange *prev, *next;
    struct connection *connection;
    struct feed *feed;
    bool paused_its_sender;
    /* Once the last step has been taken: the reply, and the ticket that it must wait for. */
    struct buffer reply;
    uint64_t ticket;

    struct text frame, unread;
    struct text message, answered, first_refused; /* the one being taken, and two to report on */
    bool oversized, started;
    size_t message_count, taken, refused, acks;
    enum ack_error error; /* of the first message that was refused */
    struct error cause;
    char bytes[];
};

/* Copies the frame, and holds the connection until the exchange is freed. */
struct exchange *exchange_new(struct connection *connection, struct feed *feed,
                              struct mllp_frame frame);
void exchange_free(struct exchange *exchange);

/* What all exchanges share. Set the first three, and leave the rest zero. */
struct exchange_context {
    struct runtime *runtime;
    struct storage *storage;
    struct monitor *monitor;
    struct arena arena;
    struct buffer tidied;
    uint64_t replies;
};

void exchange_context_free(struct exchange_context *context);

enum exchange_progress {
    EXCHANGE_UNFINISHED,
    EXCHANGE_FINISHED,
    EXCHANGE_FAILED, /* the store could not be read; err says why */
};

MUST_CHECK enum exchange_progress exchange_step(struct exchange_context *context,
                                                struct exchange *exchange, struct error *err);
