/* features.h - named facts that a person has or lacks. Memory grows with the distinct pairs of
 * person and feature, however often the rows repeat them. */
#pragma once

#include "analysis/lookup.h"
#include "analysis/phenotype/lasso.h"
#include "base/compiler.h"

struct features {
    size_t people; /* set this, and zero the rest */
    struct text_lookup names;
    struct {
        struct feature {
            struct index_list people;
            bool out_of_order;
        } * items; /* by the number of the name */
        size_t count, capacity;
    } all;
};

/* The number of the feature with this name, which is added if it is new. */
PRINTF_LIKE(2) uint32_t features_name(struct features *features, const char *format, ...);
void features_mark(struct features *features, uint32_t feature, uint32_t person);

/* After this, each feature lists its people once and in order. */
void features_finish(struct features *features);
void features_free(struct features *features);
