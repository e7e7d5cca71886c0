/* random.h - repeatable random numbers (xoshiro256++, by Blackman and Vigna). Not for secrets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct random {
    uint64_t state[4];
};

struct random random_seeded(uint64_t seed);

static inline uint64_t random_rotate(uint64_t bits, int by)
{
    return bits << by | bits >> (64 - by);
}

static inline uint64_t random_bits(struct random *random)
{
    uint64_t *s = random->state;
    uint64_t result = random_rotate(s[0] + s[3], 23) + s[0];
    uint64_t shifted = s[1] << 17;

    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = random_rotate(s[3], 45);
    return result;
}

/* From 0 to limit - 1. The bias, limit / 2^64, is too small to show. */
static inline size_t random_below(struct random *random, size_t limit)
{
    return (size_t)((unsigned __int128)random_bits(random) * limit >> 64);
}

/* Above 0 and below 1. */
double random_uniform(struct random *random);
double random_normal(struct random *random);
double random_beta(struct random *random, double a, double b);

void random_shuffle(struct random *random, void *items, size_t count, size_t size);
