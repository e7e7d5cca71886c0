#include "daemon/delivery/destination.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/delivery/send_order.h"
#include "daemon/failover/fence.h"
#include "net/connection.h"
#include "net/tls_cause.h"
#include "parsers/hl7/ack.h"
#include "scoring/alerts/alerts.h"

#include <assert.h>
#include <stdlib.h>

enum { LARGEST_REPLY = 1024 * 1024 };

/* One in flight, and the next. */
enum { MOST_WAITING_IN_STEP = 2 };

/* Timers fire late by up to this, so pacing may make that much up. */
static const double PACING_SLACK_SECONDS = 0.002;

/* It looks this often for an alert's new wording to have been committed. */
static const double REWORDING_SECONDS = 0.003;

/* With nothing to send, it looks this often for a parked result that has come due. */
static const double IDLE_SECONDS = 1;
/* While another daemon may be sending, it asks this often whether that is still so. */
static const double FENCED_SECONDS = 0.05;

/* A retry that keeps a fresh result waiting gets this long, or a few times the last reply's. */
static const double SHORTEST_GRACE_SECONDS = 1, REPLY_TIMES_OF_GRACE = 4;

enum phase {
    PHASE_IDLE,
    PHASE_DIALLING,
    PHASE_AWAITING_REPLY, /* until the timer */
    PHASE_RESTING,        /* until the timer: after a failure to connect, or keeping the pace */
    PHASE_PAUSING,        /* after a result has failed: until the timer, or a fresh one */
};

/* A retry that was cut short, and when it would have timed out. */
struct abandoned {
    char id[RESULT_ID_LENGTH + 1];
    double until;
};

struct destination {
    struct runtime *runtime;
    struct store *store;
    struct network *network;
    struct alerts *alerts;
    const struct destination_settings *settings;
    struct destination_counters counters;
    ev_timer timer;
    enum phase phase;
    bool halted;
    bool has_failed; /* since it started */

    struct connection *connection; /* or NULL */
    bool connection_has_answered;

    struct send_order order;
    struct attempt attempt;  /* the one in flight, or else the last */
    const char *stray_reply; /* what was wrong with the last reply to it, or NULL */
    bool is_cut_short;       /* it has been given less than the usual time for its reply */
    int64_t first_refused;   /* the number of the first result since the last acceptance, or 0 */

    double retry_seconds; /* the last wait; 0 once a result has been accepted or parked */
    double reply_seconds; /* how long the last reply took */
    /* By the monotonic clock. */
    double sent, next_send;
    struct {
        struct abandoned *items;
        size_t count, capacity;
    } abandoned;
    struct arena scratch;

    int64_t started; /* by the wall clock */
    struct rewording rewording;
};

static void enter(struct destination *destination, enum phase phase, double seconds)
{
    destination->phase = phase;
    destination->timer.repeat = seconds; /* 0 stops it */
    ev_timer_again(destination->runtime->loop, &destination->timer);
}

static void back_off(struct destination *destination, enum phase phase)
{
    const struct destination_settings *settings = destination->settings;
    double seconds = GREATER(2 * destination->retry_seconds, settings->first_retry_seconds);

    destination->retry_seconds = LESSER(seconds, settings->longest_retry_seconds);
    enter(destination, phase, destination->retry_seconds);
}

static void hang_up(struct destination *destination)
{
    if (destination->connection)
        connection_abandon(destination->connection);
    destination->connection = NULL;
    destination->counters.connected = false;
}

/* An outage is logged when it starts, and again whenever its cause changes. */
static void note_outage(struct destination *destination, const char *cause)
{
    struct destination_counters *counters = &destination->counters;

    if (!counters->failing || strcmp(counters->cause.text, cause) != 0)
        log_warning("destination %s: %s; its results are kept, and will be sent again",
                    counters->name, cause);
    error_set(&counters->cause, "%s", cause);
    counters->failing = destination->has_failed = true;
    counters->failures++;
}

