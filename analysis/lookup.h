/* lookup.h - numbers the distinct ids or texts that it is shown, from 0. Zeroed ones are ready. */
#pragma once

#include "base/hash_table.h"

#include <stdarg.h>
#include <stdint.h>

#define NOT_FOUND UINT32_MAX

struct id_lookup {
    struct hash_table numbers; /* each plus one */
    size_t count;
};

/* The id's number, which is the old count if the id is new. */
uint32_t id_lookup_add(struct id_lookup *lookup, uint64_t id);
uint32_t id_lookup_find(const struct id_lookup *lookup, uint64_t id);
void id_lookup_free(struct id_lookup *lookup);

struct text_lookup {
    struct text *items; /* by number; each is also a string */
    size_t count, capacity;
    struct id_lookup hashes;
    struct arena arena;
};

uint32_t text_lookup_add(struct text_lookup *lookup, struct text text);
/* Adds the formatted text, cut to 1,023 bytes. */
uint32_t text_lookup_format(struct text_lookup *lookup, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
uint32_t text_lookup_find(const struct text_lookup *lookup, struct text text);
/* The numbers in order of their texts, for the caller to free. */
uint32_t *text_lookup_order(const struct text_lookup *lookup);
void text_lookup_free(struct text_lookup *lookup);
