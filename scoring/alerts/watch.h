/* watch.h - what pagers have been told of one patient. It is kept in the patient's record, so it is
 * committed with its cause, and erased with the patient. */
#pragma once

#include "scoring/alerts/rules.h"
#include "scoring/alerts/timers.h"
#include "scoring/state/patients/patient.h"

/* An alert that may not have reached its pager yet. Its kind is ALERT_NONE if there is none. */
struct sent_alert {
    enum alert_kind kind;
    struct text id, result_id; /* as bytes */
    int64_t message;           /* the number of the store's entry for it */
    int64_t made, raised;      /* the second is earlier if it has been worded again */
    int rank, value;
};

/* One pager and one score. */
struct paging {
    uint32_t route_key, score_number;
    struct episode episode;
    struct sent_alert last;
    /* What the pager is known to have received of the episode. */
    bool is_told;
    int told_rank, told_value;
    int64_t placed; /* the time of a result that only its own message put on the pager's ward */
    int64_t unrecordable_since;
};

enum lateness {
    LATENESS_NONE = 0,
    LATENESS_NOTICED = 1, /* and about to be told, unless the ward's alert speaks for it */
    LATENESS_TOLD = 2,
    LATENESS_TOLD_FOR_WARD = 3,
    LATENESS_COUNT
};
_Static_assert(LATENESS_TOLD_FOR_WARD == 3, "these numbers are stored");

/* One pager, and a set that is overdue. */
struct chase {
    uint32_t route_key;
    enum lateness lateness;
    int64_t from;     /* as in struct interval */
    int64_t ward_key; /* of the ward that counts the patient as overdue, or 0 */
    struct sent_alert last;
};

struct watch {
    struct timer timer; /* a patient has at most one */
    int64_t waits_since;
    /* Where they were at the last alert. The visit may since have been deleted. */
    int64_t visit_key;
    struct text ward, location_echo;
    struct {
        struct paging *items;
        size_t count, capacity;
    } pagings;
    struct {
        struct chase *items;
        size_t count, capacity;
    } chases;
};

void watch_load(struct workspace *workspace, const struct patient *patient, struct watch *watch);
/* Leaves out what says nothing. The record is written only if the watch has changed. */
void watch_save(struct workspace *workspace, struct patient *patient, struct watch *watch);

/* Each adds a blank one if need be. It lasts until the next is added. */
struct paging *watch_paging(struct arena *arena, struct watch *watch, uint32_t route_key,
                            uint32_t score_number);
struct chase *watch_chase(struct arena *arena, struct watch *watch, uint32_t route_key);

/* Takes over the watch of a record that has been merged into the patient. */
void watch_absorb(struct workspace *workspace, struct watch *watch, struct patient *merged);
