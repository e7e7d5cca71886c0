/* files.h - opens the store's files, having checked that they are whole and belong together.
 *
 * SQLite takes a damaged log for one that ends early, and applies a log to whatever file has the
 * right name, and says nothing of either. A tiny file, the witness, shows both. It is zeroed by a
 * clean stop, and then shows only that the folder has had a store. After a power cut it may be
 * behind, but it is never ahead. */
#pragma once

#include "store/internal.h"

#define WITNESS_FILE "last-message"

struct witness witness_read(const char *folder, const char *name);
MUST_CHECK bool witness_map(struct store *store, struct witness witness, struct error *err);
void witness_unmap(struct store *store);

/* Call this before the database is opened, and the next once its state has been loaded. */
MUST_CHECK bool files_check_before(const char *folder, const struct witness *witness,
                                   struct error *err);
MUST_CHECK bool files_check_state(const struct store *store, const struct witness *witness,
                                  struct error *err);

/* For the holder of the lock. Attaches the database, which the first call makes if the folder holds
 * no store, and maps the witness. */
MUST_CHECK bool files_open(struct store *store, struct error *err);
/* For a clean stop, after the last commit: leaves the whole store in one file. False if it could
 * not, as when a reader is in the way; the next start then finds what a crash would leave. */
bool files_end_run(struct store *store);
