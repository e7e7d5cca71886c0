#include "base/utf8.h"

#include "base/compiler.h"

/* The Unicode Standard, table 3-7. Bytes after the second are always 80 to BF. */
static const struct {
    unsigned char first_low, first_high, second_low, second_high, length;
} sequences[] = {
    {0xc2, 0xdf, 0x80, 0xbf, 2}, {0xe0, 0xe0, 0xa0, 0xbf, 3}, {0xe1, 0xec, 0x80, 0xbf, 3},
    {0xed, 0xed, 0x80, 0x9f, 3}, {0xee, 0xef, 0x80, 0xbf, 3}, {0xf0, 0xf0, 0x90, 0xbf, 4},
    {0xf1, 0xf3, 0x80, 0xbf, 4}, {0xf4, 0xf4, 0x80, 0x8f, 4},
};

size_t utf8_character_length(struct text text)
{
    const unsigned char *bytes = (const unsigned char *)text.at;

    if (text.length == 0 || bytes[0] < 0x80)
        return text.length ? 1 : 0;
    for (size_t i = 0; i < COUNT_OF(sequences); i++) {
        size_t length = sequences[i].length;

        if (bytes[0] < sequences[i].first_low || bytes[0] > sequences[i].first_high)
            continue;
        if (text.length < length || bytes[1] < sequences[i].second_low ||
            bytes[1] > sequences[i].second_high)
            return 0;
        for (size_t k = 2; k < length; k++) {
            if ((bytes[k] & 0xc0) != 0x80)
                return 0;
        }
        return length;
    }
    return 0;
}

unsigned utf8_code_point(struct text character)
{
    unsigned point = (unsigned char)character.at[0];

    if (character.length > 1)
        point &= 0x7fU >> character.length;
    for (size_t i = 1; i < character.length; i++)
        point = point << 6 | ((unsigned char)character.at[i] & 0x3fU);
    return point;
}

bool utf8_is_ascii(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.at[i] & 0x80)
            return false;
    }
    return true;
}
