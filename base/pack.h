/* pack.h - numbers and text as compact bytes for storage, the same on every machine. */
#pragma once

#include "base/buffer.h"

#include <endian.h>

enum { LONGEST_PACKED_NUMBER = 10 };

/* Enough for every number in a struct, since none packs to more than twice its size. */
#define PACKED_ROOM(object) (2 * sizeof(object))

/* Seven bits a byte, least significant first. Returns the end. A loop that packs many numbers
 * reserves room once and calls this. */
static inline char *put_unsigned(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

/* Keeps small negative numbers short. */
static inline uint64_t zigzag(int64_t number)
{
    uint64_t doubled = (uint64_t)number * 2;

    return number < 0 ? ~doubled : doubled;
}

static inline char *put_signed(char *at, int64_t number)
{
    return put_unsigned(at, zigzag(number));
}

static inline void pack_unsigned(struct buffer *out, uint64_t number)
{
    buffer_end_at(out, put_unsigned(buffer_reserve(out, LONGEST_PACKED_NUMBER), number));
}

static inline void pack_signed(struct buffer *out, int64_t number)
{
    pack_unsigned(out, zigzag(number));
}

/* Eight bytes, for values that are read far more often than they are written. */
static inline char *put_word(char *at, uint64_t word)
{
    word = htole64(word);
    return mempcpy(at, &word, sizeof word);
}

static inline uint64_t word_at(const char *at)
{
    uint64_t word = 0;

    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

static inline void pack_word(struct buffer *out, uint64_t word)
{
    buffer_end_at(out, put_word(buffer_reserve(out, sizeof word), word));
}

/* Four bytes, for values that are seldom small. */
static inline char *put_hash(char *at, uint32_t hash)
{
    hash = htole32(hash);
    return mempcpy(at, &hash, sizeof hash);
}

static inline void pack_hash(struct buffer *out, uint32_t hash)
{
    buffer_end_at(out, put_hash(buffer_reserve(out, sizeof hash), hash));
}

static inline char *put_text(char *at, struct text text)
{
    at = put_unsigned(at, text.length);
    return text.length ? mempcpy(at, text.at, text.length) : at;
}

static inline void pack_double(struct buffer *out, double number)
{
    uint64_t bits = 0;

    memcpy(&bits, &number, sizeof bits);
    /* Reversed, so that zero and whole numbers are short. */
    pack_unsigned(out, __builtin_bswap64(bits));
}

static inline void pack_text(struct buffer *out, struct text text)
{
    pack_unsigned(out, text.length);
    buffer_add(out, text);
}

/* Reading past the end yields zeros and sets `damaged`, so a caller checks once, afterwards. */
struct unpacker {
    struct text rest;
    bool damaged;
};

static inline struct text unpack_bytes(struct unpacker *in, size_t length)
{
    if (length > in->rest.length) {
        *in = (struct unpacker){NO_TEXT, true};
        return NO_TEXT;
    }

    struct text bytes = {in->rest.at, length};
    in->rest = (struct text){bytes.at + length, in->rest.length - length};
    return bytes;
}

static ALWAYS_INLINE uint64_t unpack_unsigned(struct unpacker *in)
{
    const unsigned char *at = (const unsigned char *)in->rest.at;
    uint64_t number = 0;

    /* Unrolled, the shifts are constants, and each length of number has a branch of its own. */
#pragma GCC unroll 10
    for (size_t i = 0; i < LONGEST_PACKED_NUMBER; i++) {
        if (__builtin_expect(i == in->rest.length, false))
            break;
        number |= (uint64_t)(at[i] & 0x7f) << (7 * i);
        if (__builtin_expect(at[i] < 0x80, true)) {
            in->rest = (struct text){in->rest.at + i + 1, in->rest.length - i - 1};
            return number;
        }
    }
    *in = (struct unpacker){NO_TEXT, true};
    return 0;
}

/* A number that must be less than `limit`, such as an enum or a count. */
static inline uint32_t unpack_below(struct unpacker *in, size_t limit)
{
    uint64_t number = unpack_unsigned(in);

    if (number < limit && number <= UINT32_MAX)
        return (uint32_t)number;
    in->damaged = true;
    return 0;
}

static inline int64_t unpack_signed(struct unpacker *in)
{
    uint64_t number = unpack_unsigned(in);

    return (int64_t)(number & 1 ? ~(number >> 1) : number >> 1);
}

static inline uint32_t unpack_hash(struct unpacker *in)
{
    uint32_t hash = 0;
    struct text bytes = unpack_bytes(in, sizeof hash);

    if (bytes.length)
        memcpy(&hash, bytes.at, sizeof hash);
    return le32toh(hash);
}

static inline uint64_t unpack_word(struct unpacker *in)
{
    struct text bytes = unpack_bytes(in, sizeof(uint64_t));

    return bytes.length ? word_at(bytes.at) : 0;
}

static inline double unpack_double(struct unpacker *in)
{
    uint64_t bits = __builtin_bswap64(unpack_unsigned(in));
    double number = 0;

    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Points into the packed bytes. */
static inline struct text unpack_text(struct unpacker *in)
{
    return unpack_bytes(in, unpack_unsigned(in));
}
