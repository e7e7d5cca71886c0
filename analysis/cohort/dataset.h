/* dataset.h - all that some definitions need of an export, read in one pass over each table. */
#pragma once

#include "analysis/cohort/needs.h"
#include "analysis/cohort/row_store.h"
#include "base/buffer.h"

struct dataset {
    const struct omop_source *source;
    struct people people;
    struct row_store tables[OMOP_TABLE_COUNT];
    uint32_t *period_starts; /* where each person's are in tables[OMOP_PERIOD], if any are used */
    struct text_lookup cautions; /* about the data, for dataset_write_caution() */
    struct arena arena;          /* holds the ids of the concept sets */
};

/* Is shown every row of a known person, kept or not. */
struct row_observer {
    void *context;
    void (*see)(void *context, enum omop_table table, const struct omop_events *row,
                uint32_t person, uint32_t code);
};

struct dataset_options {
    bool allows_missing_tables; /* take them as empty, with a caution */
    /* Someone who has an observation period is a person, as in OHDSI's SQL, even if the person
     * table lacks them. */
    bool admits_unlisted;
    struct row_observer observer; /* or zeroed */
};

/* Also expands the concept sets. Borrows the source. Call dataset_free() whether or not this
 * succeeds. */
MUST_CHECK bool dataset_read(struct dataset *dataset, const struct omop_source *source,
                             const struct needs *needs, const struct dataset_options *options,
                             struct error *err);
void dataset_free(struct dataset *dataset);

/* Stands for %zu in a caution, where the number counts people or their rows. */
#define PEOPLE_COUNT "\x01%zu"

PRINTF_LIKE(2) void dataset_caution(struct dataset *dataset, const char *format, ...);
/* Writes a caution, with any such count from 1 to `least` - 1 as "fewer than" that. */
void dataset_write_caution(struct buffer *out, struct text caution, size_t least);
