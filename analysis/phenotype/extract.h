/* extract.h - what a study needs of an OMOP export, gathered in one pass over each table: the rows
 * that its rules may ask about, and the model's features. */
#pragma once

#include "analysis/phenotype/features.h"
#include "analysis/phenotype/hiding.h"

struct set_size {
    size_t rows, people;
};

struct extract {
    const struct study *study;
    struct dataset data;
    struct set_size *set_sizes; /* for each code set */
    struct features features;
    struct hiding hidden; /* from the model */
    struct concept_names names;
    size_t least_shown; /* a report shows no smaller count of people, but for 0 */
};

struct extract_needs {
    bool features, sites, sources, allows_missing_tables;
};

/* Borrows the study and the source. Call extract_free() whether or not this succeeds. */
MUST_CHECK bool extract_read(struct extract *extract, const struct study *study,
                             const struct omop_source *source, struct extract_needs needs,
                             struct error *err);
void extract_free(struct extract *extract);
