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

/* A message that was applied before, as it was received. */
struct past_message {
    int64_t number; /* from 1, in order of arrival; 0 if there is none */
    int64_t arrived;
    bool imported;
    struct text bytes;
};

/* In place of an owner, for the records of messages' fingerprints. Every message changes one, and
 * seen_add() can do that again, so a source that keeps the messages may put off saving them. */
enum { REDOABLE_RECORD = -2 };

/* Bytes that a source gives need last only until the next call to it. */
struct record_source {
    void *context;
    /* An absent record is empty. */
    bool (*get)(void *context, int64_t key, struct text *bytes, struct error *err);
    /* Empty bytes delete the record. Called only when the engine's work has succeeded, and after
     * its last get.
     *
     * `owner` is the key of the patient or visit whose data the record holds, and never changes.
     * It is 0 for a record that can identify nobody. An owner's own record is deleted only along
     * with all that it owns, and a patient's only by erasure. */
    void (*put)(void *context, int64_t key, int64_t owner, struct text bytes);

    /* The first message after number `after` that mentions this very patient key, committed or
     * not. Those that were refused, quarantined, redacted or deleted are passed over. */
    bool (*next_message)(void *context, int64_t patient_key, int64_t after,
                         struct past_message *message, struct error *err);
    /* The number of the last message before the one in hand, or 0. */
    int64_t (*last_message)(void *context);
};

/* A source in memory, for files. */
struct record_source memory_records_new(void);
/* Where its caller keeps the messages that it gives back: see memory_messages.h. */
struct memory_messages *memory_records_messages(struct record_source source);
void memory_records_free(struct record_source source);
