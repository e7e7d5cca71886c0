/* phrase.h - free text as words, so that "2L/min N.C." and "2 l min n c" are the same. */
#pragma once

#include "base/compiler.h"
#include "base/text.h"

enum { LONGEST_PHRASE = 100 };

struct phrase {
    char spaced[2 * LONGEST_PHRASE + 1]; /* each word in small letters, and a space after it */
    unsigned char starts[LONGEST_PHRASE + 1];
    char joints[LONGEST_PHRASE]; /* the last punctuation before each word, or a space */
    size_t count;
};

/* A word is a run of letters, a number, or one sign that may carry meaning, such as % ? or <.
 * Other punctuation only separates. False if the text is too long or has no word. */
MUST_CHECK bool phrase_split(struct phrase *phrase, struct text text);

/* Words from `first`, with a space between each and the next. */
static inline struct text phrase_words(const struct phrase *phrase, size_t first, size_t count)
{
    return (struct text){phrase->spaced + phrase->starts[first],
                         (size_t)(phrase->starts[first + count] - phrase->starts[first] - 1)};
}
