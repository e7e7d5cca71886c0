/* arrivals.h - which mapped codes arrive, so that one that stops can be noticed.
 * It holds only codes that the configuration or the program already names. */
#pragma once

#include "health/snapshot.h"
#include "scoring/facts.h"

enum { MOST_WATCHED_CODES = 1000 };

/* A zeroed one is ready for use. */
struct arrivals {
    uint64_t messages;
    uint32_t hashes[MOST_WATCHED_CODES]; /* of each item, close together for the search */
    struct code_arrivals *items;
    size_t count, capacity;
};

/* For each message that was applied. */
void arrivals_see(struct arrivals *arrivals, const struct facts *facts, int64_t now);

/* Drops the codes that have been absent for so long that they must have been retired. */
void arrivals_forget_retired(struct arrivals *arrivals, int64_t now, int64_t quiet_seconds);

/* An upgrade that changes codes often restarts this machine too, so the list is kept in a file.
 * It is only advice: neither call flushes or fails, and a damaged file is an empty list. */
void arrivals_load(struct arrivals *arrivals, const char *path);
void arrivals_save(const struct arrivals *arrivals, const char *path);
void arrivals_free(struct arrivals *arrivals);

void health_add_arrivals(struct health *health, const struct arrivals *arrivals,
                         int64_t quiet_seconds);
