/* hl7.h - splits an HL7 v2 message in place. Every text points into the received bytes or the
 * arena, and lives as long as both do. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

struct hl7_delimiters {
    char field, component, repetition, escape, subcomponent, truncation;
};

struct hl7_segment {
    struct text line;    /* without its line end */
    struct text *fields; /* numbered as in the standard; fields[0] is the segment's name */
    size_t field_count;
};

struct hl7_message {
    struct hl7_delimiters delimiters;
    struct hl7_segment *segments; /* segments[0] is MSH */
    size_t segment_count;
    struct arena *arena;
};

/* Fails only if the bytes do not start with a usable MSH, or pass a limit. */
MUST_CHECK bool hl7_parse(struct hl7_message *message, struct text bytes, struct arena *arena,
                          struct error *err);

/* These give the text as it was sent, and an empty one for whatever is absent, a NULL segment
 * included. Numbers start at 1. */
struct text hl7_field(const struct hl7_segment *segment, size_t number);
/* A component of the field's first repetition. */
struct text hl7_component(const struct hl7_message *message, struct text field, size_t number);

/* A single value as UTF-8, with its escapes undone. */
struct text hl7_decode(const struct hl7_message *message, struct text value);

/* A whole field as UTF-8 with the delimiters |^~\&, ready to be written into another message. */
struct text hl7_normalise(const struct hl7_message *message, struct text field);
