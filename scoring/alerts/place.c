#include "scoring/alerts/place.h"

static struct text component_of(struct arena *arena, struct text echo, size_t number)
{
    const struct hl7_message message = {.delimiters = {'|', '^', '~', '\\', '&', HL7_NO_DELIMITER},
                                        .arena = arena};
    struct text component = hl7_component(&message, text_split(&echo, '~'), number);
    struct text value = text_split(&component, '&');

    return hl7_is_null(value) ? NO_TEXT : hl7_text(&message, value);
}

struct bed bed_of(struct arena *arena, const struct visit *visit)
{
    return (struct bed){component_of(arena, visit->location_echo, 2),
                        component_of(arena, visit->location_echo, 3)};
}

struct text name_of(struct arena *arena, const struct patient *patient)
{
    struct text family = component_of(arena, patient->name_echo, 1);
    struct text given = component_of(arena, patient->name_echo, 2);
    size_t length = family.length + 2 + given.length;

    if (!family.length || !given.length)
        return family.length ? family : given;

    char *name = arena_alloc(arena, length);
    memcpy(mempcpy(mempcpy(name, family.at, family.length), ", ", 2), given.at, given.length);
    return (struct text){name, length};
}
