/* names.h - gives each distinct text a number, from 0 in order of first sight. A zeroed set is
 * ready for use. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

#define NO_NAME UINT32_MAX

struct names {
    struct text *items; /* by number; each is also a string */
    size_t count, capacity;
    struct name_slot *slots;
    size_t slot_count;
    struct arena arena;
};

uint32_t names_add(struct names *names, struct text name);
/* NO_NAME if it has not been added. */
uint32_t names_find(const struct names *names, struct text name);
void names_free(struct names *names);
