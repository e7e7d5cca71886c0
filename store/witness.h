/* witness.h - a tiny file that notes the last commit, apart from the databases.
 *
 * SQLite takes a damaged log for one that ends early, and applies a log to whatever file has the
 * right name, and says nothing of either. The witness shows both. Only its start is flushed: after
 * a power cut the rest may be behind, but it is never ahead. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define WITNESS_FILE "last-commit"

struct witness {
    int64_t journal_id;
    uint64_t ticket;
    uint64_t named_in_file; /* whether the main file names these journals even without its log */
};

/* Maps the file, which is made if need be. Returns NULL on failure. */
struct witness *witness_open(const char *folder, struct error *err);
void witness_close(struct witness *witness);

/* Starts again for new journals, durably. */
MUST_CHECK bool witness_start(struct witness *witness, int64_t journal_id, struct error *err);

/* False if a crashed store's main file has been replaced, while its log was left. Changes nothing,
 * so call it before the main file is opened for writing. */
MUST_CHECK bool witness_check_main(const char *folder, struct error *err);
