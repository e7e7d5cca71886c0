/* rules.h - turns a study's rule into a cohort definition, on behalf of study_load(). */
#pragma once

#include "analysis/phenotype/study.h"

/* Prepares what all of a study's rules share. */
void rules_start(struct study *study);

/* The study must have its code sets. `trains_model` is for xspec and xsens. */
MUST_CHECK bool rule_read(struct rule *rule, struct study *study, const struct yaml_node *node,
                          bool trains_model, struct error *err);

/* The code set that the node names, or NULL after an error. */
struct code_set *rules_find_set(struct study *study, const struct yaml_node *node,
                                struct error *err);
/* Reads one word or a list of them, as a bit for each. */
MUST_CHECK bool rules_read_choices(const struct yaml_node *node, const char *const *choices,
                                   unsigned *bits, struct error *err);
