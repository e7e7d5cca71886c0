/* code_set.h - which rows of one OMOP table stand for a condition, a test or a treatment. */
#pragma once

#include "analysis/phenotype/omop.h"
#include "parsers/yaml.h"

struct word_list {
    const char **items;
    size_t count, capacity;
};

struct code_set {
    const char *name;
    const struct yaml_node *node;
    const char *builtin; /* the live rule whose codes these are, or NULL */
    enum omop_table table;

    /* A row's code must be in one of these. */
    struct word_list prefixes, codes, concept_ids;

    /* And its result must meet all of these that are set. The first two are alternatives. */
    struct word_list values, value_concept_ids;
    const char *unit;
    double at_least, at_most; /* infinite if not set */
    bool above_range;

    bool optional;          /* may match nothing */
    bool show_to_reviewers; /* even if it defines a cohort */

    /* What the rest of the study does with it. */
    bool defines_cohort, hidden_from_model;
    unsigned columns; /* a bit for each event_column that is needed */
};

/* The node is an entry of code_sets. What the set points to lives in the arena. */
MUST_CHECK bool code_set_read(struct code_set *set, const struct yaml_node *node,
                              struct arena *arena, struct error *err);

/* Source values are compared without their dots and in any letter case. */
bool code_set_has_code(const struct code_set *set, struct text source, struct text concept);
/* For the current row of a file from omop_open_events(). */
bool code_set_has_result(const struct code_set *set, struct csv *row);

/* Writes such as "starts with I21, I22". */
void code_set_describe(const struct code_set *set, struct buffer *out);
