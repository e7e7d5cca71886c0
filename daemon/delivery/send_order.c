#include "daemon/delivery/send_order.h"

#include "base/memory.h"

enum {
    FIRST_RETRY_SECONDS = 5,
    LONGEST_RETRY_SECONDS = HOUR,
    /* In a silence, this many waiting results are tried with no pause, in case all are bad. */
    MOST_FIRST_TRIES = 16,
    /* After this many in a row, it is the destination that is at fault again. */
    MOST_FAILED_RETRIES = 10,
    /* The most rows read to find one result, which is a few milliseconds of work. */
    MOST_ROWS_READ = 1000,
};

struct choice {
    enum attempt_kind kind;
    struct queued result;
};

/* Parked results */

/* It has not yet failed at a time when the destination took others. */
static bool may_be_blameless(const struct send_order *order, const struct parked *parked)
{
    return parked->parkings == 1 ||
           (order->failing_since && parked->parked >= order->failing_since);
}

static bool is_due(const struct send_order *order, const struct parked *parked, int64_t now)
{
    /* One that is replaced comes due only to be dropped. */
    bool is_soon = parked->is_replaced || may_be_blameless(order, parked);
    int64_t doublings = is_soon ? 0 : LESSER(parked->parkings - 1, 16);
    int64_t wait = LESSER((int64_t)FIRST_RETRY_SECONDS << doublings, LONGEST_RETRY_SECONDS);
    bool clock_went_back = now < parked->parked;

    return now >= parked->parked + wait || clock_went_back;
}

static bool find_due(struct send_order *order, int64_t now, struct queued *result)
{
    struct parked parked;

    if (now < order->scan_resumes && order->scan_resumes <= now + FIRST_RETRY_SECONDS)
        return false;
    for (int rows = 0; rows < MOST_ROWS_READ; rows++) {
        if (!store_parked_next(order->store, order->route_key, order->scanned, &parked)) {
            order->scanned = 0;
            if (order->is_accepting)
                order->failing_since = 0;
            break;
        }
        if (is_due(order, &parked, now) &&
            store_parked_read(order->store, order->route_key, parked.number, now, result))
            return true;
        order->scanned = parked.number;
    }
    order->scan_resumes = now + 1;
    return false;
}

static bool read_unanswered(struct send_order *order, int64_t now, struct queued *result)
{
    return order->unanswered &&
           store_parked_read(order->store, order->route_key, order->unanswered, now, result);
}

/* A silent destination */

/* Moves *position past any correction that would overtake the result which it corrects. */
static bool find_beyond(struct send_order *order, int64_t *position, struct queued *result)
{
    for (int rows = 0; rows < MOST_ROWS_READ; rows++) {
        if (!store_queue_after(order->store, order->route_key, *position, result))
            return false;
        if (store_queue_may_overtake(order->store, order->route_key, result))
            return true;
        *position = result->position;
    }
    return false;
}

static bool find_first_try(struct send_order *order, struct queued *result)
{
    return order->is_silent && order->first_tries < MOST_FIRST_TRIES &&
           find_beyond(order, &order->offered, result);
}

/* The oldest result has every other turn, so that a destination that was only frozen is likely to
 * get everything in order. The turns between go round the queue. */
static bool choose_in_silence(struct send_order *order, int64_t now, struct choice *choice)
{
    choice->kind = ATTEMPT_FIRST_TRY;
    if (find_first_try(order, &choice->result))
        return true;
    choice->kind = ATTEMPT_PROBE;
    if (order->probes_parked_next && read_unanswered(order, now, &choice->result))
        return true;
    if (find_beyond(order, &order->probed, &choice->result))
        return true;
    order->probed = 0;
    return store_queue_head(order->store, order->route_key, &choice->result);
}

/* Choosing */

static bool has_head(const struct send_order *order)
{
    struct queued head;

    return store_queue_head(order->store, order->route_key, &head);
}

