#include "daemon/destination.h"

#include "base/log.h"
#include "base/memory.h"
#include "net/connection.h"
#include "parsers/ack.h"

#include <stdlib.h>
#include <time.h>

enum { RESULTS_IN_A_ROW_WHEN_BEHIND = 4, LARGEST_REPLY = 1024 * 1024 };

/* Timers fire late by up to this, so pacing may make that much up. */
static const double PACING_SLACK_SECONDS = 0.002;

enum phase {
    PHASE_IDLE,
    PHASE_DIALLING,
    PHASE_AWAITING_REPLY, /* until the timer */
    PHASE_RESTING,        /* until the timer: backing off, or keeping the pace */
};

struct destination {
    struct daemon *daemon;
    const struct destination_settings *settings;
    struct destination_counters counters;
    enum phase phase;
    ev_timer timer;
    bool halted;

    struct connection *connection; /* or NULL */
    bool connection_has_answered;

    /* The result in flight, or else the last one that was. */
    int64_t position;
    char id[RESULT_ID_LENGTH + 1];
    int refusals;
    const char *stray_reply; /* what was wrong with the last reply to it, or NULL */

    double retry_seconds; /* the last wait; 0 once a result has been settled */
    double next_send;     /* by the monotonic clock, when paced */
    size_t results_in_a_row;
    struct arena scratch;
};

static void enter(struct destination *destination, enum phase phase, double seconds)
{
    destination->phase = phase;
    destination->timer.repeat = seconds; /* 0 stops it */
    ev_timer_again(destination->daemon->loop, &destination->timer);
}

static void back_off(struct destination *destination)
{
    const struct destination_settings *settings = destination->settings;
    double seconds = GREATER(2 * destination->retry_seconds, settings->first_retry_seconds);

    destination->retry_seconds = LESSER(seconds, settings->longest_retry_seconds);
    destination->results_in_a_row = 0;
    enter(destination, PHASE_RESTING, destination->retry_seconds);
}

static void hang_up(struct destination *destination)
{
    if (destination->connection)
        connection_abandon(destination->connection);
    destination->connection = NULL;
    destination->counters.connected = false;
}

/* An outage is logged when it starts, and again whenever its cause changes. */
static void fail(struct destination *destination, const char *cause)
{
    struct destination_counters *counters = &destination->counters;

    if (!counters->failing || strcmp(counters->cause.text, cause) != 0)
        log_warning("destination %s: %s; its results are kept, and will be sent again",
                    counters->name, cause);
    error_set(&counters->cause, "%s", cause);
    counters->failing = true;
    counters->failures++;
    back_off(destination);
}

static void move_on(struct destination *destination)
{
    destination->retry_seconds = 0;
    destination->results_in_a_row++;
    enter(destination, PHASE_IDLE, 0);
    destination_wake(destination);
}

static void take_acceptance(struct destination *destination)
{
    struct destination_counters *counters = &destination->counters;

    store_queue_delivered(destination->daemon->store, counters->route_key, destination->position,
                          daemon_now(destination->daemon));
    counters->delivered++;
    counters->last_delivered = daemon_now(destination->daemon);
    move_on(destination);
}

/* The peer's own words may name a patient, so they go to the store and not to the log. */
static void take_refusal(struct destination *destination, const struct ack *ack)
{
    struct destination_counters *counters = &destination->counters;
    struct buffer reason = {0};

    counters->refusals++;
    if (++destination->refusals < destination->settings->attempts) {
        back_off(destination);
        return;
    }
    buffer_printf(&reason, "%.*s%s%.*s", TEXT_ARGS(ack->code), ack->reason.length ? ": " : "",
                  TEXT_ARGS(ack->reason));
    store_queue_park(destination->daemon->store, counters->route_key, destination->position,
                     buffer_text(&reason), daemon_now(destination->daemon));
    buffer_free(&reason);
    counters->parked++;
    log_error("destination %s: parked result %s, which it refused %d times with %.*s; "
              "'acuity resend --list' shows why",
              counters->name, destination->id, destination->refusals, TEXT_ARGS(ack->code));
    destination->refusals = 0;
    move_on(destination);
}

/* NULL if it answers the result in flight. */
static const char *why_stray(const struct destination *destination, const struct ack *ack)
{
    if (destination->phase != PHASE_AWAITING_REPLY)
        return "none was awaited";
    if (ack_answers(ack, text_of(destination->id)))
        return NULL;
    return "its MSA-2 was not the result's MSH-10";
}

static void take_reply(struct destination *destination, const struct ack *ack)
{
    destination->connection_has_answered = true;
    if (destination->counters.failing)
        log_info("destination %s is answering again", destination->counters.name);
    destination->counters.failing = false;
    if (ack->verdict == ACK_ACCEPTED)
        take_acceptance(destination);
    else
        take_refusal(destination, ack);
}

static void on_frame(void *context, UNUSED struct connection *connection, struct mllp_frame frame)
{
    struct destination *destination = context;
    struct error err;
    struct ack ack;
    bool readable = ack_read(&ack, frame.bytes, &destination->scratch, &err);
    const char *stray = readable ? why_stray(destination, &ack) : "it was not an HL7 ACK";

    if (!stray) {
        take_reply(destination, &ack);
    } else {
        destination->counters.stray_replies++;
        destination->stray_reply = stray;
        if (readable && ack.verdict != ACK_ACCEPTED)
            log_warning("destination %s: ignored a reply of %.*s, because %s",
                        destination->counters.name, TEXT_ARGS(ack.code), stray);
    }
    arena_reset(&destination->scratch);
}

