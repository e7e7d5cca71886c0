#include "parsers/hl7/hl7_split.h"

#include "parsers/hl7/byte_block.h"

enum { END_OF_FRAME = 0x1C };

/* The filler between one segment and the next. */
struct gap {
    struct text after;
    size_t line_ends;
    bool ends_frame;
    bool is_one_cr;
};

static inline struct gap measure_gap(struct text text)
{
    struct gap gap = {hl7_skip_filler(text)};
    size_t length = text.length - gap.after.length;

    gap.is_one_cr = length == 1 && text.at[0] == '\r';
    for (size_t i = 0; i < length; i++) {
        char c = text.at[i];

        gap.line_ends += c == '\r' || (c == '\n' && (i == 0 || text.at[i - 1] != '\r'));
        gap.ends_frame |= c == END_OF_FRAME;
    }
    return gap;
}

static inline bool starts_message(struct text text)
{
    return text.length > 3 && memcmp(text.at, "MSH", 3) == 0 && hl7_can_delimit(text.at[3]);
}

static inline bool starts_batch_segment(struct text text)
{
    if (text.length < 3 || text.at[2] != 'S' || (text.at[0] != 'F' && text.at[0] != 'B') ||
        (text.at[1] != 'H' && text.at[1] != 'T'))
        return false;
    return text.length == 3 || hl7_can_delimit(text.at[3]) || (unsigned char)text.at[3] <= ' ';
}

static size_t line_length(struct text text)
{
    size_t length = 0;

    while (length < text.length && text.at[length] != '\r' && text.at[length] != '\n')
        length++;
    return length;
}

/* Files that were joined without a line end leave a header in the middle of a line. To be told
 * from quoted text, it must have the usual delimiters and a message type. */
static bool starts_joined_message(struct text text)
{
    enum { LONGEST_HEADER = 600, TYPE_FIELD = 9 };

    if (!text_starts_with(text, TEXT("MSH|^~\\&")))
        return false;
    text = text_head(text, line_length(text_head(text, LONGEST_HEADER)));
    for (int field = 1; field < TYPE_FIELD; field++)
        text_split(&text, '|');
    return text.length > 3 && text.at[0] >= 'A' && text.at[0] <= 'Z' &&
           (text.at[3] == '^' || text.at[3] == '|');
}

/* The next byte, from `offset` on, at which a piece might end: a control character, or the
 * backslash of a header. */
static inline size_t next_stop(struct text text, size_t offset)
{
    for (; offset < text.length; offset += BLOCK_LENGTH) {
        struct byte_block block =
            block_load((struct text){text.at + offset, text.length - offset}, ' ');

        for (uint32_t stops = block_unprintable(block) | block_equal(block, '\\'); stops;
             stops &= stops - 1) {
            size_t at = offset + first_bit(stops);

            if ((unsigned char)text.at[at] < 0x80 && text.at[at] != '\t')
                return at;
        }
    }
    return text.length;
}

static bool ends_piece(const struct gap *gap)
{
    return !gap->after.length || starts_message(gap->after) ||
           (gap->line_ends && (gap->ends_frame || starts_batch_segment(gap->after)));
}

/* Takes up to the next message or batch segment, or with `one_line` up to the next line. */
static void take_piece(struct text *rest, struct hl7_piece *piece, bool one_line)
{
    const size_t backslash = strlen("MSH|^~");
    struct text text = *rest;

    piece->tidy = true;
    for (size_t at = next_stop(text, 0); at < text.length; at = next_stop(text, at)) {
        if (text.at[at] == '\\') {
            if (at > backslash && starts_joined_message(text_skip(text, at - backslash))) {
                text.length = at - backslash;
                break;
            }
            at++;
            continue;
        }

        struct gap gap = measure_gap(text_skip(text, at));
        piece->lines_taken += gap.line_ends;
        if (ends_piece(&gap) || (one_line && gap.line_ends)) {
            piece->bytes = text_head(text, at);
            piece->tidy &= text.at[at] == '\r';
            *rest = gap.after;
            return;
        }
        piece->tidy &= gap.is_one_cr || !gap.line_ends;
        at = text.length - gap.after.length;
    }
    *rest = text_skip(*rest, text.length);
    if (rest->length && text.length > 3 && !memcmp(text.at + text.length - 3, "\xEF\xBB\xBF", 3))
        text.length -= 3;
    piece->bytes = text;
    piece->tidy = false;
}

bool hl7_split_next(struct text *rest, struct hl7_piece *piece)
{
    struct gap gap = measure_gap(*rest);

    *rest = gap.after;
    *piece = (struct hl7_piece){.lines_taken = gap.line_ends};
    while (starts_batch_segment(*rest))
        take_piece(rest, piece, true);
    if (!rest->length)
        return false;
    piece->lines_before = piece->lines_taken;
    piece->is_message = starts_message(*rest);
    take_piece(rest, piece, false);
    return true;
}

void hl7_add_tidied(struct buffer *out, struct text message)
{
    for (message = hl7_skip_filler(message); message.length; message = hl7_skip_filler(message)) {
        size_t length = next_stop(message, 0);

        while (length < message.length && message.at[length] != '\r' && message.at[length] != '\n')
            length = next_stop(message, length + 1);
        buffer_add(out, text_head(message, length));
        buffer_add_char(out, '\r');
        message = text_skip(message, length);
    }
}
