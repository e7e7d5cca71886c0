/* timeline.h - entries in order of time, in a B+ tree whose nodes are records.
 *
 * Each entry has one of 64 kinds, and each branch knows which kinds lie under it. So "the latest
 * oxygen reading up to now" costs a few small records, however many monitor readings came between.
 * Entries of one time stay in one leaf: callers keep their number small. */
#pragma once

#include "scoring/state/workspace.h"

#define KIND_BIT(kind) ((uint64_t)1 << (kind))
#define ALL_KINDS UINT64_MAX

struct entry {
    int64_t time; /* or any other number to sort by */
    struct text payload;
    uint8_t kind;
    bool fresh; /* added by the message in hand */
};

/* Every entry of one time, of whatever kind. It lasts until the timeline next changes. */
struct moment {
    int64_t time;
    const struct entry *entries;
    size_t count; /* 0 if nothing was found */
};

/* The index of its first entry of those kinds, or its count if it has none. */
static inline size_t moment_find(struct moment moment, uint64_t kinds)
{
    size_t index = 0;

    while (index < moment.count && !(kinds & KIND_BIT(moment.entries[index].kind)))
        index++;
    return index;
}

struct timeline {
    struct workspace *workspace;
    struct timeline_node *root;
};

/* A timeline with no entries has no record. */
struct timeline timeline_open(struct workspace *workspace, int64_t root_key);

/* The last, or first, moment from `from` to `to` inclusive that has an entry of those kinds. */
struct moment timeline_latest(struct timeline timeline, uint64_t kinds, int64_t from, int64_t to);
struct moment timeline_earliest(struct timeline timeline, uint64_t kinds, int64_t from, int64_t to);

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
void timeline_remove_equal(struct timeline timeline, int64_t time, unsigned kind,
                           struct text payload);

void timeline_clear(struct timeline timeline);
