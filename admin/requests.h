/* requests.h - the changes that acuity can ask of a store. Each is durable when its call returns.
 */
#pragma once

#include "admin/admin.h"
#include "store/audit.h"

extern const struct admin_request import_request, erase_request, wipe_request, resend_request,
    discard_request, rescore_request, jobs_request, audit_request;

/* Adds a line to the audit trail. If a patient has the number, it is about them. */
MUST_CHECK bool request_audit(struct admin_client *client, const struct audit_line *line,
                              struct patient_number id, struct error *err);

/* Import */

struct import_outcome {
    enum verdict verdict;
    bool birth_date_conflict;
    struct text refusal;
    /* When it happened, if it is an admission, transfer or the like; or NO_TIME. */
    int64_t adt_time;
    size_t deliveries;
};

/* Loads the messages as history. They hold up the live feed while they are scored, so give a few
 * dozen at a time. The outcomes' text is kept in `reply`. */
MUST_CHECK bool request_import(struct admin_client *client, const struct text *messages,
                               size_t count, struct import_outcome *outcomes, struct buffer *reply,
                               struct error *err);

/* Erasure */

struct erasure_report {
    int64_t numbers; /* that led to the patient; 0 if there was no such patient */
    int64_t messages_deleted, messages_redacted, results_deleted, deliveries_cancelled;
    bool met_damage; /* so some messages could not be searched */
};

/* Removes the patient from the store's tables. An empty authority matches any, and it is an error
 * if several do, or if the patient is in hospital and there is no `force`. If it is interrupted,
 * asking again completes it. Follow it with request_wipe(). */
MUST_CHECK bool request_erase(struct admin_client *client, struct patient_number id, bool force,
                              struct erasure_report *report, struct error *err);

/* Removes old copies of everything deleted from the store's files. *wiped is false if an open
 * reader still needs them; then ask again later. */
MUST_CHECK bool request_wipe(struct admin_client *client, bool *wiped, struct error *err);

/* Parked results */

struct parked_choice {
    uint32_t route_key;
    int64_t number; /* as in struct parked */
};

struct resend_report {
    int64_t queued, replaced, discarded;
};

/* Puts parked results at the end of their queues, in this order and with the same bytes, but drops
 * any that has since been replaced or withdrawn. `discard` drops them all. Adds to the report. */
MUST_CHECK bool request_resend(struct admin_client *client, const struct parked_choice *chosen,
                               size_t count, bool discard, struct resend_report *report,
                               struct error *err);

/* Drops up to `most` of the results that wait for a destination, oldest first. */
MUST_CHECK bool request_discard(struct admin_client *client, uint32_t route_key, int64_t most,
                                struct resend_report *report, struct error *err);

/* Rebuilding */

/* Queues a rebuild of the patient, or of every open stay if the number is empty. */
MUST_CHECK bool request_rescore(struct admin_client *client, struct patient_number id,
                                struct error *err);

/* Fills in the counts of waiting and abandoned jobs. */
MUST_CHECK bool request_jobs(struct admin_client *client, struct job_status *jobs,
                             struct error *err);
