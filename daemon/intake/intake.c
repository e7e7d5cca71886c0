#include "daemon/intake/intake.h"

#include "base/log.h"
#include "base/memory.h"
#include "daemon/crash_guard.h"

#include <assert.h>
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
    struct runtime *runtime;
    struct storage *storage;
    struct network *network;
    const struct destinations *destinations;
    struct exchange_context context;
    struct exchange_queue unscored, unanswered;
    size_t frames_held, bytes_held;
    size_t uncommitted;
    bool draining;
    uint64_t last_sender; /* the id of the last frame's connection */
    ev_timer turn, lone_turn;
    struct buffer replies;
};

static void push(struct exchange_queue *queue, struct exchange *exchange)
{
    DL_APPEND(queue->head, exchange);
}

static struct exchange *pop(struct exchange_queue *queue)
{
    struct exchange *exchange = queue->head;

    assert(exchange);
    DL_DELETE(queue->head, exchange);
    return exchange;
}

static void discard(struct intake *intake, struct exchange *exchange)
{
    assert(intake->frames_held > 0 && intake->bytes_held >= exchange->frame.length);
    intake->frames_held--;
    intake->bytes_held -= exchange->frame.length;
    if (exchange->paused_its_sender)
        connection_pause(exchange->connection, false);
    exchange_free(exchange);
}

static void regulate(struct intake *intake)
{
    network_pause_intake(intake->network,
                         intake->draining || intake->bytes_held >= MOST_BYTES_HELD);
}

/* The turn comes once every ready socket has been read, and a lone one once the senders' have. */
static void take_turn_in_this_pass(struct intake *intake, const struct connection *sender)
{
    if (intake->last_sender == connection_id(sender))
        ev_feed_event(intake->runtime->loop, &intake->lone_turn, EV_CUSTOM);
    intake->last_sender = connection_id(sender);
    ev_feed_event(intake->runtime->loop, &intake->turn, EV_CUSTOM);
}

/* Silence makes an engine send again, where an error reply would make many drop the message. */
static void leave_unanswered(struct feed *feed, struct connection *connection)
{
    feed->counters.unanswered++;
    connection_close(connection, "its message could not be stored");
}

void intake_add(struct intake *intake, struct feed *feed, struct connection *connection,
                struct mllp_frame frame)
{
    if (!storage_is_usable(intake->storage)) {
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
    regulate(intake);
    take_turn_in_this_pass(intake, connection);
}

static bool can_score(const struct intake *intake)
{
    return intake->unscored.head && store_backlog(storage_store(intake->storage)) < LARGEST_BACKLOG;
}

/* Takes out the frames of the first one's connection. Both queues keep their order. */
static struct exchange_queue take_first_connection(struct exchange_queue *queue)
{
    const struct connection *connection = queue->head->connection;
    struct exchange_queue others = {0};
    struct exchange_queue own = {0};

