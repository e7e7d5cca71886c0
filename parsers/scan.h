/* scan.h - the smallest steps of reading text from its start. */
#pragma once

#include "base/text.h"

static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool char_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline char char_upper(char c)
{
    return (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
}

/* Takes the character if the text starts with it. */
static inline bool scan_char(struct text *rest, char c)
{
    if (!rest->length || rest->at[0] != c)
        return false;
    *rest = (struct text){rest->at + 1, rest->length - 1};
    return true;
}

/* Takes the digits that start the text, if there are any. */
static inline struct text scan_digits(struct text *rest)
{
    struct text digits = {rest->at, 0};

    while (digits.length < rest->length && char_is_digit(rest->at[digits.length]))
        digits.length++;
    *rest = text_skip(*rest, digits.length);
    return digits;
}
