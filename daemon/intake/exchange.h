/* exchange.h - one frame from a sender, and its one reply. The frame may hold several messages,
 * which are scored and added to the store a step at a time. One that holds only ACKs gets no reply,
 * or two programs could answer each other for ever. */
#pragma once

#include "daemon/intake/feeds.h"
#include "parsers/hl7/ack.h"

enum { MOST_MESSAGES_IN_FRAME = 100000 };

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

/* Memory that all exchanges share. It starts zeroed. */
struct exchange_scratch {
    struct arena arena;
    struct buffer tidied;
    uint64_t replies;
};

void exchange_scratch_free(struct exchange_scratch *scratch);

enum exchange_progress {
    EXCHANGE_UNFINISHED,
    EXCHANGE_FINISHED,
    EXCHANGE_FAILED, /* the store could not be read; err says why */
};

MUST_CHECK enum exchange_progress exchange_step(struct daemon *daemon, struct exchange *exchange,
                                                struct exchange_scratch *scratch,
                                                struct error *err);
