/* diagnoses.h - what ICD-9 and ICD-10 codes mean to the readmission score, from conf/diagnoses/. */
#pragma once

#include "scoring/facts.h"

enum diagnosis_table { TABLE_GROUPS, TABLE_CHARLSON, TABLE_CONDITIONS, DIAGNOSIS_TABLE_COUNT };

enum { MOST_TABLE_ROWS = 64 };

struct diagnosis_row {
    const char *name;
    const char *label;         /* conditions only */
    int weight;                /* Charlson only, like the next */
    const char *superseded_by; /* or "" */
};

const struct diagnosis_row *diagnosis_rows(enum diagnosis_table table, size_t *count);

/* Returns -1 if the table has no such row. */
int diagnosis_row_find(enum diagnosis_table table, struct text name);

/* For each table, a bit for each row that holds the code. */
struct diagnosis_classes {
    uint64_t rows[DIAGNOSIS_TABLE_COUNT];
};

struct diagnosis_classes diagnosis_classify(const struct diagnosis *diagnosis);

/* With the weights of 1987, from the bits of all of a stay's codes. */
int charlson_index(uint64_t rows);
