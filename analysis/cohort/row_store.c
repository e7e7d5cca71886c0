#include "analysis/cohort/row_store.h"

#include "base/memory.h"

#include <stdlib.h>

void row_store_start(struct row_store *store, uint64_t fields)
{
    int8_t cells = 0;

    *store = (struct row_store){0};
    for (int field = 0; field < STORED_FIELD_COUNT; field++)
        store->places[field] = (int8_t)(fields & COLUMN_BIT(field) ? cells++ : -1);
    store->width = sizeof(struct row) + (size_t)cells * sizeof(union cell);
}

static void code_index_free(struct code_index *index)
{
    id_lookup_free(&index->concepts);
    free(index->first);
    free(index->next);
}

void row_store_free(struct row_store *store)
{
    free(store->bytes);
    free(store->codes.items);
    text_lookup_free(&store->code_keys);
    text_lookup_free(&store->words);
    free(store->by_code);
    free(store->code_starts);
    code_index_free(&store->standard);
    code_index_free(&store->source);
}

struct row *row_store_add(struct row_store *store)
{
    store->bytes = grow_array(store->bytes, store->count, &store->capacity, store->width);
    return row_store_at(store, store->count++);
}

/* A counting sort by person or by code. Gives the rows' numbers in that order, and where each
 * person's or code's begin. */
static uint32_t *group_rows(const struct row_store *store, bool by_person, size_t groups,
                            uint32_t **starts)
{
    uint32_t *order = xcalloc(store->count + 1, sizeof *order);
    uint32_t *next = *starts = xcalloc(groups + 2, sizeof *next);

    for (size_t i = 0; i < store->count; i++)
        next[(by_person ? row_store_at(store, i)->person : row_store_at(store, i)->code) + 2]++;
    for (size_t group = 2; group < groups + 2; group++)
        next[group] += next[group - 1];
    for (uint32_t i = 0; i < store->count; i++)
        order[next[(by_person ? row_store_at(store, i)->person : row_store_at(store, i)->code) +
                   1]++] = i;
    return order;
}

static int by_start_and_id(const void *a, const void *b, void *store)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    const struct row *left = row_store_at(store, first), *right = row_store_at(store, second);

    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;

    uint64_t left_id = row_id(store, left, COLUMN_ID), right_id = row_id(store, right, COLUMN_ID);

    if (left_id != right_id)
        return (int64_t)left_id < (int64_t)right_id ? -1 : 1;
    return first < second ? -1 : 1;
}

/* Moves row order[i] to place i, a cycle at a time, since a second copy of the largest table would
 * set the peak of memory. Spends `order`. */
static void rearrange(struct row_store *store, uint32_t *order)
{
    union cell held[sizeof(struct row) / sizeof(union cell) + STORED_FIELD_COUNT];

    for (uint32_t first = 0; first < store->count; first++) {
        uint32_t place = first;

        if (order[first] == first)
            continue;
        memcpy(held, row_store_at(store, first), store->width);
        while (order[place] != first) {
            uint32_t from = order[place];

            memcpy(row_store_at(store, place), row_store_at(store, from), store->width);
            order[place] = place;
            place = from;
        }
        memcpy(row_store_at(store, place), held, store->width);
        order[place] = place;
    }
}

static void sort_rows(struct row_store *store, size_t people)
{
    uint32_t *starts, *order = group_rows(store, true, people, &starts);

    for (size_t person = 0; person < people; person++) {
        if (starts[person + 1] - starts[person] > 1)
            qsort_r(order + starts[person], starts[person + 1] - starts[person], sizeof *order,
                    by_start_and_id, store);
    }
    rearrange(store, order);
    free(order);
    free(starts);
}

static bool has_rows(const struct row_store *store, size_t code)
{
    return store->code_starts[code + 1] > store->code_starts[code];
}

static struct code_index index_codes(const struct row_store *store, bool by_source)
{
    struct code_index index = {.first = xcalloc(store->codes.count + 1, sizeof(uint32_t)),
                               .next = xcalloc(store->codes.count + 1, sizeof(uint32_t))};

    for (uint32_t i = 0; i < store->codes.count; i++) {
        const struct code *code = &store->codes.items[i];
        size_t known = index.concepts.count;

        if (!has_rows(store, i))
            continue;

        uint32_t concept =
            id_lookup_add(&index.concepts, by_source ? code->source_concept : code->concept);

        index.next[i] = concept == known ? NOT_FOUND : index.first[concept];
        index.first[concept] = i;
    }
    return index;
}

void row_store_index(struct row_store *store, size_t people)
{
    if (store->count)
        sort_rows(store, people);
    store->by_code = group_rows(store, false, store->codes.count, &store->code_starts);
    store->standard = index_codes(store, false);
    store->source = index_codes(store, true);
}

static void mark_rows(const struct row_store *store, size_t code, uint64_t *bits)
{
    for (size_t i = store->code_starts[code]; i < store->code_starts[code + 1]; i++)
        bits[store->by_code[i] / 64] |= (uint64_t)1 << store->by_code[i] % 64;
}

static void mark_concepts(const struct row_store *store, const struct selection *selection,
                          const struct concept_set *set, const struct code_index *index,
                          uint64_t *bits)
{
    bool needs_both = !selection->any && selection->concepts && selection->source_concepts;

    for (size_t i = 0; set && i < set->ids.count; i++) {
        uint32_t concept = id_lookup_find(&index->concepts, set->ids.items[i]);

        if (concept == NOT_FOUND)
            continue;
        for (uint32_t code = index->first[concept]; code != NOT_FOUND; code = index->next[code]) {
            if (!needs_both || selection_has_code(selection, &store->codes.items[code]))
                mark_rows(store, code, bits);
        }
    }
}

uint64_t *row_store_select(const struct row_store *store, const struct selection *selection)
{
    uint64_t *bits = xcalloc(store->count / 64 + 1, sizeof *bits);

    if (selection_is_all(selection)) {
        memset(bits, 0xff, store->count / 64 * sizeof *bits);
        bits[store->count / 64] = ((uint64_t)1 << store->count % 64) - 1;
    }
    mark_concepts(store, selection, selection->concepts, &store->standard, bits);
    mark_concepts(store, selection, selection->source_concepts, &store->source, bits);
    for (size_t code = 0; selection_has_patterns(selection) && code < store->codes.count; code++) {
        if (has_rows(store, code) && selection_matches_source(selection, &store->codes.items[code]))
            mark_rows(store, code, bits);
    }
    return bits;
}
