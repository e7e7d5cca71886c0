#include "daemon/intake/intake.h"

#include "base/log.h"
#include "base/memory.h"
#include "daemon/delivery/destinations.h"
#include "daemon/intake/crash_guard.h"
#include "daemon/intake/exchange.h"
#include "daemon/storage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

enum {
    /* With this much awaiting replies, each sender must wait for one before it is read again. So
     * one that writes ahead cannot crowd out one that does not. */
    CROWD_OF_FRAMES = 512,
    CROWD_OF_BYTES = 2 * 1024 * 1024,
    /* With this much, no sender is read. */
    MOST_BYTES_HELD = 16 * 1024 * 1024,
    /* A commit is made once this much has been added. */
    LARGEST_BACKLOG = 512 * 1024,
    /* The most messages scored before the loop turns, and before a commit begins. */
    LONGEST_TURN = 64,
};

struct exchange_queue {
    struct exchange *head;
};

struct intake {
    struct exchange_queue unscored, unanswered;
    size_t frames_held, bytes_held;
    size_t uncommitted;
    bool draining;
    ev_timer turn;
    struct exchange_scratch scratch;
    struct buffer replies;
};

static void push(struct exchange_queue *queue, struct exchange *exchange)
{
    DL_APPEND(queue->head, exchange);
}

static struct exchange *pop(struct exchange_queue *queue)
{
    struct exchange *exchange = queue->head;

    DL_DELETE(queue->head, exchange);
    return exchange;
}

static void discard(struct intake *intake, struct exchange *exchange)
{
    intake->frames_held--;
    intake->bytes_held -= exchange->frame.length;
    if (exchange->paused_its_sender)
        connection_pause(exchange->connection, false);
    exchange_free(exchange);
}

static void regulate(struct daemon *daemon)
{
    const struct intake *intake = daemon->intake;

    network_pause_intake(daemon->network,
                         intake->draining || intake->bytes_held >= MOST_BYTES_HELD);
}

/* The turn has the lowest priority, so it comes once every ready socket has been read. */
static void take_turn_in_this_pass(struct daemon *daemon)
{
    ev_feed_event(daemon->loop, &daemon->intake->turn, EV_CUSTOM);
}

/* Silence makes an engine send again, where an error reply would make many drop the message. */
static void leave_unanswered(struct feed *feed, struct connection *connection)
{
    feed->counters.unanswered++;
    connection_close(connection, "its message could not be stored");
}

void intake_add(struct daemon *daemon, struct feed *feed, struct connection *connection,
                struct mllp_frame frame)
{
    struct intake *intake = daemon->intake;

    if (!storage_is_usable(daemon)) {
        leave_unanswered(feed, connection);
        return;
    }
    intake->frames_held++;
    intake->bytes_held += frame.bytes.length;
    push(&intake->unscored, exchange_new(connection, feed, frame));
    if (intake->frames_held >= CROWD_OF_FRAMES || intake->bytes_held >= CROWD_OF_BYTES) {
        intake->unscored.head->prev->paused_its_sender = true;
        connection_pause(connection, true);
    }
    regulate(daemon);
    take_turn_in_this_pass(daemon);
}

static bool can_score(const struct daemon *daemon)
{
    return daemon->intake->unscored.head && store_backlog(daemon->store) < LARGEST_BACKLOG;
}

/* Puts the first connection's frames behind everyone else's, in their own order, so that a large
 * batch holds up only its own sender. */
static void let_others_go_first(struct exchange_queue *queue)
{
    const struct connection *connection = queue->head->connection;
    struct exchange_queue others = {0};
    struct exchange_queue own = {0};

    while (queue->head) {
        struct exchange *exchange = pop(queue);

        push(exchange->connection == connection ? &own : &others, exchange);
    }
    while (own.head)
        push(&others, pop(&own));
    *queue = others;
}

/* The first message needs a damaged row. Its sender is cut off, and nobody else. That counts as a
 * crash, so when it has come back twice it is quarantined, and the rest of its feed flows again. */
static void turn_away(struct daemon *daemon, const struct error *cause)
{
    struct intake *intake = daemon->intake;
    const struct connection *connection = intake->unscored.head->connection;
    struct exchange_queue others = {0};

    crash_guard_blame_last();
    log_error("connection %" PRIu64 " from %s: a message cannot be scored: %s",
              connection_id(connection), connection_peer(connection), cause->text);
    storage_commit(daemon); /* so that its earlier messages are answered */
    while (intake->unscored.head) {
        struct exchange *exchange = pop(&intake->unscored);

        if (exchange->connection != connection) {
            push(&others, exchange);
            continue;
        }
        leave_unanswered(exchange->feed, exchange->connection);
        discard(intake, exchange);
    }
    intake->unscored = others;
}

