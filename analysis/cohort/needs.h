/* needs.h - what some definitions need of an export, so that one pass can serve them all. */
#pragma once

#include "analysis/cohort/definition.h"
#include "analysis/omop/people.h"

struct table_needs {
    bool required;        /* the export must have the table */
    const char *asked_by; /* the first definition that requires it, or NULL */
    /* A COLUMN_BIT for each column or stored field. With none wanted, the table is not read. */
    uint64_t wanted, required_columns;
    uint64_t kept; /* those that stay in memory with each row */
    struct {
        const struct selection **items; /* a row that is in none of these is dropped */
        size_t count, capacity;
    } selections;
};

/* Zero it, then add to it. It borrows what is added. */
struct needs {
    struct table_needs tables[OMOP_TABLE_COUNT];
    struct people_needs people;
    struct concept_sets sets;
    struct id_lookup set_addresses;
    bool tests_age;
    bool uses_periods; /* some definition is not of the whole record */
};

void needs_add_definition(struct needs *needs, const struct definition *definition);
void needs_add_criterion(struct needs *needs, const struct criterion *criterion);
void needs_free(struct needs *needs);

/* How a field is looked up: the row's column `via` holds the `key` of a row of `table`. */
struct join {
    enum field field;
    enum omop_column via;
    const char *table, *key, *value;
};

enum { JOIN_COUNT = STORED_FIELD_COUNT - OMOP_COLUMN_COUNT };
/* In the order of their fields. */
extern const struct join joins[JOIN_COUNT];
