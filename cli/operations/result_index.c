#include "cli/operations/result_index.h"

#include "base/memory.h"

#include <stdlib.h>

static void add_result(void *context, const struct viewed_result *viewed)
{
    const struct result *result = viewed->stored->result;
    struct indexed_result indexed = {.number = viewed->stored->number,
                                     .time = result->time,
                                     .made = viewed->entry->received,
                                     .is_withdrawal = result->finding.status == STATUS_WITHDRAWN,
                                     .is_chosen = true};

    memcpy(indexed.id, result->id, sizeof indexed.id);
    memcpy(indexed.replaces, result->replaces, sizeof indexed.replaces);
    memcpy(indexed.series, result->series, sizeof indexed.series);
    memcpy(indexed.score, result->score_name, sizeof indexed.score);
    LIST_APPEND((struct result_index *)context, indexed);
}

struct by_id {
    const char *id;
    struct indexed_result *result;
};

static int compare_ids(const void *a, const void *b)
{
    return strcmp(((const struct by_id *)a)->id, ((const struct by_id *)b)->id);
}

static void link_successors(struct result_index *index)
{
    struct by_id *sorted = xcalloc(index->count, sizeof *sorted);

    for (size_t i = 0; i < index->count; i++)
        sorted[i] = (struct by_id){index->items[i].id, &index->items[i]};
    qsort(sorted, index->count, sizeof *sorted, compare_ids);
    for (size_t i = 0; i < index->count; i++) {
        const struct by_id *replaced = bsearch(&(struct by_id){index->items[i].replaces}, sorted,
                                               index->count, sizeof *sorted, compare_ids);

        if (replaced)
            replaced->result->successor = &index->items[i];
    }
    free(sorted);
}

struct result_index result_index_read(struct stored_view *view)
{
    struct result_index index = {0};

    view_each_result(view, add_result, &index);
    if (index.count)
        link_successors(&index);
    return index;
}

/* The score's latest result up to `time`, going by what had been made by `known`; or NULL. */
static struct indexed_result *latest(struct result_index *index, const char *score, int64_t time,
                                     int64_t known)
{
    struct indexed_result *found = NULL;

    for (struct indexed_result *at = index->items; at < index->items + index->count; at++) {
        bool stands = at->made <= known && !at->is_withdrawal &&
                      !(at->successor && at->successor->made <= known);

        if (stands && at->time <= time && (!found || at->time >= found->time) &&
            strcmp(at->score, score) == 0)
            found = at;
    }
    return found;
}

static void choose_series(struct result_index *index, const struct indexed_result *member)
{
    for (size_t i = 0; member && i < index->count; i++)
        index->items[i].is_chosen |= strcmp(index->items[i].series, member->series) == 0;
}

static bool is_first_of_its_score(const struct result_index *index, size_t position)
{
    for (size_t i = position; i-- > 0;) {
        if (strcmp(index->items[i].score, index->items[position].score) == 0)
            return false;
    }
    return true;
}

void result_index_choose_at(struct result_index *index, int64_t time)
{
    for (size_t i = 0; i < index->count; i++)
        index->items[i].is_chosen = false;
    for (size_t i = 0; i < index->count; i++) {
        if (!is_first_of_its_score(index, i))
            continue;

        struct indexed_result *stood = latest(index, index->items[i].score, time, time);
        if (stood)
            stood->stood = true;
        choose_series(index, stood);
        choose_series(index, latest(index, index->items[i].score, time, END_OF_TIME));
    }
}

void result_index_choose_last(struct result_index *index, size_t most)
{
    for (size_t i = index->count, kept = 0; i-- > 0;)
        index->items[i].is_chosen = index->items[i].is_chosen && kept++ < most;
}

size_t result_index_chosen(const struct result_index *index)
{
    size_t count = 0;

    for (size_t i = 0; i < index->count; i++)
        count += index->items[i].is_chosen;
    return count;
}