    while (queue->head) {
        struct exchange *exchange = pop(queue);

        push(exchange->connection == connection ? &own : &others, exchange);
    }
    *queue = others;
    return own;
}

/* So that a large batch holds up only its own sender. */
static void let_others_go_first(struct exchange_queue *queue)
{
    struct exchange_queue own = take_first_connection(queue);

    DL_CONCAT(queue->head, own.head);
}

/* Closes the connections of all these frames, with no reply. */
static void cut_off(struct intake *intake, struct exchange_queue *queue)
{
    while (queue->head) {
        struct exchange *exchange = pop(queue);

        leave_unanswered(exchange->feed, exchange->connection);
        discard(intake, exchange);
    }
}

/* The first message needs a damaged row. Its sender is cut off, and nobody else. That counts as a
 * crash, so when it has come back twice it is quarantined, and the rest of its feed flows again. */
static void turn_away(struct intake *intake, const struct error *cause)
{
    const struct connection *connection = intake->unscored.head->connection;

    crash_guard_blame_last();
    log_error("connection %" PRIu64 " from %s: a message cannot be scored: %s",
              connection_id(connection), connection_peer(connection), cause->text);
    storage_commit(intake->storage); /* so that its earlier messages are answered */
    if (!storage_is_usable(intake->storage))
        return; /* the commit failed, and every sender has been cut off */

    struct exchange_queue own = take_first_connection(&intake->unscored);

    cut_off(intake, &own);
}

static void score_one(struct intake *intake)
{
    struct error err;

    intake->uncommitted++;
    switch (exchange_step(&intake->context, intake->unscored.head, &err)) {
    case EXCHANGE_UNFINISHED:
        if (intake->unscored.head->taken % LONGEST_TURN == 0)
            let_others_go_first(&intake->unscored);
        break;
    case EXCHANGE_FINISHED:
        push(&intake->unanswered, pop(&intake->unscored));
        store_commit_ahead(storage_store(intake->storage), intake->frames_held);
        break;
    case EXCHANGE_FAILED:
        storage_fail(intake->storage, &err);
        if (storage_is_usable(intake->storage))
            turn_away(intake, &err);
        break;
    }
}

static bool is_answerable(const struct intake *intake, const struct exchange *exchange)
{
    return exchange && exchange->ticket <= store_durable(storage_store(intake->storage));
}

/* Replies that follow one another on a connection leave in one write. */
static void answer(struct intake *intake)
{
    while (is_answerable(intake, intake->unanswered.head)) {
        struct exchange *exchange = pop(&intake->unanswered);
        const struct exchange *next = intake->unanswered.head;

        buffer_add(&intake->replies, buffer_text(&exchange->reply));
        if (intake->replies.length &&
            (!is_answerable(intake, next) || next->connection != exchange->connection)) {
            connection_write(exchange->connection, buffer_text(&intake->replies));
            intake->replies.length = 0;
        }
        discard(intake, exchange);
    }
    regulate(intake);
}

static void commit(struct intake *intake)
{
    intake->uncommitted = 0;
    storage_commit(intake->storage);
}

/* A sender that has the daemon to itself has nobody to share a flush with. So its message goes
 * ahead of the loop's other work, which is then done while the sender prepares its next. */
static void on_lone_turn(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct intake *intake = watcher->data;

    if (intake->frames_held > 1 || !can_score(intake) ||
        destinations_are_behind(intake->destinations))
        return;
    score_one(intake);
    if (!intake->unscored.head)
        commit(intake);
}

/* A destination moves on by one result in each pass of the loop at most. So while one is behind, a
 * pass scores only one message. That costs intake little, and it never waits for the peer. */
static void on_turn(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct intake *intake = watcher->data;
    bool behind = destinations_are_behind(intake->destinations);
    bool had_work = can_score(intake);

    for (int left = behind ? 1 : LONGEST_TURN; left && can_score(intake); left--)
        score_one(intake);

    /* What has come in meanwhile can share the flush, so a commit waits for an empty pass. */
    bool more = can_score(intake) ||
                (had_work && store_backlog(storage_store(intake->storage)) < LARGEST_BACKLOG);
    if (more)
        take_turn_in_next_pass(intake->runtime->loop, &intake->turn);
    if (!more || intake->uncommitted >= LONGEST_TURN)
        commit(intake);
    answer(intake); /* a resent message may need no commit */
}

void intake_answer_durable(struct intake *intake)
{
    answer(intake);
    if (intake->frames_held)
        take_turn_in_next_pass(intake->runtime->loop, &intake->turn);
}

void intake_cut_off(struct intake *intake)
{
    cut_off(intake, &intake->unanswered);
    cut_off(intake, &intake->unscored);
    regulate(intake);
}

struct intake *intake_start(struct runtime *runtime, struct storage *storage,
                            struct monitor *monitor, struct network *network,
                            const struct destinations *destinations)
{
    struct intake *intake = xmalloc(sizeof *intake);

    *intake = (struct intake){runtime, storage, network, destinations, {runtime, storage, monitor}};
    ev_init(&intake->turn, on_turn);
    ev_init(&intake->lone_turn, on_lone_turn);
    ev_set_priority(&intake->turn, PRIORITY_LAST);
    ev_set_priority(&intake->lone_turn, PRIORITY_AFTER_ACCEPTED);
    intake->turn.data = intake->lone_turn.data = intake;
    return intake;
}

void intake_drain(struct intake *intake)
{
    intake->draining = true;
    regulate(intake);
}

bool intake_is_drained(const struct intake *intake)
{
    return !intake->frames_held && !network_counts(intake->network).unsent;
}

void intake_stop(struct intake *intake)
{
    while (intake->frames_held)
        discard(intake, pop(intake->unanswered.head ? &intake->unanswered : &intake->unscored));
    ev_timer_stop(intake->runtime->loop, &intake->turn);
    ev_timer_stop(intake->runtime->loop, &intake->lone_turn);
    exchange_context_free(&intake->context);
    buffer_free(&intake->replies);
    free(intake);
}
