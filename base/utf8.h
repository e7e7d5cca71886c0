/* utf8.h - finds where a well-formed UTF-8 character ends. */
#pragma once

#include "base/text.h"

/* The length in bytes of the character that starts the text, or 0 if it is not well formed. */
size_t utf8_character_length(struct text text);

/* At most the first `length` bytes, cut between characters. */
static inline struct text utf8_head(struct text text, size_t length)
{
    while (length && length < text.length && (text.at[length] & 0xC0) == 0x80)
        length--;
    return text_head(text, length);
}

/* `character` is exactly one well-formed character. */
unsigned utf8_code_point(struct text character);

bool utf8_is_ascii(struct text text);
