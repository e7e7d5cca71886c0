/* alerts.h - the engine's work for pagers. docs/alerts.md gives the rules.
 *
 * Messages set timers, and alerts are made only when a timer fires. Timers, and what each pager has
 * been told, are in the engine's records, and the time is always passed in. So they survive a crash
 * or a failover, and a file can be played through the very same code.
 *
 * The calls here take the wall clock in milliseconds. Store their output like a job's: its results
 * are the alerts. */
#pragma once

#include "scoring/engine.h"

/* An alert that has waited this long is worded again, to say how old it is. */
#define ALERT_GROWS_OLD (15 * MINUTE)

enum alert_fate {
    ALERT_GONE,      /* it has been delivered, or an operator has discarded it */
    ALERT_IN_FLIGHT, /* it may have been, which will soon be known */
    ALERT_WAITING,
};

/* How the engine learns that a pager has missed an alert, so as to give it the present state. */
struct alert_outbox {
    void *context;
    enum alert_fate (*fate)(void *context, const struct alert_ticket *ticket);
};

/* For a pager that never fails. */
extern const struct alert_outbox perfect_outbox;

/* The clock for the message that engine_process() is about to be given. Without it, waits begin at
 * the whole second of arrival. */
void alerts_set_clock(struct engine *engine, int64_t now);

struct alert_status {
    int64_t next;        /* when there is work if no message comes: `now` or later, or INT64_MAX */
    int64_t patient_key; /* whose it is, or 0 */
    bool holds_overdue;  /* a set may be overdue, and no observations are coming */
};

MUST_CHECK bool alerts_status(struct engine *engine, int64_t now, struct alert_status *status,
                              struct error *err);

/* Does the next work, which is one patient's, if its time has come. */
const struct engine_output *alerts_work(struct engine *engine, int64_t now,
                                        const struct alert_outbox *outbox);

/* Gives that work up, because it crashes or cannot be read. */
const struct engine_output *alerts_skip(struct engine *engine, int64_t now);

/* Brings the patient's waiting alerts up to date, before one that has grown old is sent. */
const struct engine_output *alerts_refresh(struct engine *engine, int64_t patient_key, int64_t now,
                                           const struct alert_outbox *outbox);

/* These two are for the engine itself. The first follows a live message or a slice of a job. The
 * second has everyone in hospital looked at, if the pagers' settings have changed. */
struct changes;
void alerts_notice(struct engine *engine, const struct changes *changes, int64_t now);
void alerts_note_settings(struct engine *engine);
