/* prediction_rows.h - reads a CSV file of any model's predictions. */
#pragma once

#include "analysis/stats/predictions.h"
#include "analysis/validate/patient_column.h"

enum { MOST_GROUP_COLUMNS = 8 };

/* The columns, by name. Those that are NULL are found by their usual names, or are not wanted. */
struct prediction_columns {
    const char *probability, *patient, *rival;
    const char *groups[MOST_GROUP_COLUMNS];
    size_t group_count;
};

struct prediction_rows {
    struct predictions all;
    size_t left_out; /* for want of a probability, an outcome or a patient */
    struct patient_column patients;
    struct predictions paired[2]; /* the rows that have the rival's probability too */
    struct group_column {
        struct text_lookup labels;
        uint32_t *items; /* for each of `all`, in the file's order */
        size_t count, capacity;
    } groups[MOST_GROUP_COLUMNS];
};

/* Free the rows even after a failure. */
MUST_CHECK bool prediction_rows_read(struct prediction_rows *rows, const char *path,
                                     const struct prediction_columns *names, struct error *err);
void prediction_rows_free(struct prediction_rows *rows);
