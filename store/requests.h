/* requests.h - the changes that acuity can ask of a store, whether or not its daemon is running.
 * Each is durable when its call returns. */
#pragma once

#include "store/control.h"

/* Import */

struct import_outcome {
    enum verdict verdict;
    bool birth_date_conflict;
    struct text refusal;
    int64_t
        adt_time; /* when it happened, if it is an admission, transfer or the like; or NO_TIME */
    size_t deliveries;
};

/* Loads the messages as history. They hold up the live feed while they are scored, so give a few
 * dozen at a time. The outcomes' text is kept in `reply`. */
MUST_CHECK bool request_import(struct control_client *client, const struct text *messages,
                               size_t count, struct import_outcome *outcomes, struct buffer *reply,
                               struct error *err);

/* Erasure */

struct erasure_report {
    int64_t numbers; /* that led to the patient; 0 if there was no such patient */
    int64_t messages_deleted, messages_redacted, results_deleted, deliveries_cancelled;
};

/* Removes the patient from the store's tables. An empty authority matches any, and it is an error
 * if several do. If it is interrupted, asking again completes it. Follow it with request_wipe(). */
MUST_CHECK bool request_erase(struct control_client *client, struct patient_number id,
                              struct erasure_report *report, struct error *err);

/* Removes old copies of everything deleted from the store's files. *wiped is false if an open
 * reader still needs them; then ask again later. */
MUST_CHECK bool request_wipe(struct control_client *client, bool *wiped, struct error *err);

/* Parked results */

struct resend_request {
    struct text destination, id; /* an empty one matches any */
    bool discard;                /* drop them instead */
};

struct resend_report {
    int64_t queued, replaced, discarded;
};

/* Puts parked results at the end of their queues, in their first order and with the same bytes, but
 * drops any that has since been replaced or withdrawn. Adds to the report. */
MUST_CHECK bool request_resend(struct control_client *client, const struct resend_request *request,
                               struct resend_report *report, struct error *err);

/* Parks everything that is waiting for a destination. */
MUST_CHECK bool request_park(struct control_client *client, struct text destination,
                             struct error *err);
