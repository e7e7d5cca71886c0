/* timeline_node.h - a node of a timeline's tree, and its stored form. For timeline.c alone. */
#pragma once

#include "scoring/state/records/timeline.h"

/* Holds the times from its own up to the next branch's. The first also holds all earlier ones. */
struct branch {
    int64_t time;
    uint64_t kinds;
    int64_t key;
    struct timeline_node *node; /* once loaded */
};

struct timeline_node {
    struct record record;
    unsigned level; /* 0 for a leaf */
    bool is_root;
    uint64_t kinds;
    struct entries {
        struct entry *items;
        size_t count, capacity;
    } entries;
    size_t payload_bytes; /* of all the entries */
    /* The first so many entries are still as they were read from `packed`, where their payloads
     * lie, so they need not be packed again. */
    size_t untouched;
    const char *packed;
    struct branches {
        struct branch *items;
        size_t count, capacity;
    } branches;
};

extern const struct record_class timeline_node_class;
