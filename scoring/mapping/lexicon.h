/* lexicon.h - a table of short keys, in any letter case, that only grows. A zeroed one is empty.
 * Each key lies in a numbered space, so that one table serves many concepts. */
#pragma once

#include "base/hash_table.h"

#include <stdint.h>

struct lexicon {
    struct hash_table entries;
};

/* Copies the key, and replaces the item that it had. */
void lexicon_put(struct lexicon *lexicon, struct arena *arena, unsigned space, struct text key,
                 const void *item);

/* NULL if the key is not there. */
const void *lexicon_get(const struct lexicon *lexicon, unsigned space, struct text key);

/* The same for any letter case, and fixed, so it may be stored. */
uint32_t lexicon_hash(unsigned space, struct text key);
