/* damage.h - the list of rows that have been found damaged, which outlasts a restart. */
#pragma once

#include "store/tables/row.h"

/* A table of TABLE_COUNT stands for a malformed page. */
void damage_note(struct store *store, enum table table, int64_t number);
void damage_load(struct store *store);
void damage_save(struct store *store);

/* Checks the next few rows of a round of all the tables, so that damage shows before the data is
 * needed. A table that proves sound is taken off the list. Call it outside a transaction. */
void damage_search(struct store *store);
/* If a malformed page is on the list, reads the whole file to see whether it still is. */
void damage_review_pages(struct store *store);
