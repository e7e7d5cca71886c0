/* alerts.h - fires the engine's timers for pagers: see scoring/alerts/alerts.h. */
#pragma once

#include "daemon/status/monitor.h"

struct alerts *alerts_start(struct runtime *runtime, struct storage *storage,
                            struct monitor *monitor);
void alerts_drain(struct alerts *alerts);
void alerts_stop(struct alerts *alerts);

/* Says whether an alert that is still queued may have reached its pager all the same. */
struct alert_sender {
    const void *context;
    bool (*may_have_sent)(const void *context, const struct alert_ticket *ticket);
};

/* Call it before the loop next turns. */
void alerts_set_sender(struct alerts *alerts, struct alert_sender sender);

/* Each pager has one, which starts zeroed. */
struct rewording {
    int64_t number;  /* of the last alert that was found to have grown old */
    uint64_t ticket; /* until this is durable, that alert may be missing from the queue */
};

/* True if the alert of that number may have given way to one that says how old it is. */
bool alerts_reword_if_old(struct alerts *alerts, struct rewording *rewording, int64_t number);

/* While this is true the pager must wait, or a less urgent alert could overtake that one. */
bool alerts_await_rewording(const struct alerts *alerts, struct rewording *rewording);
