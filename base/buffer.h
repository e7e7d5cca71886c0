/* buffer.h - bytes that grow at the end. A zeroed buffer is ready for use. */
#pragma once

#include "base/compiler.h"
#include "base/text.h"

#include <stdint.h>

struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra) __attribute__((cold));

/* Returns room for `extra` bytes at the end. The caller adds what it writes there to length. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (extra >= buffer->capacity - buffer->length)
        buffer_grow(buffer, extra);
    return buffer->bytes + buffer->length;
}

/* Takes in what has been written to reserved room, up to `end`. */
static inline void buffer_end_at(struct buffer *buffer, const char *end)
{
    buffer->length = (size_t)(end - buffer->bytes);
}

static inline void buffer_add(struct buffer *buffer, struct text text)
{
    if (text.length)
        memcpy(buffer_reserve(buffer, text.length), text.at, text.length);
    buffer->length += text.length;
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    *buffer_reserve(buffer, 1) = c;
    buffer->length++;
}

static inline void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, (struct text){string, strlen(string)});
}

static inline struct text buffer_text(const struct buffer *buffer)
{
    return buffer->length ? (struct text){buffer->bytes, buffer->length} : NO_TEXT;
}

/* Writes number / 10^places, leaving out zeros at the end of the fraction: (3750, 2) is "37.5". */
void buffer_add_decimal(struct buffer *buffer, int64_t number, int places);

static inline void buffer_add_integer(struct buffer *buffer, int64_t number)
{
    if (number >= 0 && number <= 9)
        buffer_add_char(buffer, (char)('0' + number));
    else
        buffer_add_decimal(buffer, number, 0);
}

/* Writes text from outside for a terminal or a log: control characters and bytes that are not
 * UTF-8 become \xNN. */
void buffer_add_printable(struct buffer *buffer, struct text text);

PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* The contents with a NUL after them, valid until the buffer next changes. */
const char *buffer_string(struct buffer *buffer);

/* Removes the first `length` bytes. */
void buffer_drop(struct buffer *buffer, size_t length);
void buffer_free(struct buffer *buffer);
