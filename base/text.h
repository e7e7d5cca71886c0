/* text.h - a borrowed run of bytes. It has no terminator, and `at` may be NULL when it is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct text {
    const char *at;
    size_t length;
};

#define TEXT(literal) ((struct text){"" literal, sizeof(literal) - 1})
#define NO_TEXT ((struct text){"", 0})

/* The arguments for a "%.*s" in a format. */
#define TEXT_ARGS(text) (int)(text).length, (text).length ? (text).at : ""

static inline struct text text_of(const char *string)
{
    return string ? (struct text){string, strlen(string)} : NO_TEXT;
}

static inline bool text_equal(struct text a, struct text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.at, b.at, a.length) == 0);
}

static inline bool text_is(struct text text, const char *string)
{
    return text_equal(text, text_of(string));
}

/* At most the first `length` bytes. */
static inline struct text text_head(struct text text, size_t length)
{
    return (struct text){text.at, text.length < length ? text.length : length};
}

/* What follows the first `length` bytes. */
static inline struct text text_skip(struct text text, size_t length)
{
    return length < text.length ? (struct text){text.at + length, text.length - length} : NO_TEXT;
}

static inline bool text_starts_with(struct text text, struct text prefix)
{
    return text_equal(text_head(text, prefix.length), prefix);
}

/* Equality that ignores the case of ASCII letters. */
bool text_equal_any_case(struct text a, struct text b);
bool text_is_any_case(struct text text, const char *string);

/* Without spaces and tabs at either end. */
struct text text_trim(struct text text);

/* Returns what precedes the first separator, or all of it, and leaves the remainder in *rest. */
struct text text_split(struct text *rest, char separator);
