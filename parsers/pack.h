/* pack.h - numbers and text as compact bytes for storage, the same on every machine. */
#pragma once

#include "base/buffer.h"

#include <endian.h>

enum { LONGEST_PACKED_NUMBER = 10 };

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

static inline void pack_unsigned(struct buffer *out, uint64_t number)
{
    char *start = buffer_reserve(out, LONGEST_PACKED_NUMBER);
    size_t length = out->length;

    out->length = length + (size_t)(put_unsigned(start, number) - start);
}

static inline void pack_signed(struct buffer *out, int64_t number)
{
    pack_unsigned(out, zigzag(number));
}

/* Eight bytes, for values that are read far more often than they are written. */
static inline void pack_word(struct buffer *out, uint64_t word)
{
    word = htole64(word);
    buffer_add(out, (struct text){(const char *)&word, sizeof word});
}

/* Four bytes, for values that are seldom small. */
static inline void pack_hash(struct buffer *out, uint32_t hash)
{
    hash = htole32(hash);
    buffer_add(out, (struct text){(const char *)&hash, sizeof hash});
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

static inline uint64_t unpack_unsigned(struct unpacker *in)
{
    uint64_t number = 0;

    if (__builtin_expect(in->rest.length && (unsigned char)in->rest.at[0] < 0x80, true))
        return (unsigned char)unpack_bytes(in, 1).at[0];
    for (size_t i = 0; i < in->rest.length && i < LONGEST_PACKED_NUMBER; i++) {
        unsigned char byte = (unsigned char)in->rest.at[i];

        number |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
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
    uint64_t word = 0;
    struct text bytes = unpack_bytes(in, sizeof word);

    if (bytes.length)
        memcpy(&word, bytes.at, sizeof word);
    return le64toh(word);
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
