#include "base/text.h"

static int folded(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool text_equal_any_case(struct text a, struct text b)
{
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++) {
        if (a.at[i] != b.at[i] && folded(a.at[i]) != folded(b.at[i]))
            return false;
    }
    return true;
}

bool text_is_any_case(struct text text, const char *string)
{
    return text_equal_any_case(text, text_of(string));
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

struct text text_trim(struct text text)
{
    while (text.length && is_blank(text.at[0]))
        text = text_skip(text, 1);
    while (text.length && is_blank(text.at[text.length - 1]))
        text.length--;
    return text;
}

struct text text_split(struct text *rest, char separator)
{
    const char *found = rest->length ? memchr(rest->at, separator, rest->length) : NULL;
    struct text first = found ? text_head(*rest, (size_t)(found - rest->at)) : *rest;

    *rest = text_skip(*rest, first.length + 1);
    return first;
}
