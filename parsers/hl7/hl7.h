/* hl7.h - splits an HL7 v2 message in place. Every text points into the received bytes or the
 * arena, and lives as long as both do. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

/* A message with more segments is refused. A segment's fields past the limit are ignored. */
enum { HL7_MOST_SEGMENTS = 500000, HL7_MOST_FIELDS = 999 };

/* Stands for a delimiter that MSH-2 does not declare, because no field can hold it. */
enum { HL7_NO_DELIMITER = '\n' };

struct hl7_delimiters {
    char field, component, repetition, escape, subcomponent, truncation;
};

struct hl7_segment {
    struct text line;       /* without its line end */
    const uint32_t *starts; /* of each field in the line, and of the one that would come next */
    uint32_t field_count;   /* the segment's name included */
    bool is_header;         /* MSH, whose first field is the separator itself */
};

struct hl7_message {
    struct text bytes; /* from MSH on, in UTF-8 */
    struct hl7_delimiters delimiters;
    struct hl7_segment *segments; /* segments[0] is MSH */
    size_t segment_count;
    struct arena *arena;
    const char *charset; /* iconv's name for MSH-18; NULL for ASCII, UTF-8 and unknown names */
    bool plain;          /* it has no escape, control character or byte beyond ASCII */
    bool tidy;           /* exactly one CR lies between each segment and the next */
};

/* Fails only if the bytes do not start with a usable MSH, or pass a limit. A message that is not
 * in UTF-8 is first copied into it, by MSH-18; bytes that do not decode become U+FFFD. */
MUST_CHECK bool hl7_parse(struct hl7_message *message, struct text bytes, struct arena *arena,
                          struct error *err);

/* These give the text as it was sent, and an empty one for whatever is absent, a NULL segment
 * included. Numbers start at 1, and field 0 is the segment's name. */
static inline struct text hl7_field(const struct hl7_segment *segment, size_t number)
{
    if (!segment)
        return NO_TEXT;
    if (segment->is_header && number == 1)
        return (struct text){segment->line.at + 3, 1};

    size_t index = number - (segment->is_header && number > 0);
    if (index >= segment->field_count)
        return NO_TEXT;
    return (struct text){segment->line.at + segment->starts[index],
                         segment->starts[index + 1] - segment->starts[index] - 1};
}

/* A component of the field's first repetition. */
struct text hl7_component(const struct hl7_message *message, struct text field, size_t number);
/* The first `count` of them, in one pass. Returns the repetitions that follow. */
struct text hl7_components(const struct hl7_message *message, struct text field,
                           struct text *components, size_t count);
struct text hl7_subcomponent(const struct hl7_message *message, struct text component,
                             size_t number);

/* `name` has three letters. */
static inline bool hl7_segment_is(const struct hl7_segment *segment, const char *name)
{
    return segment->starts[1] == 4 && memcmp(segment->line.at, name, 3) == 0;
}

/* The first segment of that name, or NULL. */
const struct hl7_segment *hl7_find(const struct hl7_message *message, const char *name);

/* The explicit null, "", which means "delete what is stored". */
static inline bool hl7_is_null(struct text value)
{
    return value.length == 2 && value.at[0] == '"' && value.at[1] == '"';
}

/* A single value as UTF-8, with its escapes undone. */
struct text hl7_decode(const struct hl7_message *message, struct text value);

/* The same, without spaces at either end. */
static inline struct text hl7_text(const struct hl7_message *message, struct text value)
{
    if (!value.length ||
        (message->plain && value.at[0] != ' ' && value.at[value.length - 1] != ' '))
        return value;
    return text_trim(hl7_decode(message, value));
}

/* A whole field as UTF-8 with the delimiters |^~\&, ready to be written into another message.
 * It holds no control characters. */
struct text hl7_normalise(const struct hl7_message *message, struct text field);
