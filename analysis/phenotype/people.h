/* people.h - the person table. People are numbered in order of id, so that nothing depends on the
 * order of rows. */
#pragma once

#include "analysis/lookup.h"
#include "base/error.h"

struct person {
    uint64_t key;       /* omop_id() of the id */
    const char *id;     /* as in the file */
    const char *source; /* person_source_value, if it was asked for; or "" */
    uint32_t site;      /* care_site_id, in people.sites */
    int16_t birth_year; /* 0 if unknown */
    char sex;           /* 'F', 'M' or 0 */
};

struct people {
    struct person *items;
    size_t count, capacity;
    struct id_lookup numbers;
    struct text_lookup sites;
    struct arena arena;
};

struct people_needs {
    bool sex, birth_year, site; /* columns that must be there */
    bool source;                /* keep person_source_value */
};

/* `people` starts zeroed, and needs people_free() even after a failure. */
MUST_CHECK bool people_read(struct people *people, const char *folder, struct people_needs needs,
                            struct error *err);
void people_free(struct people *people);

/* The number of the person with this id, or NOT_FOUND. */
uint32_t people_find(const struct people *people, struct text id);
