/* byte_block.h - compares 32 bytes at once. Bit n of a result stands for byte n.
 * Scanning HL7 a byte at a time instead costs `acuity score` 12% more instructions. */
#pragma once

#include "base/text.h"

#include <stdint.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

enum { BLOCK_LENGTH = 32 };

typedef signed char byte_vector __attribute__((vector_size(BLOCK_LENGTH / 2)));

struct byte_block {
    byte_vector low, high;
};

/* The first bytes of a text that is not empty, followed by `padding` if it is short. */
static inline struct byte_block block_load(struct text text, char padding)
{
    struct byte_block block;
    char padded[BLOCK_LENGTH];

    if (text.length < BLOCK_LENGTH) {
        memset(padded, padding, sizeof padded);
        text.at = memcpy(padded, text.at, text.length);
    }
    memcpy(&block.low, text.at, sizeof block.low);
    memcpy(&block.high, text.at + sizeof block.low, sizeof block.high);
    return block;
}

static inline uint32_t vector_bits(byte_vector truths)
{
#if defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)truths);
#else
    uint32_t bits = 0;

    for (size_t i = 0; i < sizeof truths; i++)
        bits |= (uint32_t)(truths[i] & 1) << i;
    return bits;
#endif
}

static inline uint32_t block_equal(struct byte_block block, char c)
{
    return vector_bits(block.low == (signed char)c) | vector_bits(block.high == (signed char)c)
                                                          << 16;
}

/* Control characters, and bytes that are not ASCII. */
static inline uint32_t block_unprintable(struct byte_block block)
{
    return vector_bits(block.low < ' ') | vector_bits(block.high < ' ') << 16;
}

/* `bits` must not be 0. */
static inline size_t first_bit(uint32_t bits)
{
    return (size_t)__builtin_ctz(bits);
}
