#include "scoring/state/records/fields.h"

#include "base/calendar.h"

/* A tag's lowest bit says whether bytes or a number follow, so that an unknown one can be skipped.
 */
enum { HOLDS_BYTES = 1 };

struct __attribute__((may_alias)) any_list {
    char *items;
    size_t count, capacity;
};

#define MEMBER(type, object, field) (*(type *)((char *)(object) + (field)->offset))

static const struct field int_fields[] = {{FIELD_INT}};
static const struct field int64_fields[] = {{FIELD_INT64}};
const struct layout int_layout = LAYOUT(int, int_fields);
const struct layout int64_layout = LAYOUT(int64_t, int64_fields);

static void pack_item(struct buffer *out, const struct layout *layout, const void *item)
{
    char length[LONGEST_PACKED_NUMBER];
    size_t start = out->length;

    fields_pack(out, layout, item);

    size_t size = out->length - start;
    size_t extra = (size_t)(put_unsigned(length, size) - length);
    buffer_reserve(out, extra);
    memmove(out->bytes + start + extra, out->bytes + start, size);
    memcpy(out->bytes + start, length, extra);
    out->length += extra;
}

static inline void pack_number(struct buffer *out, size_t tag, int64_t number)
{
    char *at = buffer_reserve(out, 2 * LONGEST_PACKED_NUMBER);

    buffer_end_at(out, put_signed(put_unsigned(at, tag << 1), number));
}

static void pack_bytes(struct buffer *out, size_t tag, struct text text)
{
    char *at = buffer_reserve(out, 2 * LONGEST_PACKED_NUMBER + text.length);

    buffer_end_at(out, put_text(put_unsigned(at, tag << 1 | HOLDS_BYTES), text));
}

static void pack_list(struct buffer *out, size_t tag, const struct layout *layout,
                      const struct any_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        pack_unsigned(out, tag << 1 | HOLDS_BYTES);
        pack_item(out, layout, list->items + i * layout->size);
    }
}

#define PACK_UNLESS(usual, type)                                                                   \
    if (MEMBER(const type, object, field) != (usual))                                              \
    pack_number(out, tag, MEMBER(const type, object, field))

void fields_pack(struct buffer *out, const struct layout *layout, const void *object)
{
    const struct field *field = layout->fields;

    for (size_t tag = 0, count = layout->count; tag < count; tag++, field++) {
        switch (field->type) {
        case FIELD_TEXT:
            if (MEMBER(const struct text, object, field).length)
                pack_bytes(out, tag, MEMBER(const struct text, object, field));
            break;
        case FIELD_BOOL:
        case FIELD_CHAR:
            PACK_UNLESS(0, unsigned char);
            break;
        case FIELD_INT:
            PACK_UNLESS(0, int);
            break;
        case FIELD_HASH:
            PACK_UNLESS(0, uint32_t);
            break;
        case FIELD_INT64:
            PACK_UNLESS(0, int64_t);
            break;
        case FIELD_TIME:
            PACK_UNLESS(NO_TIME, int64_t);
            break;
        case FIELD_LIST:
            pack_list(out, tag, field->item, &MEMBER(const struct any_list, object, field));
            break;
        case FIELD_RETIRED:
            break;
        }
    }
}

void fields_set_defaults(const struct layout *layout, void *object)
{
    const struct field *field = layout->fields;

    for (size_t left = layout->count; left > 0; left--, field++) {
        if (field->type == FIELD_TIME)
            MEMBER(int64_t, object, field) = NO_TIME;
    }
}

/* These three return false if the value does not suit the field. */
static bool set_number(const struct field *field, void *object, int64_t number)
{
    switch (field->type) {
    case FIELD_BOOL:
        MEMBER(bool, object, field) = number;
        return true;
    case FIELD_CHAR:
        MEMBER(unsigned char, object, field) = (unsigned char)number;
        return true;
    case FIELD_INT:
        MEMBER(int, object, field) = (int)number;
        return !field->limit || (uint64_t)number < field->limit;
    case FIELD_HASH:
        MEMBER(uint32_t, object, field) = (uint32_t)number;
        return true;
    case FIELD_INT64:
    case FIELD_TIME:
        MEMBER(int64_t, object, field) = number;
        return field->type == FIELD_INT64 || (number >= NO_TIME && number <= END_OF_TIME);
    default:
        return field->type == FIELD_RETIRED;
    }
}

static bool add_item(const struct field *field, void *object, struct text bytes,
                     struct arena *arena)
{
    struct any_list *list = &MEMBER(struct any_list, object, field);
    struct unpacker in = {bytes};
    size_t size = field->item->size;

    if (list->count == list->capacity)
        list->items = arena_grow(arena, list->items, list->count, &list->capacity, size);
    fields_unpack(&in, field->item, memset(list->items + size * list->count++, 0, size), arena);
    return !in.damaged;
}

static bool set_bytes(const struct field *field, void *object, struct text bytes,
                      struct arena *arena)
{
    if (field->type == FIELD_TEXT) {
        MEMBER(struct text, object, field) = bytes;
        return true;
    }
    return field->type == FIELD_LIST ? add_item(field, object, bytes, arena)
                                     : field->type == FIELD_RETIRED;
}

/* It works on local copies, which the compiler can keep in registers. */
void fields_unpack(struct unpacker *source, const struct layout *layout, void *object,
                   struct arena *arena)
{
    static const struct field unknown = {FIELD_RETIRED};
    const struct field *fields = layout->fields;
    size_t count = layout->count;
    struct unpacker in = *source;
    bool fits = true;

    fields_set_defaults(layout, object);
    while (in.rest.length) {
        uint64_t tag = unpack_unsigned(&in);
        const struct field *field = tag >> 1 < count ? &fields[tag >> 1] : &unknown;

        fits &= tag & HOLDS_BYTES ? set_bytes(field, object, unpack_text(&in), arena)
                                  : set_number(field, object, unpack_signed(&in));
    }
    in.damaged |= !fits;
    *source = in;
}
