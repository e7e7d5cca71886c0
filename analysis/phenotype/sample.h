/* sample.h - draws the case notes to review, and writes the key that ties them to people. */
#pragma once

#include "analysis/phenotype/strata.h"

enum { MOST_CASE_NOTES = 100000, NOTE_ID_LETTERS = 8 };

struct sample_design {
    int64_t case_notes;  /* shared among the coded strata */
    int64_t per_stratum; /* instead, if above 0 */
    int64_t outside;     /* shared among the others */
    int64_t seed;
    bool by_site;
};

struct sampled_note {
    /* Consonants, which no spreadsheet takes for a number or a date. It shows nothing of the person
     * or the stratum. */
    char id[NOTE_ID_LETTERS + 1];
    uint32_t person;
};

struct sample {
    struct sampled_note *items; /* in order of id, which shuffles them */
    size_t count, capacity;
};

/* Sets each stratum's `sampled`. With the same seed, a larger sample holds a smaller one. */
MUST_CHECK bool sample_draw(struct sample *sample, struct strata *strata,
                            const struct extract *extract, const struct cohorts *cohorts,
                            const struct sample_design *design, struct error *err);

void sample_write_key(struct buffer *out, const struct sample *sample, const struct strata *strata,
                      const struct people *people, const struct sample_design *design);
