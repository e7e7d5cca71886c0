/* hash.h - XXH3, whose output is fixed across versions and machines, so hashes can be stored. */
#pragma once

#include "base/text.h"

#include <stdint.h>
#include <xxhash.h>

static inline uint64_t hash_text(struct text text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.at, text.length, seed);
}