static void score_one(struct daemon *daemon)
{
    struct intake *intake = daemon->intake;
    struct error err;

    intake->uncommitted++;
    switch (exchange_step(daemon, intake->unscored.head, &intake->scratch, &err)) {
    case EXCHANGE_UNFINISHED:
        if (intake->unscored.head->taken % LONGEST_TURN == 0)
            let_others_go_first(&intake->unscored);
        break;
    case EXCHANGE_FINISHED:
        push(&intake->unanswered, pop(&intake->unscored));
        break;
    case EXCHANGE_FAILED:
        storage_fail(daemon, &err);
        if (storage_is_usable(daemon))
            turn_away(daemon, &err);
        break;
    }
}

static bool is_answerable(const struct daemon *daemon, const struct exchange *exchange)
{
    return exchange && exchange->ticket <= store_durable(daemon->store);
}

/* Replies that follow one another on a connection leave in one write. */
static void answer(struct daemon *daemon)
{
    struct intake *intake = daemon->intake;

    while (is_answerable(daemon, intake->unanswered.head)) {
        struct exchange *exchange = pop(&intake->unanswered);
        const struct exchange *next = intake->unanswered.head;

        buffer_add(&intake->replies, buffer_text(&exchange->reply));
        if (intake->replies.length &&
            (!is_answerable(daemon, next) || next->connection != exchange->connection)) {
            connection_write(exchange->connection, buffer_text(&intake->replies));
            intake->replies.length = 0;
        }
        discard(intake, exchange);
    }
    regulate(daemon);
}

/* A destination moves on by one result in each pass of the loop at most. So while one is behind, a
 * pass scores only one message. That costs intake little, and it never waits for the peer. */
static void on_turn(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;
    struct intake *intake = daemon->intake;
    bool behind = destinations_are_behind(daemon);
    bool had_work = can_score(daemon);

    for (int left = behind ? 1 : LONGEST_TURN; left && can_score(daemon); left--)
        score_one(daemon);

    /* What has come in meanwhile can share the flush, so a commit waits for an empty pass. */
    bool more = can_score(daemon) || (had_work && store_backlog(daemon->store) < LARGEST_BACKLOG);
    if (more)
        take_turn_in_next_pass(daemon->loop, &intake->turn);
    if (!more || intake->uncommitted >= LONGEST_TURN) {
        intake->uncommitted = 0;
        storage_commit(daemon);
    }
    answer(daemon); /* a resent message may need no commit */
}

void intake_answer_durable(struct daemon *daemon)
{
    answer(daemon);
    if (daemon->intake->frames_held)
        take_turn_in_next_pass(daemon->loop, &daemon->intake->turn);
}

void intake_cut_off(struct daemon *daemon)
{
    struct intake *intake = daemon->intake;

    while (intake->frames_held) {
        struct exchange *exchange =
            pop(intake->unanswered.head ? &intake->unanswered : &intake->unscored);

        leave_unanswered(exchange->feed, exchange->connection);
        discard(intake, exchange);
    }
    regulate(daemon);
}

bool intake_start(struct daemon *daemon, UNUSED struct error *err)
{
    struct intake *intake = daemon->intake = xcalloc(1, sizeof *intake);

    ev_init(&intake->turn, on_turn);
    ev_set_priority(&intake->turn, EV_MINPRI);
    intake->turn.data = daemon;
    return true;
}

void intake_drain(struct daemon *daemon)
{
    daemon->intake->draining = true;
    regulate(daemon);
}

bool intake_is_drained(const struct daemon *daemon)
{
    return !daemon->intake->frames_held && !network_counts(daemon->network).unsent;
}

void intake_stop(struct daemon *daemon)
{
    struct intake *intake = daemon->intake;

    while (intake->frames_held)
        discard(intake, pop(intake->unanswered.head ? &intake->unanswered : &intake->unscored));
    ev_timer_stop(daemon->loop, &intake->turn);
    exchange_scratch_free(&intake->scratch);
    buffer_free(&intake->replies);
    free(intake);
}