static void go_on(struct destination *destination)
{
    enter(destination, PHASE_IDLE, 0);
    destination_wake(destination);
}

static void take_acceptance(struct destination *destination)
{
    struct destination_counters *counters = &destination->counters;

    send_order_accepted(&destination->order, &destination->attempt,
                        runtime_now(destination->runtime));
    if (counters->refusing)
        log_info("destination %s is accepting results again", counters->name);
    counters->refusing = false;
    counters->delivered++;
    counters->last_delivered = runtime_now(destination->runtime);
    destination->first_refused = 0;
    destination->retry_seconds = 0;
    go_on(destination);
}

/* The peer's own words may name a patient, so they go to the store, and `summary` to the log. */
static void take_failure(struct destination *destination, struct failure failure,
                         struct text summary)
{
    struct destination_counters *counters = &destination->counters;

    destination->has_failed = true;
    failure.attempts_before_parking = destination->settings->attempts;
    switch (send_order_failed(&destination->order, &destination->attempt, failure,
                              runtime_now(destination->runtime))) {
    case SEQUEL_BACK_OFF:
        back_off(destination, PHASE_PAUSING);
        return;
    case SEQUEL_PARKED:
        counters->parked++;
        destination->retry_seconds = 0;
        log_error("destination %s: parked result %s (%.*s); it will be tried again, and "
                  "'acuity resend --list' says more",
                  counters->name, destination->attempt.id, TEXT_ARGS(summary));
        break;
    case SEQUEL_GO_ON:
        break;
    }
    go_on(destination);
}

/* A result that was already refused while others were accepted says nothing of the destination. */
static void note_refusal(struct destination *destination)
{
    struct destination_counters *counters = &destination->counters;
    const struct attempt *attempt = &destination->attempt;

    counters->refusals++;
    if (attempt->kind == ATTEMPT_RETRY &&
        (attempt->parkings > 1 || destination->order.is_accepting))
        return;
    if (!destination->first_refused)
        destination->first_refused = attempt->number;
    if (attempt->number == destination->first_refused || counters->refusing)
        return;
    counters->refusing = true;
    log_error("destination %s is refusing every result", counters->name);
}

static void take_refusal(struct destination *destination, const struct ack *ack)
{
    struct buffer reason = {0};

    note_refusal(destination);
    buffer_printf(&reason, "%.*s%s%.*s", TEXT_ARGS(ack->code), ack->reason.length ? ": " : "",
                  TEXT_ARGS(ack->reason));
    take_failure(destination, (struct failure){true, buffer_text(&reason)}, ack->code);
    buffer_free(&reason);
}

/* A parked result that goes unanswered again is no outage. */
static void take_silence(struct destination *destination, const char *cause)
{
    if (destination->attempt.kind == ATTEMPT_RETRY)
        destination->counters.failures++;
    else
        note_outage(destination, cause);
    take_failure(destination, (struct failure){false, text_of(cause)}, text_of(cause));
}

/* NULL if it answers the result in flight. */
static const char *why_stray(const struct destination *destination, const struct ack *ack)
{
    if (destination->phase != PHASE_AWAITING_REPLY)
        return "none was awaited";
    if (ack_answers(ack, text_of(destination->attempt.id)))
        return NULL;
    return "its MSA-2 was not the result's MSH-10";
}

