/* hl7_split.h - finds the messages in a file's bytes or in one MLLP frame, which may hold a batch.
 *
 *     struct hl7_piece piece;
 *     while (hl7_split_next(&rest, &piece))
 *         if (piece.is_message) ...
 *
 * Line ends of any kind, blank lines, byte-order marks, MLLP bytes and the batch segments (FHS,
 * BHS, BTS and FTS) are passed over. */
#pragma once

#include "base/buffer.h"

struct hl7_piece {
    struct text bytes;   /* never empty; without its last line end */
    bool is_message;     /* it starts with MSH; otherwise it is stray text between messages */
    bool tidy;           /* each of its lines ends in one CR, the last one included */
    size_t lines_before; /* line ends passed over to reach it */
    size_t lines_taken;  /* all the line ends taken from *rest */
};

/* Takes the next piece from *rest. Returns false, with only lines_taken set, if there is none. */
bool hl7_split_next(struct text *rest, struct hl7_piece *piece);

/* The same, passing over stray text. */
static inline bool hl7_split_next_message(struct text *rest, struct hl7_piece *piece)
{
    while (hl7_split_next(rest, piece)) {
        if (piece->is_message)
            return true;
    }
    return false;
}

/* Writes a message with one CR after each segment, and no blank lines. */
void hl7_add_tidied(struct buffer *out, struct text message);

/* Whether a character may be a delimiter: ASCII punctuation. */
static inline bool hl7_can_delimit(char c)
{
    return (c > ' ' && c < '0') || (c > '9' && c < 'A') || (c > 'Z' && c < 'a') ||
           (c > 'z' && c <= '~');
}

/* Passes over what may precede a segment: control characters, spaces and byte-order marks. */
static inline struct text hl7_skip_filler(struct text text)
{
    while (text.length) {
        unsigned char c = (unsigned char)text.at[0];

        if (c > ' ' && (c != 0xEF || !text_starts_with(text, TEXT("\xEF\xBB\xBF"))))
            break;
        text = text_skip(text, c == 0xEF ? 3 : 1);
    }
    return text;
}
