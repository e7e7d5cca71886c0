/* label.h - looks for phrases in what a sender calls something.
 *
 * A list of phrases has bars between them, and each is written as scoring/mapping/phrase.h splits
 * it: "spo 2|sats". One that starts with = must be the whole of a name. */
#pragma once

#include "base/buffer.h"

/* Adds two spellings of a text, each ended by a bar: its words as they are, and with "HeartRate"
 * taken as two and the unit "/min" left out. */
void label_add_words(struct buffer *words, struct text text);

/* The words of a code and its name. */
struct label {
    struct text words;
    struct text name; /* those of the name alone, or of the code if it has none */
};

bool label_has_any(struct label label, struct text phrases);
bool words_have_any(struct text words, struct text phrases);
bool phrases_have_word(struct text phrases, struct text word);
