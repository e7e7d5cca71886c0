/* items.h - the stored form of what a commit holds: a run of items, each a kind and its bytes.
 * Unpacked text points into those bytes. */
#pragma once

#include "base/arena.h"
#include "parsers/pack.h"
#include "store/entry.h"

/* The numbers are stored. */
enum item_kind { ITEM_ENTRY, ITEM_PATCH, ITEM_SLOT, ITEM_ROUTE, ITEM_PARKING, ITEM_KIND_COUNT };

/* A record's new bytes: the head and tail of its old ones, with something else between. */
struct patch {
    int64_t key;
    size_t head, tail;
    struct text middle;
};

/* A result in a destination's queue. */
struct slot {
    struct placement place;
    int64_t since, entry_number, patient_key;
    struct text id;
    struct text bytes; /* empty once it has been cancelled */
};

struct route_state {
    uint32_t key;
    int64_t queued;    /* the last position given out */
    int64_t cursor;    /* the last position that is done with */
    int64_t cancelled; /* slots past the cursor */
    int64_t parked;
    struct text name;
};

static inline int64_t route_waiting(const struct route_state *route)
{
    return route->queued - route->cursor - route->cancelled;
}

struct parking {
    struct slot slot;
    int64_t time;
    struct text reason;
};

struct item {
    enum item_kind kind;
    union {
        struct stored_entry entry;
        struct patch patch;
        struct slot slot;
        struct route_state route;
        struct parking parking;
    };
};

void item_pack(struct buffer *out, const struct item *item);
/* False at the end, or if `in` is damaged. An entry's lists go in the arena. */
bool item_unpack(struct unpacker *in, struct arena *arena, struct item *item);

void entry_pack(struct buffer *out, const struct stored_entry *entry);
bool entry_unpack(struct unpacker *in, struct arena *arena, struct stored_entry *entry);

void slot_pack(struct buffer *out, const struct slot *slot);
bool slot_unpack(struct unpacker *in, struct slot *slot);

struct patch patch_between(int64_t key, struct text before, struct text after);