static void take_reply(struct destination *destination, const struct ack *ack)
{
    destination->connection_has_answered = true;
    destination->reply_seconds = monotonic_seconds() - destination->sent;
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

static void on_opened(void *context, struct connection *connection)
{
    struct destination *destination = context;

    fence_prepare(destination->runtime, connection);
    destination->counters.connected = true;
    go_on(destination);
}

/* Peers close idle links, and some close after each reply. So losing a connection that has been
 * answering is no failure, and the result goes again at once. */
static void on_closed(void *context, UNUSED struct connection *connection, const char *cause)
{
    struct destination *destination = context;

    destination->connection = NULL;
    destination->counters.connected = false;
    if (destination->phase != PHASE_DIALLING && destination->phase != PHASE_AWAITING_REPLY)
        return;
    cause = cause ? cause : "it closed the connection without a reply";
    if (destination->connection_has_answered) {
        go_on(destination);
    } else if (destination->phase == PHASE_DIALLING || tls_is_cause(cause)) {
        /* No result is to blame. In TLS 1.3, our certificate is refused only after the send. */
        note_outage(destination, cause);
        back_off(destination, PHASE_RESTING);
    } else {
        take_silence(destination, cause);
    }
}

static void on_timer(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct destination *destination = watcher->data;
    const char *stray = destination->stray_reply;
    struct error cause;

    if (destination->phase != PHASE_AWAITING_REPLY) {
        go_on(destination);
        return;
    }
    if (destination->is_cut_short) {
        struct abandoned retry = {"", destination->sent + destination->settings->reply_seconds};

        memcpy(retry.id, destination->attempt.id, sizeof retry.id);
        LIST_APPEND(&destination->abandoned, retry);
        error_set(&cause, "no reply before a fresh result had to be sent");
    } else {
        error_set(&cause, "no reply in %g seconds%s%s", destination->settings->reply_seconds,
                  stray ? ", but for one that was ignored because " : "", stray ? stray : "");
    }
    hang_up(destination);
    take_silence(destination, cause.text);
}

static void dial(struct destination *destination)
{
    static const struct connection_events events = {on_opened, on_frame, on_closed};
    const struct destination_settings *settings = destination->settings;
    struct connection_limits limits = settings->limits;

    assert(!destination->connection);
    limits.largest_message = LARGEST_REPLY;
    destination->connection = connection_dial(destination->network, &settings->address,
                                              settings->tls, limits, &events, destination);
    destination->connection_has_answered = false;
    enter(destination, PHASE_DIALLING, 0);
}

/* The seconds to wait before a send. If there are none, the send has been counted. */
static double pace(struct destination *destination)
{
    double rate = destination->settings->max_per_second;
    double now = monotonic_seconds();

    if (rate <= 0)
        return 0;
    if (now < destination->next_send)
        return destination->next_send - now;
    destination->next_send = GREATER(destination->next_send, now - PACING_SLACK_SECONDS) + 1 / rate;
    return 0;
}

/* A peer that is still at work on an abandoned retry could file it on top of its correction. */
static double seconds_until_safe(struct destination *destination, const struct attempt *attempt)
{
    double now = monotonic_seconds(), seconds = 0;
    size_t kept = 0;

    for (size_t i = 0; i < destination->abandoned.count; i++) {
        struct abandoned retry = destination->abandoned.items[i];

        if (retry.until <= now)
            continue;
        destination->abandoned.items[kept++] = retry;
        if (store_result_replaces(destination->store, attempt->number, text_of(retry.id)))
            seconds = retry.until - now;
    }
    destination->abandoned.count = kept;
    return seconds;
}

static void cut_short(struct destination *destination)
{
    double grace =
        GREATER(SHORTEST_GRACE_SECONDS, REPLY_TIMES_OF_GRACE * destination->reply_seconds);
    double left = destination->sent + grace - monotonic_seconds();

    if (grace >= destination->settings->reply_seconds)
        return;
    destination->is_cut_short = true;
    enter(destination, PHASE_AWAITING_REPLY, GREATER(left, PACING_SLACK_SECONDS));
}

static void give_way_to_fresh_result(struct destination *destination)
{
    bool is_awaiting = destination->phase == PHASE_AWAITING_REPLY && !destination->is_cut_short;

    if ((!is_awaiting && destination->phase != PHASE_PAUSING) ||
        !send_order_is_held_up(&destination->order, &destination->attempt))
        return;
    if (is_awaiting)
        cut_short(destination);
    else
        enter(destination, PHASE_IDLE, 0);
}

static void send_result(struct destination *destination, const struct attempt *attempt,
                        struct text bytes)
{
    assert(destination->phase == PHASE_IDLE && destination->connection); /* one result in flight */
    if (!fence_send(destination->runtime, destination->store, destination->connection, bytes)) {
        enter(destination, PHASE_RESTING, FENCED_SECONDS);
        return;
    }
    destination->attempt = *attempt;
    destination->stray_reply = NULL;
    destination->is_cut_short = false;
    destination->sent = monotonic_seconds();
    enter(destination, PHASE_AWAITING_REPLY, destination->settings->reply_seconds);
    give_way_to_fresh_result(destination);
}

void destination_wake(struct destination *destination)
{
    struct attempt attempt;
    struct text bytes;

    if (destination->halted)
        return;
    give_way_to_fresh_result(destination);
    if (destination->phase != PHASE_IDLE)
        return;
    if (alerts_await_rewording(destination->alerts, &destination->rewording)) {
        enter(destination, PHASE_RESTING, REWORDING_SECONDS);
        return;
    }
    if (!send_order_next(&destination->order, runtime_now(destination->runtime), &attempt,
                         &bytes)) {
        if (!ev_is_active(&destination->timer))
            enter(destination, PHASE_IDLE, IDLE_SECONDS);
        return;
    }
    if (!destination->connection) {
        dial(destination);
        return;
    }

    bool is_reworded =
        destination->order.is_pager &&
        alerts_reword_if_old(destination->alerts, &destination->rewording, attempt.number);
    double wait = is_reworded ? REWORDING_SECONDS : seconds_until_safe(destination, &attempt);
    if (wait > 0 || (wait = pace(destination)) > 0)
        enter(destination, PHASE_RESTING, wait);
    else
        send_result(destination, &attempt, bytes);
}

struct destination *destination_new(struct runtime *runtime, struct store *store,
                                    struct network *network, struct alerts *alerts,
                                    const struct destination_settings *settings)
{
    struct destination *destination = xmalloc(sizeof *destination);

    *destination = (struct destination){
        .runtime = runtime,
        .store = store,
        .network = network,
        .alerts = alerts,
        .settings = settings,
        .order = {store, settings->route.key, settings->route.pager.is_on},
        .started = runtime_now(runtime),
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
        destination->order.head_failures = 0;
        destination->order.is_silent = false;
    }
    if (settings->max_per_second != old->max_per_second)
        destination->next_send = 0;
    /* A reload is how an operator mends an outage, so it ends any back-off. */
    if (moved || destination->phase == PHASE_RESTING || destination->phase == PHASE_PAUSING)
        enter(destination, PHASE_IDLE, 0);
    destination->retry_seconds = 0;
    destination->settings = settings;
    destination->order.is_pager = settings->route.pager.is_on;
    destination->counters.name = settings->name;
}

void destination_free(struct destination *destination)
{
    hang_up(destination);
    ev_timer_stop(destination->runtime->loop, &destination->timer);
    arena_free(&destination->scratch);
    pager_queue_free(&destination->order.alerts);
    free(destination->abandoned.items);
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
           store_queue_length(destination->store, destination->order.route_key) >
               MOST_WAITING_IN_STEP;
}

/* A crash can lose the record of a delivery, so an alert from before the start is sent again as it
 * was, unless the pager is failing or the alert has grown old. */
bool destination_may_have_sent(const struct destination *destination,
                               const struct alert_ticket *ticket)
{
    if (destination->phase == PHASE_AWAITING_REPLY && !destination->counters.failing &&
        strcmp(destination->attempt.id, ticket->id) == 0)
        return true;
    return ticket->made <= destination->started && !destination->has_failed &&
           runtime_now(destination->runtime) - ticket->made <= ALERT_GROWS_OLD;
}

struct destination_counters *destination_counters(struct destination *destination)
{
    return &destination->counters;
}
