/* spelling.h - finds the name that a mistyped word was meant to be. */
#pragma once

#include <stdbool.h>

/* Whichever name is more like the word; the first if neither is. */
const char *spelling_nearer(const char *word, const char *first, const char *second);

/* Whether a few slips could have made the word from the name, so that it is worth suggesting. */
bool spelling_is_near(const char *word, const char *name);
