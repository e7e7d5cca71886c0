/* records.h - where the engine keeps patients: small byte strings under numbers.
 *
 * The engine remembers nothing from one message to the next. It reads the few records that a
 * message needs, and writes back those that changed. So a source may cache, evict and log them
 * without knowing what they mean, and no choice of its own can change a result.
 *
 * Records are at most a few kilobytes, and mostly change in one place or grow at the end. Positive
 * keys count up from 1; negative keys are hashes of patient numbers. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

struct record_source {
    void *context;
    /* An absent record is empty. The bytes need last only until the next call to the source. */
    bool (*get)(void *context, int64_t key, struct text *bytes, struct error *err);
    /* Empty bytes delete the record. Called only when the engine's work has succeeded, and after
     * its last get. `before` is what get gave, or empty for a new record. */
    void (*put)(void *context, int64_t key, struct text before, struct text bytes);
};

/* A source in memory, for files. */
struct record_source memory_records_new(void);
void memory_records_free(struct record_source source);
