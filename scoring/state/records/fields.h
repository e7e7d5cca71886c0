/* fields.h - structs as tagged bytes, so that a new member changes no stored format.
 *
 * Each member is stored under its index in a table, and left out while it has its default. A tag
 * that the table lacks is skipped. So a tag may be added or retired, but never reused. */
#pragma once

#include "base/arena.h"
#include "base/pack.h"

enum field_type {
    FIELD_RETIRED,
    FIELD_TEXT,
    FIELD_BOOL,
    FIELD_CHAR,
    FIELD_INT,   /* or an enum */
    FIELD_HASH,  /* uint32_t */
    FIELD_INT64, /* or a uint64_t */
    FIELD_TIME,  /* its default is NO_TIME */
    FIELD_LIST,  /* the members items, count and capacity */
};

struct field {
    enum field_type type;
    size_t offset;
    size_t limit;              /* an int must be from 0 to under this, unless it is 0 */
    const struct layout *item; /* of a list */
};

struct layout {
    size_t size;
    const struct field *fields;
    size_t count;
};

#define LAYOUT(type, fields)                                                                       \
    {                                                                                              \
        sizeof(type), fields, COUNT_OF(fields)                                                     \
    }

/* For a list of bare numbers. */
extern const struct layout int_layout, int64_layout;

void fields_pack(struct buffer *out, const struct layout *layout, const void *object);

/* These two take a zeroed object. Unpacking reads to the end, and its text points into the bytes.
 */
void fields_set_defaults(const struct layout *layout, void *object);
void fields_unpack(struct unpacker *in, const struct layout *layout, void *object,
                   struct arena *arena);
