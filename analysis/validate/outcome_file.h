/* outcome_file.h - the CSV of --outcomes: a visit's number, 0 or 1, and optionally its patient and
 * when the event happened. */
#pragma once

#include "analysis/lookup.h"
#include "parsers/timezone.h"

struct known_outcome {
    bool happened;
    uint32_t patient; /* in `patients`, or NOT_FOUND */
    int64_t time;     /* of the visit's first event, or NO_TIME if no time of day is given */
};

/* A zeroed one is empty. */
struct outcome_file {
    struct text column; /* what the outcome is called, in lower case */
    bool has_times;     /* some event has one, and not all are midnight */
    size_t events;      /* visits with the outcome */
    struct text_lookup visits, patients;
    struct known_outcome *items; /* by the number in `visits` */
    size_t count, capacity;
};

/* A row with an empty outcome is skipped. A time with no offset is in the zone. Free the outcomes
 * even after a failure. */
MUST_CHECK bool outcome_file_read(const char *path, const struct timezone_rules *zone,
                                  struct outcome_file *outcomes, struct error *err);

/* The index of a visit's outcome, or NOT_FOUND. 0042, 42 and 42.0 are one visit. */
uint32_t outcome_file_find(const struct outcome_file *outcomes, struct text visit);

void outcome_file_free(struct outcome_file *outcomes);
