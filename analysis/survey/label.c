#include "analysis/survey/label.h"

#include "parsers/scan.h"
#include "scoring/mapping/phrase.h"

static void add_phrase(struct buffer *words, struct text text)
{
    struct phrase phrase;

    if (phrase_split(&phrase, text_head(text, LONGEST_PHRASE)))
        buffer_printf(words, " %.*s |", TEXT_ARGS(phrase_words(&phrase, 0, phrase.count)));
}

void label_add_words(struct buffer *words, struct text text)
{
    char spaced[2 * LONGEST_PHRASE];
    size_t length = 0;

    for (size_t i = 0; i < text.length && i < LONGEST_PHRASE; i++) {
        char c = text.at[i];

        if (text_is_any_case(text_head(text_skip(text, i), strlen("/min")), "/min") &&
            !text_is_any_case(text_head(text_skip(text, i), strlen("/minute")), "/minute")) {
            i += strlen("min");
            continue;
        }
        if (i && c >= 'A' && c <= 'Z' && char_upper(text.at[i - 1]) != text.at[i - 1])
            spaced[length++] = ' ';
        spaced[length++] = c;
    }
    add_phrase(words, text);
    add_phrase(words, (struct text){spaced, length});
}

/* Whether the words, from label_add_words(), hold the phrase, with nothing else if it must be
 * alone. */
static bool has_phrase(struct text words, struct text phrase, bool alone)
{
    for (struct text rest = words; rest.length;) {
        const char *found = memmem(rest.at, rest.length, phrase.at, phrase.length);

        if (!found)
            break;
        if (found[-1] == ' ' && found[phrase.length] == ' ' &&
            (!alone ||
             ((found == words.at + 1 || found[-2] == '|') && found[phrase.length + 1] == '|')))
            return true;
        rest = text_skip(rest, (size_t)(found - rest.at) + 1);
    }
    return false;
}

bool label_has_any(struct label label, struct text phrases)
{
    while (phrases.length) {
        struct text phrase = text_split(&phrases, '|');

        if (text_starts_with(phrase, TEXT("=")) ? has_phrase(label.name, text_skip(phrase, 1), true)
                                                : has_phrase(label.words, phrase, false))
            return true;
    }
    return false;
}

bool words_have_any(struct text words, struct text phrases)
{
    return label_has_any((struct label){words, words}, phrases);
}

bool phrases_have_word(struct text phrases, struct text word)
{
    while (phrases.length) {
        struct text phrase = text_split(&phrases, '|');

        for (phrase = text_skip(phrase, phrase.at[0] == '='); phrase.length;) {
            if (text_equal(text_split(&phrase, ' '), word))
                return true;
        }
    }
    return false;
}
