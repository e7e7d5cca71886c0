/* registry.h - questions about, and housekeeping of, the patients in an engine's records.
 * Each call returns false if a record could not be read, and has then changed none. What it gives
 * lasts until the next call on the engine. */
#pragma once

#include "scoring/engine.h"

struct patient_match {
    /* The surviving patient, after any merges. */
    struct patient_number id;
    /* Its key first, then those of the patients merged into it. */
    const int64_t *keys;
    size_t key_count;
    /* Every number that leads to it. */
    const struct patient_number *numbers;
    size_t number_count;
    bool in_hospital; /* an inpatient or emergency stay has not ended */
};

struct patient_matches {
    struct patient_match *items;
    size_t count, capacity;
};

/* Everyone who has or had the number. An empty authority matches any. */
MUST_CHECK bool registry_find(struct engine *engine, struct patient_number id,
                              struct patient_matches *matches, struct error *err);

/* The first number of that very patient, merged or not. It is empty if they have been erased. */
MUST_CHECK bool registry_number(struct engine *engine, int64_t patient_key,
                                struct patient_number *id, struct error *err);

/* Deletes every record of the patient, and of those merged into it. */
MUST_CHECK bool registry_erase(struct engine *engine, int64_t patient_key, struct error *err);

/* The start of the earliest stay, of the patient to whom the key now leads, that has neither ended
 * nor lapsed by `now`; or NO_TIME. A rebuild needs their messages from a day before it. */
MUST_CHECK bool registry_open_since(struct engine *engine, int64_t patient_key, int64_t now,
                                    int64_t *since, struct error *err);

/* Forgets that a message was seen, given these two of its facts. */
MUST_CHECK bool registry_forget_message(struct engine *engine, const uint64_t fingerprint[2],
                                        int64_t content_time, struct error *err);

/* Drops the readings of visits that ended or lapsed before `before`, and keeps what later scores
 * need of them. Looks at up to `limit` keys from *cursor, which starts as 0, and is 0 again once
 * it has been round them all. */
MUST_CHECK bool registry_retire(struct engine *engine, int64_t before, int64_t *cursor,
                                size_t limit, struct error *err);

/* See scoring/state/visits/stay.h. It lasts only for the call. */
struct stay;
typedef void (*stay_visitor)(void *context, struct stay *stay);

/* Every visit that is not cancelled or deleted, a patient at a time and in order of start. */
MUST_CHECK bool registry_each_visit(struct engine *engine, stay_visitor visitor, void *context,
                                    struct error *err);

/* An emergency visit with no decision or departure yet. It names no patient. */
struct waiting_visit {
    struct text facility, ward;
    int64_t arrived;
    bool triaged;
    bool scored; /* it has a GAPS result, so the next two are set; they differ if incomplete */
    double probability, probability_max;
};

struct waiting_list {
    struct waiting_visit *items;
    size_t count, capacity;
};

/* Those that arrived in the 24 hours up to `now`. */
MUST_CHECK bool registry_waiting(struct engine *engine, int64_t now, struct waiting_list *waiting,
                                 struct error *err);
