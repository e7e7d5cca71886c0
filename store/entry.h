/* entry.h - a stored message, and what came of it. The numbers of the enums here are stored. */
#pragma once

#include "scoring/result.h"

#include <assert.h>

enum entry_flag {
    ENTRY_IMPORTED = 1,
    ENTRY_REFUSED = 2,
    ENTRY_QUARANTINED = 4,
    ENTRY_CONFLICT = 8,  /* a birth date contradicted the patient's */
    ENTRY_REDACTED = 16, /* an erased patient's part has been cut out */
    ENTRY_IGNORED = 32,  /* a type that is not used, or one of acuityd's own results */
    ENTRY_JOB = 64,      /* no message, but a slice of a job that gave results */
};

enum { ENTRY_PROBLEMS = ENTRY_REFUSED | ENTRY_QUARANTINED | ENTRY_CONFLICT };

struct entry_mention {
    int64_t patient_key;
    bool by_result_only; /* the message is not about the patient, but changed a result of theirs */
};

struct stored_entry {
    int64_t number;      /* from 1, in order of arrival */
    int64_t received;    /* by the wall clock */
    int64_t sent;        /* by the feed's clock, or NO_TIME */
    unsigned flags;      /* enum entry_flag */
    unsigned doubts;     /* DOUBT_BITs */
    int64_t cause;       /* for a job, the number of the message that began it, or 0 */
    struct text version; /* of the program that scored it */
    uint64_t config_digest;
    uint64_t fingerprint[2]; /* both 0 if the engine does not remember it */
    int64_t content_time;
    struct entry_mention *mentions;
    size_t mention_count;
    /* The numbers that its results were given. Some may have been deleted since. */
    int64_t first_result, result_count;

    /* These are empty once retention or an erasure has taken the message. */
    struct text message;    /* as received */
    struct text control_id; /* MSH-10 */
    struct text refusal;    /* the cause, if it was refused */
};

enum delivery_state {
    DELIVERY_WAITING = 0,
    DELIVERY_DELIVERED = 1,
    DELIVERY_PARKED = 2,
    DELIVERY_DROPPED = 3, /* parked and then replaced, or discarded by an operator */
    DELIVERY_STATE_COUNT
};

static_assert(ENTRY_JOB == 64 && DELIVERY_DROPPED == 3, "these numbers are stored");

/* A result's way to one destination. */
struct stored_delivery {
    uint32_t route_key;
    enum delivery_state state;
    int64_t position;   /* in the destination's queue, from 1, when it was last there */
    int64_t changed;    /* when it came into that state, or NO_TIME if that was not recorded */
    int64_t parkings;   /* how often it has been parked */
    struct text reason; /* for the last parking */
    struct text oru;    /* only while it is waiting or parked; readers do not load it */
};

typedef void (*delivery_visitor)(void *context, const struct stored_delivery *delivery,
                                 struct text destination);

struct stored_result {
    int64_t number; /* from 1; the store gives it */
    int64_t patient_key;
    int64_t visit_key; /* 0 if it was not recorded */
    struct text ward;  /* empty likewise */
    const struct result *result;
    const struct stored_delivery *deliveries;
    size_t delivery_count;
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
