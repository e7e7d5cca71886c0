/* hiding.h - what must be kept from the diagnostic model and from reviewers, because it defines a
 * cohort. A model that saw it would learn the definition back, and a reviewer would not be blind.
 */
#pragma once

#include "analysis/phenotype/study.h"

enum audience { FROM_MODEL, FROM_REVIEWERS };

struct hiding {
    const struct study *study;
    enum audience audience;
    struct concept_sets concepts; /* of ATLAS definitions; hidden in every table */
    /* From the model. Each goes whole, since having no other value would give the hidden one away.
     */
    bool visit_types, age, sex;
};

struct hiding hiding_start(const struct study *study, enum audience audience);
void hiding_free(struct hiding *hiding);

/* Whatever the row's result: that a test was done at all gives the definition away. The study's
 * concept sets must have been expanded. */
bool hiding_covers(const struct hiding *hiding, enum omop_table table, const struct code *code);
