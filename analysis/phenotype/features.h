/* features.h - named facts that a person has or lacks. Memory grows with the distinct pairs of
 * person and feature, however often the rows repeat them. */
#pragma once

#include "analysis/omop/people.h"
#include "analysis/omop/vocabulary.h"
#include "analysis/phenotype/lasso.h"
#include "base/compiler.h"

/* The part of a feature's name that a concept's name can stand for. */
struct feature_code {
    uint64_t concept;
    size_t at, length; /* the length is 0 if there is no such part */
    bool is_source;    /* it is a source value, and stays beside the name */
};

struct features {
    const struct people *people; /* set this, and zero the rest */
    struct text_lookup names;
    struct {
        struct feature {
            struct index_list people;
            bool out_of_order;
            struct feature_code code;
            const char *title; /* for readers; set by features_entitle() */
        } * items;             /* by the number of the name */
        size_t count, capacity;
    } all;
    /* For each person, a bit for each kind of visit that they had; or NULL. It is kept when the
     * model may not see visits, to tell whether it only detects them by other signs. */
    uint8_t *visit_kinds;
};

/* The number of the feature with this name, which is added if it is new. */
PRINTF_LIKE(2) uint32_t features_name(struct features *features, const char *format, ...);
void features_mark(struct features *features, uint32_t feature, uint32_t person);

/* After this, each feature lists its people once and in order. */
void features_finish(struct features *features);

void features_list_concepts(const struct features *features, struct concept_names *names);
void features_entitle(struct features *features, const struct concept_names *names);

void features_free(struct features *features);
