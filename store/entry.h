/* entry.h - a stored message, with what came of it. The numbers of the enums here are stored. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum entry_flag {
    ENTRY_IMPORTED = 1 << 0,
    ENTRY_REFUSED = 1 << 1,
    ENTRY_QUARANTINED = 1 << 2,
    ENTRY_CONFLICT = 1 << 3, /* a birth date contradicted the patient's */
    ENTRY_REDACTED = 1 << 4, /* an erased patient's part has been cut out */
    ENTRY_IGNORED = 1 << 5,  /* a type that is not used, or one of acuityd's own results */
};

/* Where a result stands in a destination's queue. */
struct placement {
    uint32_t route_key;
    int64_t position;
};

struct stored_result {
    struct text packed; /* for result_unpack() */
    int64_t patient_key;
    struct placement *placements;
    size_t placement_count;
};

struct entry_mention {
    int64_t patient_key;
};

struct stored_entry {
    int64_t number;         /* from 1, in order of arrival */
    int64_t received;       /* by the wall clock */
    unsigned flags;         /* enum entry_flag */
    struct text message;    /* as received; empty once retention or an erasure has taken it */
    struct text control_id; /* MSH-10 */
    struct text refusal;    /* the cause, if it was refused */
    struct text version;    /* of the program that scored it */
    uint64_t config_digest;
    uint64_t fingerprint[2]; /* both 0 if the engine does not remember it */
    int64_t content_time;
    struct entry_mention *mentions;
    size_t mention_count;
    struct stored_result *results;
    size_t result_count;
};

static inline bool keys_hold(const int64_t *patient_keys, size_t count, int64_t key)
{
    for (size_t i = 0; i < count; i++) {
        if (patient_keys[i] == key)
            return true;
    }
    return false;
}

/* Since the store began, whatever has been deleted. */
struct store_totals {
    int64_t messages, results, refused, quarantined, conflicts;
};
