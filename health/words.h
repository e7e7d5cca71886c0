/* words.h - figures as people read them. */
#pragma once

#include "health/snapshot.h"

struct short_words {
    char text[96];
};

/* "45 s", "12 min", "3 h" or "9 days", rounded down. */
struct short_words duration_words(int64_t seconds);
/* "512 B" or "1.5 GiB". */
struct short_words size_words(double bytes);

/* Valid as long as both the cell and the scratch are. */
const char *cell_words(const struct health_cell *cell, enum cell_kind kind, int64_t now,
                       struct short_words *scratch);

static inline bool cell_is_words(enum cell_kind kind)
{
    return kind == CELL_NAME || kind == CELL_WORDS;
}
