#include "parsers/spelling.h"

#include "base/compiler.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 64 };

/* Levenshtein's distance, ignoring letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_WORD), b_length = strnlen(b, LONGEST_WORD);
    size_t row[LONGEST_WORD + 1];

    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 0; j < b_length; j++) {
            size_t changed =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));

            diagonal = row[j + 1];
            row[j + 1] = LESSER(changed, LESSER(row[j], row[j + 1]) + 1);
        }
    }
    return row[b_length];
}

/* A word that is part of a name, or has it as a part, is as near as one slip. */
static size_t unlikeness(const char *word, const char *name)
{
    size_t distance = edit_distance(word, name);
    bool part = strlen(word) > 2 && (strcasestr(name, word) || strcasestr(word, name));

    return part ? LESSER(distance, 1) : distance;
}

const char *spelling_nearer(const char *word, const char *first, const char *second)
{
    return unlikeness(word, second) < unlikeness(word, first) ? second : first;
}

/* Two letters swapped count as two slips. */
bool spelling_is_near(const char *word, const char *name)
{
    size_t length = strnlen(word, LONGEST_WORD);

    return unlikeness(word, name) <= (length < 4 ? 1 : GREATER(length / 3, (size_t)2));
}
