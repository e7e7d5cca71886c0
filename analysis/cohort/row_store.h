/* row_store.h - the rows of one table that some definition may ask about, with only the cells that
 * it may ask for. Once indexed, they are in order of person, start and id, and can be found by
 * code at a cost that follows the number found. */
#pragma once

#include "analysis/cohort/definition.h"

union cell {
    uint64_t id; /* for words, their number in row_store.words; OMOP_NO_ID if empty */
    double number;
};

struct row {
    uint32_t person;
    int32_t start, end;
    uint32_t code;
    union cell cells[];
};

/* Finds the codes that have a concept: a chain for each. */
struct code_index {
    struct id_lookup concepts;
    uint32_t *first; /* by the number of the concept */
    uint32_t *next;  /* by code; NOT_FOUND ends the chain */
};

struct row_store {
    char *bytes;
    size_t count, capacity, width;
    int8_t places[STORED_FIELD_COUNT]; /* of each field among the cells, or -1 */
    uint64_t columns_found;            /* a COLUMN_BIT for each wanted one that the file has */
    bool found;                        /* the export has the table */

    struct {
        struct code *items; /* of every row that was read, kept or not */
        size_t count, capacity;
    } codes;
    struct text_lookup code_keys, words;

    uint32_t *by_code;     /* numbers of rows */
    uint32_t *code_starts; /* where each code's are in that */
    struct code_index standard, source;
};

/* `fields` has a COLUMN_BIT for each cell of a row. */
void row_store_start(struct row_store *store, uint64_t fields);
void row_store_free(struct row_store *store);

/* Room for one more row, valid until the next call. */
struct row *row_store_add(struct row_store *store);
void row_store_index(struct row_store *store, size_t people);

static inline struct row *row_store_at(const struct row_store *store, size_t number)
{
    return (struct row *)(void *)(store->bytes + number * store->width);
}

static inline uint64_t row_id(const struct row_store *store, const struct row *row, int field)
{
    return store->places[field] < 0 ? OMOP_NO_ID : row->cells[store->places[field]].id;
}

/* A bit for each row, set if it is in the selection. The caller frees it. */
uint64_t *row_store_select(const struct row_store *store, const struct selection *selection);
