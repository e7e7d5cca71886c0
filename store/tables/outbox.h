/* outbox.h - the tables `destinations` and `outbox`, for the other parts of the queues.
 *
 * The outbox holds each ORU until it is delivered or dropped. Every destination has two ranges of
 * places in it: one for its queue, by position, and one for its parked results, by their numbers.
 * So a queue's head is the first row of its range, and needs neither an index nor a cursor. */
#pragma once

#include "store/internal.h"

enum { RANGE_BITS = 44 };

/* A row of the outbox, but for its ORU. */
struct letter {
    int64_t place; /* 0 if there is none */
    int64_t result;
    char id[RESULT_ID_LENGTH + 1];
    int64_t patient_key, since, parkings;
};

struct queue {
    int64_t number;
    uint32_t route_key;
    char *name;
    int64_t last_position, waiting, parked;
    bool changed, was_damaged;
    int64_t saved_waiting; /* 0 stands for any short length */

    int64_t last_position_in[MOST_COMMITS_UNDER_WAY]; /* by commit_slot() */
    int64_t durable_position;
    int64_t passed;      /* the last position that left from the head */
    struct letter head;  /* as last read; its place is 0 once it may have changed */
    struct buffer oru;   /* the head's */
    struct letter other; /* the last other letter to be read */
    struct buffer other_oru;
};

static inline int64_t queue_place(const struct queue *queue, int64_t position)
{
    return (queue->number * 2 << RANGE_BITS) + position;
}

static inline int64_t parked_place(const struct queue *queue, int64_t result)
{
    return queue_place(queue, result) + ((int64_t)1 << RANGE_BITS);
}

/* The first two give NULL if there is none, and the third makes one. */
struct queue *queue_find(struct store *store, uint32_t route_key);
struct queue *queue_numbered(struct store *store, int64_t number);
struct queue *queue_of(struct store *store, uint32_t route_key);

void letter_add(struct store *store, struct queue *queue, const struct letter *letter,
                struct text oru);
void letter_delete(struct store *store, struct queue *queue, int64_t place);
/* The first sound one from `first` to `last`. `oru` may be NULL. */
bool letter_read(struct store *store, int64_t first, int64_t last, struct letter *letter,
                 struct buffer *oru);

/* deliveries.c */

/* Both take the letter from its place, and record its new state. */
void letter_move_out(struct store *store, struct queue *queue, struct letter letter,
                     struct stored_delivery delivery);
void letter_drop(struct store *store, struct queue *queue, const struct letter *letter,
                 int64_t now);
