/* people.h - the person table. People are numbered in order of id, so that nothing depends on the
 * order of rows. */
#pragma once

#include "analysis/lookup.h"
#include "analysis/omop/source.h"

#define NO_CONCEPT UINT32_MAX

struct person {
    uint64_t key;                     /* omop_id() of the id */
    const char *id;                   /* as in the file */
    const char *source;               /* person_source_value, if it was asked for; or "" */
    uint32_t site;                    /* care_site_id, in people.sites */
    uint32_t gender, race, ethnicity; /* concepts, or NO_CONCEPT */
    int16_t birth_year;               /* 0 if unknown */
};

struct people {
    struct person *items;
    size_t count, capacity;
    size_t listed; /* the first so many are in the person table */
    struct id_lookup numbers;
    struct text_lookup sites;
    struct arena arena;
};

struct people_needs {
    bool sex, birth_year, site, race, ethnicity; /* columns that must be there */
    bool source;                                 /* keep person_source_value */
};

/* `people` starts zeroed, and needs people_free() even after a failure. */
MUST_CHECK bool people_read(struct people *people, const struct omop_source *source,
                            struct people_needs needs, struct error *err);
void people_free(struct people *people);

/* Numbers someone whom another table names, and of whom nothing else is known. */
uint32_t people_add_unlisted(struct people *people, struct text id);

/* The number of the person with this id, or NOT_FOUND. */
uint32_t people_find(const struct people *people, struct text id);
