#include "parsers/hl7/hl7.h"

#include "parsers/hl7/byte_block.h"
#include "parsers/hl7/charset.h"
#include "parsers/hl7/hl7_split.h"

#include <assert.h>

struct segment_list {
    struct hl7_segment *items;
    size_t count, capacity;
};

/* Room for the offsets of one line's fields. The limit on fields is checked only between blocks, so
 * one block's worth more may be written. */
enum { LINE_ROOM = HL7_MOST_FIELDS + BLOCK_LENGTH + 2, SLAB_ROOM = 2 * LINE_ROOM };

/* A line as it is being scanned. The offsets of its fields go into a slab that many lines share. */
struct line_scan {
    uint32_t *starts;
    size_t room;
    uint32_t count;
    bool plain;
};

static const char usual_delimiters[] = "^~\\&#";

/* Senders lose or double a character of ^~\& on the way through their own configuration files.
 * What is left of the usual ones, in the usual order, keeps its usual meaning. */
static bool is_usual_in_order(struct text declared)
{
    const char *rest = usual_delimiters;

    for (size_t i = 0; rest && i < declared.length; i++)
        rest = strchr(rest, declared.at[i]);
    return rest != NULL;
}

static bool read_delimiters(struct hl7_delimiters *delimiters, char field, struct text declared)
{
    char roles[sizeof usual_delimiters - 1];

    if (declared.length == 0 || declared.length > sizeof roles + 1)
        return false;
    for (size_t i = 0; i < declared.length; i++) {
        if (!hl7_can_delimit(declared.at[i]))
            return false;
    }
    memset(roles, HL7_NO_DELIMITER, sizeof roles);

    bool usual = is_usual_in_order(declared);
    for (size_t i = 0; i < declared.length; i++) {
        char c = declared.at[i];
        size_t role = usual ? (size_t)(strchr(usual_delimiters, c) - usual_delimiters) : i;

        if (!usual && (role >= sizeof roles || memchr(roles, c, sizeof roles)))
            return false;
        roles[role] = c;
    }
    *delimiters = (struct hl7_delimiters){field, roles[0], roles[1], roles[2], roles[3], roles[4]};
    return true;
}

/* Notes the fields from `offset` on, and returns the length of the line. */
static size_t scan_line(struct line_scan *scan, struct hl7_delimiters delimiters, struct text rest,
                        size_t offset)
{
    uint32_t count = scan->count;
    uint32_t odd = 0;
    size_t length = rest.length;

    for (; offset < rest.length; offset += BLOCK_LENGTH) {
        struct byte_block block =
            block_load((struct text){rest.at + offset, rest.length - offset}, '\r');
        uint32_t ends = block_equal(block, '\r') | block_equal(block, '\n');
        uint32_t in_line = ~ends & (ends - 1); /* the bits before the first end, or all */
        uint32_t separators = block_equal(block, delimiters.field) & in_line;

        odd |= (block_unprintable(block) | block_equal(block, delimiters.escape)) & in_line;
        if (count > HL7_MOST_FIELDS + 1)
            separators = 0;
        for (; separators; separators &= separators - 1)
            scan->starts[count++] = (uint32_t)(offset + first_bit(separators) + 1);
        if (ends) {
            length = offset + first_bit(ends);
            break;
        }
    }
    scan->count = count;
    scan->plain &= !odd;
    return length;
}

static void start_line(struct line_scan *scan, struct arena *arena)
{
    if (scan->room < LINE_ROOM) {
        scan->starts = arena_alloc(arena, SLAB_ROOM * sizeof *scan->starts);
        scan->room = SLAB_ROOM;
    }
    scan->starts[0] = 0;
    scan->count = 1;
}

static struct hl7_segment finish_line(struct line_scan *scan, struct text line)
{
    struct hl7_segment segment = {line, scan->starts, LESSER(scan->count, HL7_MOST_FIELDS + 1)};

    assert(scan->count < scan->room);
    scan->starts[scan->count] = (uint32_t)line.length + 1;
    scan->starts += segment.field_count + 1;
    scan->room -= segment.field_count + 1;
    return segment;
}

/* `header_length` covers "MSH" and the delimiters. */
static bool split_segments(struct hl7_message *message, struct text rest, size_t header_length,
                           struct error *err)
{
    enum { USUAL_SEGMENTS = 24 };
    struct segment_list segments = {
        arena_alloc(message->arena, USUAL_SEGMENTS * sizeof *segments.items), 0, USUAL_SEGMENTS};
    struct line_scan scan = {.plain = true};

    start_line(&scan, message->arena);
    scan.starts[scan.count++] = 4;
    message->bytes = rest;
    message->tidy = true;
    for (size_t offset = header_length; rest.length; offset = 0) {
        if (segments.count == HL7_MOST_SEGMENTS)
            return FAIL(err, "the message has more than %d segments", HL7_MOST_SEGMENTS);

        size_t length = scan_line(&scan, message->delimiters, rest, offset);
        ARENA_APPEND(message->arena, &segments, finish_line(&scan, text_head(rest, length)));
        start_line(&scan, message->arena);

        struct text gap = text_skip(rest, length);
        rest = hl7_skip_filler(gap);
        message->tidy &= !rest.length || (gap.length == rest.length + 1 && gap.at[0] == '\r');
    }
    segments.items[0].is_header = true;
    message->segments = segments.items;
    message->segment_count = segments.count;
    message->plain = scan.plain;
    return true;
}

