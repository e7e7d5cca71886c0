#include "parsers/hl7/mllp.h"

#include <assert.h>

enum { START_BYTE = 0x0b, END_BYTE = 0x1c };

static bool is_line_end(char c)
{
    return c == '\r' || c == '\n';
}

static bool starts_message(struct text text)
{
    if (text_starts_with(text, TEXT("\xef\xbb\xbf")))
        text = text_skip(text, 3);
    text = text_head(text, 3);
    return text_is(text, "MSH") || text_is(text, "FHS") || text_is(text, "BHS");
}

/* A start byte before a header means that the sender gave up on what came earlier. Any other is
 * text: word processors use it as a line break. */
static struct text after_last_start(struct text frame)
{
    struct text rest = frame;

    for (const char *at; rest.length && (at = memchr(rest.at, START_BYTE, rest.length));) {
        rest = text_skip(rest, (size_t)(at - rest.at) + 1);
        if (starts_message(rest))
            frame = rest;
    }
    return frame;
}

/* Of a frame that is too large, only the start is kept, so that it can be refused by name. */
static void keep(struct mllp_reader *reader, struct text bytes, size_t largest)
{
    struct buffer *partial = &reader->partial;

    if (!reader->oversized && partial->length + bytes.length > largest) {
        struct buffer head = {0};

        buffer_add(&head, text_head(buffer_text(partial), MLLP_KEPT_HEAD));
        buffer_free(partial);
        *partial = head;
        reader->oversized = true;
    }
    assert(!reader->oversized || partial->length <= MLLP_KEPT_HEAD);
    buffer_add(partial,
               reader->oversized ? text_head(bytes, MLLP_KEPT_HEAD - partial->length) : bytes);
}

/* The offset of the first end byte that a line end follows, or that is the last byte read so far.
 * With neither, the length of the input. */
static size_t find_end(struct text input)
{
    for (size_t from = 0; from < input.length;) {
        const char *at = memchr(input.at + from, END_BYTE, input.length - from);

        if (!at)
            break;
        from = (size_t)(at - input.at) + 1;
        if (from == input.length || is_line_end(at[1]))
            return from - 1;
    }
    return input.length;
}

/* Takes input that is inside a frame, and is true if the frame ended there. */
static bool read_body(struct mllp_reader *reader, struct text *input, size_t largest,
                      struct text *body)
{
    assert(reader->inside && input->length);
    if (reader->after_end_byte) {
        reader->after_end_byte = false;
        if (is_line_end(input->at[0])) {
            *input = text_skip(*input, 1);
            *body = buffer_text(&reader->partial);
            return true;
        }
        keep(reader, TEXT("\x1c"), largest);
    }

    size_t end = find_end(*input);
    bool whole = end + 1 < input->length;

    *body = text_head(*input, end);
    reader->after_end_byte = end + 1 == input->length;
    *input = text_skip(*input, end + 2);
    if (!whole || reader->partial.length || body->length > largest) {
        keep(reader, *body, largest);
        *body = buffer_text(&reader->partial);
    }
    return whole;
}

bool mllp_read(struct mllp_reader *reader, struct text *input, size_t largest,
               struct mllp_frame *frame)
{
    for (;;) {
        struct text body;

        if (!reader->inside) {
            const char *start = input->length ? memchr(input->at, START_BYTE, input->length) : NULL;

            mllp_reader_free(reader);
            reader->inside = start != NULL;
            *input = start ? text_skip(*input, (size_t)(start - input->at) + 1) : NO_TEXT;
        }
        if (!input->length || !read_body(reader, input, largest, &body))
            return false;
        reader->inside = false;
        *frame = (struct mllp_frame){after_last_start(body), reader->oversized};
        if (body.length)
            return true;
    }
}

void mllp_reader_free(struct mllp_reader *reader)
{
    buffer_free(&reader->partial);
    *reader = (struct mllp_reader){0};
}

void mllp_start_frame(struct buffer *out)
{
    buffer_add_char(out, START_BYTE);
}

void mllp_end_frame(struct buffer *out)
{
    buffer_add(out, TEXT("\x1c\r"));
}

void mllp_add_frame(struct buffer *out, struct text message)
{
    mllp_start_frame(out);
    buffer_add(out, message);
    mllp_end_frame(out);
}
