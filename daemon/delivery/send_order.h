/* send_order.h - which result a destination is sent next, and which are parked. It does no I/O but
 * on the store. docs/delivery.md gives the rules.
 *
 * The difficulty is that a destination which fails one result looks like one which fails them all,
 * until it has been sent another. Only the store's count of parkings outlasts a restart. */
#pragma once

#include "daemon/delivery/pager_queue.h"

enum attempt_kind {
    ATTEMPT_HEAD,      /* the oldest waiting result, or a pager's most urgent */
    ATTEMPT_FIRST_TRY, /* a waiting result that a silent destination has not yet been offered */
    ATTEMPT_PROBE,     /* one that it has, waiting or parked; or a pager's most urgent */
    ATTEMPT_RETRY,     /* a parked result whose time has come */
};

struct attempt {
    enum attempt_kind kind;
    int64_t position; /* in the queue, or 0 if it is parked */
    int64_t number, parkings;
    char id[RESULT_ID_LENGTH + 1];
};

/* Set the first three, and leave the rest zero. */
struct send_order {
    struct store *store;
    uint32_t route_key;
    bool is_pager; /* so the sickest go first, and not the oldest */
    struct pager_queue alerts;
    bool probed_last;

    bool is_accepting; /* it has accepted a result since the last was parked, and since the start */
    int64_t head_position;
    int head_failures;

    /* From parking an unanswered result until any reply. No other is parked meanwhile. */
    bool is_silent;
    int64_t unanswered;      /* that result's number, until it has had its turn after the silence */
    int64_t offered, probed; /* the furthest position tried, and the last probed */
    int first_tries;
    bool probes_parked_next;
    int64_t overtaken_by; /* the position that ended the silence, until an earlier is accepted */

    /* Passes over the parked results. */
    int64_t scanned, scan_resumes;
    int64_t failing_since; /* results parked from then on may have been blameless; or 0 */
    int failed_retries;    /* since the last acceptance */
    bool retried_last;
};

/* Chooses, and may be asked again if nothing is sent. The bytes last until the next call on the
 * order. With nothing to send, ask again in a second: a parked result may have come due. */
bool send_order_next(struct send_order *order, int64_t now, struct attempt *attempt,
                     struct text *bytes);

/* Whether a fresh result is kept waiting by this attempt, or by the pause after its failure. */
bool send_order_is_held_up(struct send_order *order, const struct attempt *attempt);

void send_order_accepted(struct send_order *order, const struct attempt *attempt, int64_t now);

struct failure {
    bool is_refusal; /* or else it went unanswered */
    struct text reason;
    int attempts_before_parking;
};

enum sequel { SEQUEL_GO_ON, SEQUEL_BACK_OFF, SEQUEL_PARKED };

enum sequel send_order_failed(struct send_order *order, const struct attempt *attempt,
                              struct failure failure, int64_t now);
