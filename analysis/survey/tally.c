#include "analysis/survey/tally.h"

#include <stdlib.h>

struct tally_row *tally_add(struct tally_pool *pool, struct tally *tally, struct text key,
                            size_t limit)
{
    if (!tally->number)
        tally->number = ++pool->tallies;

    struct tally_row *row = (struct tally_row *)lexicon_get(&pool->index, tally->number, key);
    if (!row && tally->count == limit) {
        tally->overflow++;
        return NULL;
    }
    if (!row) {
        row = arena_alloc(&pool->arena, sizeof *row);
        *row = (struct tally_row){arena_copy(&pool->arena, key), 0, tally->count, NULL};
        lexicon_put(&pool->index, &pool->arena, tally->number, key, row);
        ARENA_APPEND(&pool->arena, tally, row);
    }
    row->count++;
    return row;
}

const struct tally_row *tally_find(const struct tally_pool *pool, const struct tally *tally,
                                   struct text key)
{
    return tally->number ? lexicon_get(&pool->index, tally->number, key) : NULL;
}

static int compare_rows(const void *left, const void *right)
{
    const struct tally_row *a = *(const struct tally_row *const *)left;
    const struct tally_row *b = *(const struct tally_row *const *)right;

    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

void tally_sort(struct tally *tally)
{
    if (tally->count)
        qsort(tally->items, tally->count, sizeof(struct tally_row *), compare_rows);
}
