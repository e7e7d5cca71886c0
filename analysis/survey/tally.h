/* tally.h - counts of distinct texts, in any letter case, up to a limit. */
#pragma once

#include "scoring/mapping/lexicon.h"

/* What a set of tallies lives in. A zeroed one is ready for use. */
struct tally_pool {
    struct arena arena;
    struct lexicon index;
    unsigned tallies;
};

struct tally_row {
    struct text key; /* as first seen; also a string */
    uint64_t count;
    size_t order; /* of first appearance */
    void *detail; /* the caller's */
};

/* A zeroed tally is empty. */
struct tally {
    struct tally_row **items;
    size_t count, capacity;
    uint64_t overflow; /* occurrences of texts past the limit */
    unsigned number;
};

/* Counts one occurrence. Returns NULL if the text is new and the tally has `limit` others. */
struct tally_row *tally_add(struct tally_pool *pool, struct tally *tally, struct text key,
                            size_t limit);

/* NULL if the text has not been counted. */
const struct tally_row *tally_find(const struct tally_pool *pool, const struct tally *tally,
                                   struct text key);

/* The most frequent first, then in order of appearance. */
void tally_sort(struct tally *tally);