static void on_opened(void *context, UNUSED struct connection *connection)
{
    struct destination *destination = context;

    destination->counters.connected = true;
    enter(destination, PHASE_IDLE, 0);
    destination_wake(destination);
}

/* Peers close idle links, and some close after each reply. So losing a connection that has been
 * answering is no failure, and the result goes again at once. */
static void on_closed(void *context, UNUSED struct connection *connection, const char *cause)
{
    struct destination *destination = context;

    destination->connection = NULL;
    destination->counters.connected = false;
    if (destination->phase == PHASE_IDLE || destination->phase == PHASE_RESTING)
        return;
    if (!destination->connection_has_answered) {
        fail(destination, cause ? cause : "it closed the connection without a reply");
        return;
    }
    enter(destination, PHASE_IDLE, 0);
    destination_wake(destination);
}

static void on_timer(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct destination *destination = watcher->data;
    const char *stray = destination->stray_reply;
    struct error cause;

    if (destination->phase == PHASE_RESTING) {
        enter(destination, PHASE_IDLE, 0);
        destination_wake(destination);
        return;
    }
    error_set(&cause, "no reply in %g seconds%s%s", destination->settings->reply_seconds,
              stray ? ", but for one that was ignored because " : "", stray ? stray : "");
    hang_up(destination);
    fail(destination, cause.text);
}

static void dial(struct destination *destination)
{
    static const struct connection_events events = {on_opened, on_frame, on_closed};
    const struct destination_settings *settings = destination->settings;
    struct connection_limits limits = settings->limits;

    limits.largest_message = LARGEST_REPLY;
    destination->connection = connection_dial(destination->daemon->network, &settings->address,
                                              settings->tls, limits, &events, destination);
    destination->connection_has_answered = false;
    enter(destination, PHASE_DIALLING, 0);
}

/* The seconds to wait before a send. If there are none, the send has been counted. */
static double pace(struct destination *destination)
{
    double rate = destination->settings->max_per_second;
    struct timespec clock;

    if (rate <= 0)
        return 0;
    clock_gettime(CLOCK_MONOTONIC, &clock);

    double now = (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
    if (now < destination->next_send)
        return destination->next_send - now;
    destination->next_send = GREATER(destination->next_send, now - PACING_SLACK_SECONDS) + 1 / rate;
    return 0;
}

static void send_result(struct destination *destination, const struct queued *head)
{
    struct text id = text_head(head->id, RESULT_ID_LENGTH);

    if (head->position != destination->position)
        destination->refusals = 0;
    destination->position = head->position;
    *(char *)mempcpy(destination->id, id.at, id.length) = '\0';
    destination->stray_reply = NULL;
    connection_send(destination->connection, head->bytes);
    enter(destination, PHASE_AWAITING_REPLY, destination->settings->reply_seconds);
}

void destination_wake(struct destination *destination)
{
    struct queued head;

    if (destination->phase != PHASE_IDLE || destination->halted)
        return;
    if (!store_queue_head(destination->daemon->store, destination->counters.route_key, &head)) {
        destination->results_in_a_row = 0;
        return;
    }
    if (!destination->connection) {
        dial(destination);
        return;
    }

    double wait = pace(destination);
    if (wait > 0)
        enter(destination, PHASE_RESTING, wait);
    else
        send_result(destination, &head);
}

struct destination *destination_new(struct daemon *daemon,
                                    const struct destination_settings *settings)
{
    struct destination *destination = xmalloc(sizeof *destination);

    *destination = (struct destination){
        .daemon = daemon,
        .settings = settings,
        .counters = {.name = settings->name, .route_key = settings->route.key},
    };
    ev_init(&destination->timer, on_timer);
    destination->timer.data = destination;
    return destination;
}

void destination_update(struct destination *destination,
                        const struct destination_settings *settings)
{
    const struct destination_settings *old = destination->settings;
    bool moved = !address_equal(&old->address, &settings->address) || !old->tls != !settings->tls;

    if (moved) {
        hang_up(destination);
        destination->refusals = 0;
    }
    if (settings->max_per_second != old->max_per_second)
        destination->next_send = 0;
    /* A reload is how an operator mends an outage, so it ends any back-off. */
    if (moved || destination->phase == PHASE_RESTING)
        enter(destination, PHASE_IDLE, 0);
    destination->retry_seconds = 0;
    destination->settings = settings;
    destination->counters.name = settings->name;
}

void destination_free(struct destination *destination)
{
    hang_up(destination);
    ev_timer_stop(destination->daemon->loop, &destination->timer);
    arena_free(&destination->scratch);
    free(destination);
}

void destination_halt(struct destination *destination)
{
    destination->halted = true;
}

bool destination_is_busy(const struct destination *destination)
{
    return !destination->counters.failing &&
           (destination->phase == PHASE_DIALLING || destination->phase == PHASE_AWAITING_REPLY);
}

bool destination_is_behind(const struct destination *destination)
{
    return destination->phase == PHASE_AWAITING_REPLY &&
           destination->results_in_a_row >= RESULTS_IN_A_ROW_WHEN_BEHIND;
}

struct destination_counters *destination_counters(struct destination *destination)
{
    return &destination->counters;
}
