/* pack.h - numbers and text as compact bytes for storage, the same on every machine. */
#pragma once

#include "base/buffer.h"

#include <endian.h>

/* Seven bits a byte, least significant first. */
static inline void pack_unsigned(struct buffer *out, uint64_t number)
{
    char *start = buffer_reserve(out, 10);
    char *at = start;

    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    out->length += (size_t)(at - start);
}

static inline void pack_signed(struct buffer *out, int64_t number)
{
    pack_unsigned(out, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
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
    in->rest = text_skip(in->rest, length);
    return bytes;
}

static inline uint64_t unpack_unsigned(struct unpacker *in)
{
    uint64_t number = 0;

    for (size_t i = 0; i < in->rest.length && i < 10; i++) {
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
