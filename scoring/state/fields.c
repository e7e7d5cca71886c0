#include "scoring/state/fields.h"

#include "parsers/calendar.h"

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

static int64_t number_of(const struct field *field, const void *object)
{
    switch (field->type) {
    case FIELD_BOOL:
        return MEMBER(const bool, object, field);
    case FIELD_CHAR:
        return MEMBER(const unsigned char, object, field);
    case FIELD_INT:
        return MEMBER(const int, object, field);
    case FIELD_HASH:
        return MEMBER(const uint32_t, object, field);
    default:
        return MEMBER(const int64_t, object, field);
    }
}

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

static void pack_field(struct buffer *out, size_t tag, const struct field *field,
                       const void *object)
{
    if (field->type == FIELD_LIST) {
        const struct any_list *list = &MEMBER(const struct any_list, object, field);

        for (size_t i = 0; i < list->count; i++) {
            pack_unsigned(out, tag << 1 | HOLDS_BYTES);
            pack_item(out, field->item, list->items + i * field->item->size);
        }
    } else if (field->type == FIELD_TEXT) {
        struct text text = MEMBER(const struct text, object, field);

        if (text.length) {
            pack_unsigned(out, tag << 1 | HOLDS_BYTES);
            pack_text(out, text);
        }
    } else if (field->type != FIELD_RETIRED) {
        int64_t number = number_of(field, object);

        if (number != (field->type == FIELD_TIME ? NO_TIME : 0)) {
            pack_unsigned(out, tag << 1);
            pack_signed(out, number);
        }
    }
}

void fields_pack(struct buffer *out, const struct layout *layout, const void *object)
{
    for (size_t tag = 0; tag < layout->count; tag++)
        pack_field(out, tag, &layout->fields[tag], object);
}

void fields_set_defaults(const struct layout *layout, void *object)
{
    for (size_t tag = 0; tag < layout->count; tag++) {
        if (layout->fields[tag].type == FIELD_TIME)
            MEMBER(int64_t, object, &layout->fields[tag]) = NO_TIME;
    }
}

/* These two return false if the value does not suit the field. */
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

static bool set_bytes(const struct field *field, void *object, struct text bytes,
                      struct arena *arena)
{
    if (field->type == FIELD_TEXT)
        MEMBER(struct text, object, field) = bytes;
    if (field->type != FIELD_LIST)
        return field->type == FIELD_TEXT || field->type == FIELD_RETIRED;

    struct any_list *list = &MEMBER(struct any_list, object, field);
    struct unpacker in = {bytes};
    size_t size = field->item->size;

    if (list->count == list->capacity)
        list->items = arena_grow(arena, list->items, list->count, &list->capacity, size);
    fields_unpack(&in, field->item, memset(list->items + size * list->count++, 0, size), arena);
    return !in.damaged;
}

void fields_unpack(struct unpacker *in, const struct layout *layout, void *object,
                   struct arena *arena)
{
    static const struct field unknown = {FIELD_RETIRED};

    fields_set_defaults(layout, object);
    while (in->rest.length) {
        uint64_t tag = unpack_unsigned(in);
        const struct field *field = tag >> 1 < layout->count ? &layout->fields[tag >> 1] : &unknown;
        bool fits = tag & HOLDS_BYTES ? set_bytes(field, object, unpack_text(in), arena)
                                      : set_number(field, object, unpack_signed(in));

        in->damaged |= !fits;
    }
}
