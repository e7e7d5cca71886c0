/* items.h - the byte layouts of format 1. Unpacked text points into the bytes, and a layout that
 * cannot be read sets the unpacker's `damaged`. */
#pragma once

#include "base/arena.h"
#include "base/pack.h"

enum old_flag {
    OLD_IMPORTED = 1,
    OLD_REFUSED = 2,
    OLD_QUARANTINED = 4,
    OLD_CONFLICT = 8, /* a birth date contradicted the patient's */
    OLD_REDACTED = 16,
    OLD_IGNORED = 32,
};

/* A place in a destination's queue. */
struct old_place {
    uint32_t route_key;
    int64_t position;
};

struct old_result {
    struct text packed;
    int64_t patient_key;
    struct old_place *places; /* where it was first queued */
    size_t place_count;
};

/* Retention and erasure may each have taken its bytes, its fingerprint or its results. */
struct old_message {
    int64_t number, received;
    unsigned flags; /* enum old_flag */
    struct text version;
    uint64_t config_digest;
    struct text refusal, bytes, control_id;
    uint64_t fingerprint[2];
    int64_t content_time;
    int64_t *patient_keys;
    size_t patient_count;
    struct old_result *results;
    size_t result_count;
};

/* An ORU in a queue. Its bytes are empty if an erasure cancelled it. */
struct old_slot {
    struct old_place place;
    int64_t since, message_number, patient_key;
    struct text id, bytes;
};

struct old_route {
    uint32_t key;
    int64_t queued;    /* the last position given out */
    int64_t cursor;    /* the last position that is done with */
    int64_t cancelled; /* slots past the cursor */
    int64_t parked;
    struct text name;
};

/* A record's new bytes: the head and tail of its old ones, with something else between. */
struct old_patch {
    int64_t key;
    size_t head, tail;
    struct text middle;
};

/* A commit is a run of items, each one of these numbers and then its layout. A parking is a time, a
 * reason and a slot. */
enum old_item {
    OLD_ITEM_MESSAGE = 0,
    OLD_ITEM_PATCH = 1,
    OLD_ITEM_SLOT = 2,
    OLD_ITEM_ROUTE = 3,
    OLD_ITEM_PARKING = 4,
};

/* Its lists go in the arena. */
void old_message_unpack(struct unpacker *in, struct arena *arena, struct old_message *message);
void old_slot_unpack(struct unpacker *in, struct old_slot *slot);
void old_route_unpack(struct unpacker *in, struct old_route *route);
void old_patch_unpack(struct unpacker *in, struct old_patch *patch);
