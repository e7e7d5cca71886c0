/* events.h - the events that meet a criterion, and which index events meet a group of them.
 * Every list is in order of person, then start, then id. */
#pragma once

#include "analysis/cohort/dataset.h"

struct event {
    uint32_t person;
    int32_t start, end;
    int32_t period_start, period_end; /* of the observation period that it is judged in */
    uint32_t concept;
    uint64_t visit; /* or OMOP_NO_ID */
    int64_t id;
};

struct events {
    struct event *items;
    size_t count, capacity;
};

struct era {
    uint32_t person;
    int32_t start, end;
};

/* In order of person and start. */
struct cohort_eras {
    struct era *items;
    size_t count, capacity;
};

struct scope {
    const struct dataset *dataset;
    bool whole_record; /* everyone has one endless observation period */
};

/* If `among` is not NULL, only for the people who have an event in it. The caller frees the items.
 */
struct events events_select(struct scope scope, const struct criterion *criterion,
                            const struct events *among);

/* Keeps the events for which the group holds. They must have their periods. */
void events_keep_meeting(struct scope scope, struct events *events, const struct group *group);

/* Appends the event once for each period that holds it with so many days before and after. */
void events_add_observed(const struct dataset *dataset, struct events *events, struct event event,
                         int32_t prior_days, int32_t post_days);

void events_sort(struct events *events);
size_t events_people(const struct events *events);

/* The first place at which the events are of a later person, or of this one from this day on. */
size_t events_find(const struct events *events, uint32_t person, int32_t day);
