/* troubles.h - messages that were lately refused, quarantined or in conflict. The store has only
 * their totals, so this notes when each total grew, in a file that outlasts a restart. */
#pragma once

#include "health/snapshot.h"
#include "store/entry.h"

/* A count, and when it was last found to have grown. */
struct growth {
    int64_t count, when;
};

/* Returns whether the count has changed. */
bool growth_follow(struct growth *growth, int64_t count, int64_t now);

enum { TROUBLE_COUNT = 3 };

struct troubles {
    int fd; /* or -1: the file is not worth failing for */
    struct growth kinds[TROUBLE_COUNT];
};

/* With no file yet, what the totals already hold is taken to be old. */
struct troubles troubles_open(const char *state_dir, const struct store_totals *totals);
void troubles_close(struct troubles *troubles);

void troubles_follow(struct troubles *troubles, const struct store_totals *totals, int64_t now);
void health_add_troubles(struct health *health, const struct troubles *troubles);
