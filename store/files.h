/* files.h - the store's databases, open for writing. The caller holds the folder's lock.
 *
 * A stopped store is the main file alone. While it runs, and after a crash, the main file names two
 * journals that hold its latest commits. */
#pragma once

#include "store/journal.h"
#include "store/schema.h"
#include "store/witness.h"

struct store_files {
    const char *folder;
    struct database *main;
    struct database *journals[JOURNAL_COUNT];
    struct witness *witness;
    size_t journal_room; /* how much of its log a journal fills before it is settled */
};

/* Makes the store if the folder holds none, settles what a crash left, and starts new journals.
 * Borrows the folder's name. Call files_close() whether or not it succeeds. */
MUST_CHECK bool files_open(struct store_files *files, const char *folder, struct error *err);

/* `settled` says that the journals are empty, so they are removed. */
void files_close(struct store_files *files, bool settled);

/* Whether there is any part of a store in the folder. */
bool files_exist(const char *folder);