/* While retries succeed they take turns with the queue, so that a backlog does not starve them. */
static bool retry_may_go_first(const struct send_order *order)
{
    return order->is_accepting && !order->retried_last && !order->failed_retries &&
           !order->head_failures;
}

/* A pager */

/* Alerts that were parked in an outage join the queue once it ends, to take their turn by urgency.
 */
static void requeue_alerts(struct send_order *order, int64_t now)
{
    struct parked parked = {0};

    for (int rows = 0; rows < MOST_ROWS_READ &&
                       store_parked_next(order->store, order->route_key, parked.number, &parked);
         rows++) {
        if (!order->failing_since || may_be_blameless(order, &parked))
            store_parked_retry(order->store, order->route_key, parked.number, now);
    }
}

static int urgency_of(const struct send_order *order, int64_t number)
{
    struct queued_alert alert;

    return store_alert_read(order->store, number, &alert) ? alert.urgency : 0;
}

/* The number of the most urgent parked alert, if it is more so than the one given; or else 0. */
static int64_t more_urgent_parked(const struct send_order *order, int64_t number)
{
    struct parked parked = {0};
    int64_t found = 0;
    int most = urgency_of(order, number);

    for (int rows = 0; rows < MOST_ROWS_READ &&
                       store_parked_next(order->store, order->route_key, parked.number, &parked);
         rows++) {
        int urgency = urgency_of(order, parked.number);

        found = urgency > most ? parked.number : found;
        most = GREATER(most, urgency);
    }
    return found;
}

/* An alert stands alone, so there is no order to keep through a silence. A pager that is in doubt
 * is offered the sickest patient's just before any other: that goes first when it recovers, and yet
 * blocks nothing if it is at fault itself. */
static bool choose_alert(struct send_order *order, int64_t now, struct choice *choice)
{
    bool is_waiting =
        pager_queue_head(&order->alerts, order->store, order->route_key, &choice->result);

    choice->kind = is_waiting ? ATTEMPT_HEAD : ATTEMPT_RETRY;
    if (!is_waiting && !find_due(order, now, &choice->result))
        return false;

    int64_t sickest = order->is_accepting || order->probed_last
                          ? 0
                          : more_urgent_parked(order, choice->result.number);
    if (!sickest)
        return true;
    choice->kind = ATTEMPT_PROBE;
    return store_parked_read(order->store, order->route_key, sickest, now, &choice->result);
}

static bool choose(struct send_order *order, int64_t now, struct choice *choice)
{
    bool is_waiting = has_head(order);

    if (order->is_pager)
        return choose_alert(order, now, choice);
    if (is_waiting && order->is_silent)
        return choose_in_silence(order, now, choice);
    choice->kind = ATTEMPT_RETRY;
    if (!order->is_silent) {
        if (read_unanswered(order, now, &choice->result))
            return true;
        order->unanswered = 0;
    }
    if ((!is_waiting || retry_may_go_first(order)) && find_due(order, now, &choice->result))
        return true;
    choice->kind = ATTEMPT_HEAD;
    return store_queue_head(order->store, order->route_key, &choice->result);
}

bool send_order_next(struct send_order *order, int64_t now, struct attempt *attempt,
                     struct text *bytes)
{
    struct choice choice;
    const struct queued *result = &choice.result;

    if (!choose(order, now, &choice))
        return false;
    *attempt = (struct attempt){choice.kind, result->position, result->number, result->parkings};
    memcpy(attempt->id, result->id.at, LESSER(result->id.length, RESULT_ID_LENGTH));
    *bytes = result->bytes;
    return true;
}

bool send_order_is_held_up(struct send_order *order, const struct attempt *attempt)
{
    struct queued fresh;

    if (attempt->kind == ATTEMPT_RETRY || (order->is_pager && attempt->kind == ATTEMPT_PROBE))
        return has_head(order);
    return attempt->kind == ATTEMPT_PROBE && find_first_try(order, &fresh);
}

/* Outcomes */

