/* fuzz.h - what every libFuzzer target has. Beside crashes, each checks its parser's promises. */
#pragma once

#include "base/utf8.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require(condition, #condition, __LINE__)

static inline void require(bool holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s does not hold\n", line, condition);
        abort();
    }
}

static inline bool is_utf8(struct text text)
{
    while (text.length && utf8_character_length(text))
        text = text_skip(text, utf8_character_length(text));
    return !text.length;
}

/* Whether the text could be put in a field without ending its field, its segment or its frame. */
static inline bool is_one_field(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if ((unsigned char)text.at[i] < ' ' || text.at[i] == '|')
            return false;
    }
    return is_utf8(text);
}