/* Tidied first, since a byte-order mark before a segment would be converted into letters. */
static struct text in_utf8(const struct hl7_message *message)
{
    struct text bytes = message->bytes;

    if (message->charset && !message->tidy) {
        struct buffer tidied = {0};

        hl7_add_tidied(&tidied, bytes);
        bytes = arena_copy(message->arena, buffer_text(&tidied));
        buffer_free(&tidied);
    }
    return charset_to_utf8(message->charset, bytes, message->arena);
}

/* Where a character's second byte can be a |, a name in MSH-3 to MSH-6 pushes MSH-18 along. */
static const char *declared_charset(const struct hl7_message *message)
{
    const struct hl7_segment *msh = message->segments;
    const char *charset = charset_named(hl7_field(msh, 18), message->delimiters.repetition);

    for (size_t field = 19; !charset && field <= msh->field_count; field++) {
        const char *later = charset_named(hl7_field(msh, field), message->delimiters.repetition);

        if (later && charset_hides_delimiters(later))
            charset = later;
    }
    return charset;
}

bool hl7_parse(struct hl7_message *message, struct text bytes, struct arena *arena,
               struct error *err)
{
    *message = (struct hl7_message){.arena = arena};
    bytes = hl7_skip_filler(bytes);
    if (bytes.length > INT32_MAX)
        return FAIL(err, "the message is longer than 2 GiB");
    if (bytes.length < 4 || !text_starts_with(bytes, TEXT("MSH")) || !hl7_can_delimit(bytes.at[3]))
        return FAIL(err, "not HL7 v2: it does not start with an MSH segment");

    struct text start = text_head(text_skip(bytes, 4), 8);
    struct text declared = text_split(&start, bytes.at[3]);
    if (4 + declared.length == bytes.length ||
        !read_delimiters(&message->delimiters, bytes.at[3], declared))
        return FAIL(err, "not HL7 v2: MSH-2 does not hold the delimiters, such as ^~\\&");
    if (!split_segments(message, bytes, 4 + declared.length, err))
        return false;
    if (message->plain)
        return true;

    /* Converted whole and split again: in some sets a character's second byte can look like a
     * delimiter. */
    message->charset = declared_charset(message);

    struct text converted = in_utf8(message);
    if (converted.at == bytes.at)
        return true;
    message->segment_count = 0;
    if (converted.length > INT32_MAX)
        return FAIL(err, "the message is longer than 2 GiB");
    return split_segments(message, converted, 4 + declared.length, err);
}

/* Padding a short field to a whole block takes a copy. So if the field lies in the message, the
 * block is filled from the bytes after it, which the caller ignores. */
static inline struct byte_block load_field(const struct hl7_message *message, struct text field)
{
    uintptr_t offset = (uintptr_t)field.at - (uintptr_t)message->bytes.at;

    if (offset < message->bytes.length)
        field.length = message->bytes.length - offset;
    return block_load(field, '\r');
}

struct text hl7_components(const struct hl7_message *message, struct text field,
                           struct text *components, size_t count)
{
    size_t found = 0;
    size_t start = 0;
    size_t end = field.length;

    for (size_t offset = 0; offset < end; offset += BLOCK_LENGTH) {
        struct byte_block block = load_field(message, text_skip(field, offset));
        uint32_t ends = block_equal(block, message->delimiters.repetition) |
                        (end - offset < BLOCK_LENGTH ? 1U << (end - offset) : 0);
        uint32_t separators =
            block_equal(block, message->delimiters.component) & ~ends & (ends - 1);

        if (ends)
            end = offset + first_bit(ends);
        for (; separators && found < count; separators &= separators - 1) {
            size_t at = offset + first_bit(separators);

            components[found++] = (struct text){field.at + start, at - start};
            start = at + 1;
        }
    }
    if (found < count)
        components[found++] = text_skip(text_head(field, end), start);
    while (found < count)
        components[found++] = NO_TEXT;
    return text_skip(field, end + 1);
}

/* The part of that number, from 1, of what precedes `stop`. */
static struct text nth_part(struct text text, char separator, char stop, size_t number)
{
    size_t start = 0;
    size_t at = 0;

    for (; at < text.length && text.at[at] != stop; at++) {
        if (text.at[at] != separator)
            continue;
        if (number == 1)
            break;
        number--;
        start = at + 1;
    }
    return number == 1 ? text_skip(text_head(text, at), start) : NO_TEXT;
}

struct text hl7_component(const struct hl7_message *message, struct text field, size_t number)
{
    return nth_part(field, message->delimiters.component, message->delimiters.repetition, number);
}

struct text hl7_subcomponent(const struct hl7_message *message, struct text component,
                             size_t number)
{
    return nth_part(component, message->delimiters.subcomponent, HL7_NO_DELIMITER, number);
}

const struct hl7_segment *hl7_find(const struct hl7_message *message, const char *name)
{
    for (size_t i = 0; i < message->segment_count; i++) {
        if (hl7_segment_is(&message->segments[i], name))
            return &message->segments[i];
    }
    return NULL;
}
