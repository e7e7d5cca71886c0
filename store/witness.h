/* witness.h - a tiny file that notes the last commit, apart from the databases.
 *
 * SQLite takes a damaged log for one that ends early, and says nothing. The witness shows the loss.
 * It is never flushed: after a power cut it may be behind, but it is never ahead. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define WITNESS_FILE "last-commit"

struct witness {
    int64_t journal_id;
    uint64_t ticket;
};

/* Maps the file, which is made if need be. Returns NULL on failure. */
struct witness *witness_open(const char *folder, struct error *err);
void witness_close(struct witness *witness);