static void note_attempt(struct send_order *order, const struct attempt *attempt, bool answered)
{
    if (!order->is_silent && attempt->number == order->unanswered)
        order->unanswered = 0;
    else if (attempt->kind == ATTEMPT_RETRY)
        order->scanned = attempt->number;
    order->retried_last = attempt->kind == ATTEMPT_RETRY;
    order->probed_last = attempt->kind == ATTEMPT_PROBE;
    order->first_tries += attempt->kind == ATTEMPT_FIRST_TRY;
    order->offered = GREATER(order->offered, attempt->position);
    order->probes_parked_next = attempt->position > 0;
    if (attempt->kind == ATTEMPT_PROBE && attempt->position)
        order->probed = attempt->position;
    if (answered)
        order->is_silent = false;
}

void send_order_accepted(struct send_order *order, const struct attempt *attempt, int64_t now)
{
    if (attempt->position)
        store_queue_delivered(order->store, order->route_key, attempt->position, now);
    else
        store_parked_delivered(order->store, order->route_key, attempt->number, now);
    order->overtaken_by = order->is_silent ? attempt->position : 0;
    note_attempt(order, attempt, true);
    if (!order->is_accepting)
        order->scanned = order->scan_resumes = 0;
    if (!order->is_accepting && order->is_pager)
        requeue_alerts(order, now);
    if (attempt->kind == ATTEMPT_HEAD)
        order->head_failures = 0;
    order->is_accepting = true;
    order->failed_retries = 0;
}

static void doubt_destination(struct send_order *order, int64_t now)
{
    order->is_accepting = false;
    order->failing_since = order->failing_since ? order->failing_since : now;
}

/* A failure counts against a result, and lengthens its wait, only if it says something of it. */
static void fail_retry(struct send_order *order, const struct attempt *attempt,
                       struct failure failure, int64_t now)
{
    if (order->is_accepting || attempt->parkings > 1)
        store_parked_again(order->store, order->route_key, attempt->number, failure.reason, now);
    /* A destination in doubt is only probed, and slow failures must not crowd out the queue. */
    if (!order->is_accepting || (!failure.is_refusal && has_head(order)))
        order->scan_resumes = now + FIRST_RETRY_SECONDS;
    if (++order->failed_retries == MOST_FAILED_RETRIES)
        order->is_accepting = false;
}

static void begin_silence(struct send_order *order, const struct attempt *attempt)
{
    order->is_silent = true;
    order->unanswered = attempt->number;
    order->offered = order->probed = 0;
    order->first_tries = 0;
}

static enum sequel fail_head(struct send_order *order, const struct attempt *attempt,
                             struct failure failure, int64_t now)
{
    /* It went unanswered throughout a silence that a later result ended, and now does so again.
     * Or it is an alert that was parked before, and fails again after another was accepted. */
    bool is_at_fault = attempt->position < order->overtaken_by ||
                       (order->is_pager && order->is_accepting && attempt->parkings);

    if (attempt->position != order->head_position)
        order->head_failures = 0;
    order->head_position = attempt->position;
    if (++order->head_failures < failure.attempts_before_parking && !is_at_fault)
        return SEQUEL_BACK_OFF;
    store_queue_park(order->store, order->route_key, attempt->position, failure.reason, now);
    order->head_failures = 0;
    if (is_at_fault)
        return SEQUEL_PARKED;
    doubt_destination(order, now);
    if (!failure.is_refusal && !order->is_pager)
        begin_silence(order, attempt);
    return SEQUEL_PARKED;
}

enum sequel send_order_failed(struct send_order *order, const struct attempt *attempt,
                              struct failure failure, int64_t now)
{
    note_attempt(order, attempt, failure.is_refusal);
    if (attempt->kind == ATTEMPT_HEAD)
        return fail_head(order, attempt, failure, now);
    if (attempt->kind == ATTEMPT_RETRY) {
        fail_retry(order, attempt, failure, now);
        return SEQUEL_GO_ON;
    }

    struct queued untried;
    return order->is_pager || find_first_try(order, &untried) ? SEQUEL_GO_ON : SEQUEL_BACK_OFF;
}
