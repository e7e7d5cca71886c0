/* code_set.h - which rows of one OMOP table stand for a condition, a test or a treatment. */
#pragma once

#include "analysis/cohort/definition.h"
#include "parsers/yaml/yaml.h"

struct code_set {
    const char *name;
    const struct yaml_node *node;
    const char *builtin;     /* the live rule whose codes these are, or NULL */
    struct criterion rows;   /* if its selection is optional, it may also match nothing */
    bool show_to_reviewers;  /* even if it defines a cohort */
    bool takes_any_revision; /* of ICD, even where the export mixes them */

    /* What the rest of the study does with it. */
    bool defines_cohort, hidden_from_model, asked_for_visit, asked_for_primary;
};

/* The node is an entry of code_sets. What the set points to lives in the arena. */
MUST_CHECK bool code_set_read(struct code_set *set, const struct yaml_node *node,
                              struct arena *arena, struct error *err);

/* Adds the concepts whose names code_set_describe() would use. */
void code_set_list_concepts(const struct code_set *set, struct concept_names *names);
/* Writes such as "starts with I21, I22". */
void code_set_describe(const struct code_set *set, const struct concept_names *names,
                       struct buffer *out);
