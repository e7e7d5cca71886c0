#include "base/buffer.h"

#include "base/memory.h"
#include "base/utf8.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_grow(struct buffer *buffer, size_t extra)
{
    assert(buffer->length <= buffer->capacity);
    if (extra > SIZE_MAX / 4 - buffer->length)
        out_of_memory();
    buffer->capacity = GREATER(buffer->length + extra + 64, 2 * buffer->capacity);
    buffer->bytes = xreallocarray(buffer->bytes, buffer->capacity, 1);
}

void buffer_add_decimal(struct buffer *buffer, int64_t number, int places)
{
    char digits[48];
    char *end = digits + sizeof digits;
    char *at = end;
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;

    assert(places >= 0 && (size_t)places < sizeof digits - sizeof "-0.");
    for (; places >= 3 && rest % 1000 == 0; places -= 3)
        rest /= 1000;
    for (; places > 0 && rest % 10 == 0; places--)
        rest /= 10;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
        if (--places == 0)
            *--at = '.';
    } while (rest || places >= 0);
    if (number < 0)
        *--at = '-';
    buffer_add(buffer, (struct text){at, (size_t)(end - at)});
}

void buffer_add_printable(struct buffer *buffer, struct text text)
{
    while (text.length) {
        size_t length = utf8_character_length(text);
        unsigned char first = (unsigned char)text.at[0];
        bool c1_control = length == 2 && first == 0xc2 && (unsigned char)text.at[1] < 0xa0;

        if (length == 0 || first < ' ' || first == 0x7f || c1_control) {
            buffer_printf(buffer, "\\x%02x", first);
            length = 1;
        } else {
            buffer_add(buffer, text_head(text, length));
        }
        text = text_skip(text, length);
    }
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    size_t room = 128;

    for (;;) {
        va_list arguments;

        va_start(arguments, format);
        int length = vsnprintf(buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length < room) {
            buffer->length += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

const char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->bytes;
}

void buffer_drop(struct buffer *buffer, size_t length)
{
    struct text rest = text_skip(buffer_text(buffer), length);

    if (rest.length)
        memmove(buffer->bytes, rest.at, rest.length);
    buffer->length = rest.length;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
