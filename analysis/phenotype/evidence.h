/* evidence.h - the records of the sampled people, in words and day by day, without the codes that
 * would tell a reviewer why they were chosen. */
#pragma once

#include "analysis/phenotype/sample.h"

enum evidence_part {
    PART_VISIT,
    PART_DIAGNOSES,
    PART_PROCEDURES,
    PART_DRUGS,
    PART_TESTS,
    PART_COUNT
};

struct evidence_day {
    uint32_t note; /* the case note's place in the sample */
    const char *date;
    const char *parts[PART_COUNT]; /* each a list in words, or "" */
};

struct evidence {
    struct evidence_day *items; /* by case note, then by date */
    size_t count, capacity;
    struct arena arena;
};

/* Reads every event table that the export has, and takes names from its concept table, if any.
 * `evidence` starts zeroed, and needs evidence_free() even after a failure. */
MUST_CHECK bool evidence_gather(struct evidence *evidence, struct extract *extract,
                                const struct sample *sample, struct error *err);
void evidence_free(struct evidence *evidence);
