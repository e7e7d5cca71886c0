#include "scoring/mapping/phrase.h"

#include "parsers/scan.h"

static bool is_word_letter(char c)
{
    return char_is_letter(c) || (unsigned char)c >= 0x80;
}

static bool is_digit_at(struct text text, size_t at)
{
    return at < text.length && char_is_digit(text.at[at]);
}

/* The length of the word at that place, or 0 at a separator. */
static size_t word_length(struct text text, size_t start)
{
    size_t end = start;
    char c = text.at[start];
    /* A minus sign and a point belong to a number, but not in "COVID-19" or "No.2". */
    bool follows_word =
        start && (is_word_letter(text.at[start - 1]) || is_digit_at(text, start - 1));

    if (is_word_letter(c)) {
        while (end < text.length && is_word_letter(text.at[end]))
            end++;
    } else if (char_is_digit(c) ||
               ((c == '-' || c == '.') && !follows_word && is_digit_at(text, start + 1))) {
        for (end++; end < text.length; end++) {
            bool point = text.at[end] == '.' || text.at[end] == ',';

            if (!is_digit_at(text, point ? end + 1 : end))
                break;
        }
    } else if (!c || !strchr(" \t-_/.,:;()[]&'@=", c)) {
        end++;
    }
    return end - start;
}

bool phrase_split(struct phrase *phrase, struct text text)
{
    size_t used = 0;
    char joint = ' ';

    phrase->count = 0;
    if (text.length > LONGEST_PHRASE)
        return false;
    for (size_t at = 0; at < text.length;) {
        size_t length = word_length(text, at);

        if (!length) {
            if (text.at[at] != ' ')
                joint = text.at[at];
            at++;
            continue;
        }
        phrase->joints[phrase->count] = joint;
        joint = ' ';
        phrase->starts[phrase->count++] = (unsigned char)used;
        for (; length; length--, at++)
            phrase->spaced[used++] =
                (char)(char_is_letter(text.at[at]) ? text.at[at] | 0x20 : text.at[at]);
        phrase->spaced[used++] = ' ';
    }
    phrase->starts[phrase->count] = (unsigned char)used;
    return phrase->count > 0;
}
