/* feature_scan.h - makes the model's features from the rows of an export, as they are read. */
#pragma once

#include "analysis/phenotype/features.h"
#include "analysis/phenotype/hiding.h"

/* Set the first three, and zero the rest. */
struct feature_scan {
    struct features *features;
    const struct dataset *dataset;
    const struct hiding *hiding;
    struct {
        struct scanned_code *items; /* by the number of the code */
        size_t count, capacity;
    } codes[OMOP_RECORD_TABLES];
    struct arena labels;
};

/* Adds the tables and columns that the study's model learns from. */
void feature_scan_add_needs(struct needs *needs, const struct study *study);
struct row_observer feature_scan_observer(struct feature_scan *scan);
/* Adds sex and decade of birth, once the people are read. */
void feature_scan_add_people(struct feature_scan *scan);
void feature_scan_free(struct feature_scan *scan);

/* Writes what a code is called without a vocabulary: its source value, or else "concept 123". */
void code_describe(struct buffer *out, enum omop_table table, const struct code *code);
