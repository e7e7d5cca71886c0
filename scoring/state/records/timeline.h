/* timeline.h - entries in order of time, in a B+ tree whose nodes are records.
 *
 * Each entry has a kind, and each branch knows which kinds may lie under it: it has a bit for each
 * value of a kind's lowest six bits. So "the latest oxygen reading up to now" costs a few small
 * records, however many monitor readings came between.
 * Entries of one time stay in one leaf: callers keep their number small. */
#pragma once

#include "scoring/state/records/workspace.h"

#include <assert.h>

#define KIND_BIT(kind) ((uint64_t)1 << ((kind) % 64))

/* What a search looks for: the kinds listed or, if none is, every kind that has one of the bits. */
struct kinds {
    uint64_t bits;
    uint32_t count;
    const uint32_t *items;
};

#define KINDS_WITH(bits) ((struct kinds){bits})
#define ALL_KINDS KINDS_WITH(UINT64_MAX)

/* Room for a list of kinds. */
struct kind_list {
    uint64_t bits;
    uint32_t count;
    uint32_t items[12];
};

static inline void kind_list_add(struct kind_list *list, uint32_t kind)
{
    assert(list->count < COUNT_OF(list->items));
    list->bits |= KIND_BIT(kind);
    list->items[list->count++] = kind;
}

/* Borrows the list. */
static inline struct kinds kinds_in(const struct kind_list *list)
{
    return (struct kinds){list->bits, list->count, list->items};
}

static inline bool kinds_have(struct kinds kinds, uint32_t kind)
{
    if (!(kinds.bits & KIND_BIT(kind)))
        return false;
    for (size_t i = 0; i < kinds.count; i++) {
        if (kinds.items[i] == kind)
            return true;
    }
    return kinds.count == 0;
}

struct entry {
    int64_t time; /* or any other number to sort by */
    struct text payload;
    uint32_t kind;
    bool fresh; /* added by the message in hand */
};

/* Every entry of one time, of whatever kind. It lasts until the timeline next changes. */
struct moment {
    int64_t time;
    const struct entry *entries;
    size_t count; /* 0 if nothing was found */
};

/* The index of its first entry of those kinds, or its count if it has none. */
static inline size_t moment_find(struct moment moment, struct kinds kinds)
{
    size_t index = 0;

    while (index < moment.count && !kinds_have(kinds, moment.entries[index].kind))
        index++;
    return index;
}

/* The same, for an entry with that kind and payload. */
static inline size_t moment_find_equal(struct moment moment, unsigned kind, struct text payload)
{
    size_t index = 0;

    while (index < moment.count && !(moment.entries[index].kind == kind &&
                                     text_equal(moment.entries[index].payload, payload)))
        index++;
    return index;
}

struct timeline {
    struct workspace *workspace;
    struct timeline_node *root;
};

/* A timeline with no entries has no record. For `owner`, see records.h. */
struct timeline timeline_open(struct workspace *workspace, int64_t root_key, int64_t owner);

/* The last, or first, moment from `from` to `to` inclusive that has an entry of those kinds. The
 * first two put it in its place, for a caller that would otherwise copy it there. */
void timeline_find_latest(struct timeline timeline, const struct kinds *kinds, int64_t from,
                          int64_t to, struct moment *moment);
void timeline_find_earliest(struct timeline timeline, const struct kinds *kinds, int64_t from,
                            int64_t to, struct moment *moment);

static inline struct moment timeline_latest(struct timeline timeline, struct kinds kinds,
                                            int64_t from, int64_t to)
{
    struct moment moment;

    timeline_find_latest(timeline, &kinds, from, to, &moment);
    return moment;
}

static inline struct moment timeline_earliest(struct timeline timeline, struct kinds kinds,
                                              int64_t from, int64_t to)
{
    struct moment moment;

    timeline_find_earliest(timeline, &kinds, from, to, &moment);
    return moment;
}

static inline struct moment timeline_at(struct timeline timeline, int64_t time)
{
    return timeline_earliest(timeline, ALL_KINDS, time, time);
}

/* Copies the payload. The entry goes after any others of its time. */
void timeline_add(struct timeline timeline, int64_t time, unsigned kind, struct text payload);

/* The same, for an entry from another timeline: it is not fresh. */
void timeline_add_old(struct timeline timeline, int64_t time, unsigned kind, struct text payload);

/* `index` counts within the moment. */
void timeline_remove(struct timeline timeline, int64_t time, size_t index);

/* These look for an entry that is the same in all three. */
bool timeline_has_equal(struct timeline timeline, int64_t time, unsigned kind, struct text payload);
bool timeline_remove_equal(struct timeline timeline, int64_t time, unsigned kind,
                           struct text payload);

void timeline_clear(struct timeline timeline);

/* The KIND_BITs of all its entries. */
uint64_t timeline_kind_bits(struct timeline timeline);
