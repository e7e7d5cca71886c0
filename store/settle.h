/* settle.h - applies commits to the main file's tables, in one transaction that moves its mark.
 * The same code writes behind, recovers after a crash and completes a backup. It never scores. */
#pragma once

#include "store/journal.h"

struct settlement;

struct settlement *settle_begin(struct database *main);
/* A commit_visitor. Commits come in order; those that the mark has passed are left out. */
void settle_commit(void *settlement, const struct commit *commit);
/* Returns the new mark. Failures stick to the connection. */
uint64_t settle_end(struct settlement *settlement);

/* Settles a whole journal and empties it. */
MUST_CHECK bool settle_journal(struct database *main, struct database *journal, uint64_t *mark,
                               struct error *err);
