/* extract.h - what a study needs of an OMOP export, gathered in one pass over each table: the rows
 * in its code sets, and the model's features. No other row is kept. */
#pragma once

#include "analysis/phenotype/features.h"
#include "analysis/phenotype/people.h"
#include "analysis/phenotype/study.h"

#define NO_DAY INT32_MAX

struct coded_row {
    uint32_t person;
    int32_t day;    /* since 1970 */
    uint32_t visit; /* in extract.visit_kinds, or NOT_FOUND */
    bool primary;
};

struct coded_rows {
    struct coded_row *items;
    size_t count, capacity;
};

struct extract {
    const struct study *study;
    const char *folder;
    struct people people;
    struct coded_rows *rows; /* for each code set, by person and then by day */
    uint8_t *visit_kinds;    /* enum visit_kind, of the visits that those rows name */

    /* If a rule has a washout: the starts of the observation periods, by person and then by day,
     * and each person's first visit or NO_DAY. */
    struct coded_rows periods;
    int32_t *first_visits;

    struct features features;
    struct text_lookup cautions; /* about the data, for the report */
};

struct extract_needs {
    bool features, sites, sources;
};

/* Borrows the study and the folder. Call extract_free() whether or not this succeeds. */
MUST_CHECK bool extract_read(struct extract *extract, const struct study *study, const char *folder,
                             struct extract_needs needs, struct error *err);
void extract_free(struct extract *extract);

PRINTF_LIKE(2) void extract_caution(struct extract *extract, const char *format, ...);
