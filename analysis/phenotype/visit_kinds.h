/* visit_kinds.h - rolls the many visit concepts up into inpatient, outpatient and emergency. */
#pragma once

#include "analysis/omop/vocabulary.h"
#include "base/buffer.h"

enum { VISIT_KIND_COUNT = 3 };

/* A set of kinds has a bit for each of these, in order. Ends with NULL. */
extern const char *const visit_kind_names[VISIT_KIND_COUNT + 1];

/* The concepts of each kind that are known without a vocabulary. Their items live in the arena. */
void visit_kinds_start(struct concept_set sets[VISIT_KIND_COUNT], struct arena *arena);
/* Works out their ids: with `descendants`, also from concept_ancestor, if there is one. */
MUST_CHECK bool visit_kinds_expand(struct concept_set sets[VISIT_KIND_COUNT], bool descendants,
                                   const struct omop_source *source, struct arena *arena,
                                   struct error *err);

/* The kinds that a concept is known to be of, without a vocabulary. */
unsigned visit_kinds_of(uint64_t concept);
/* Writes such as "inpatient or emergency". */
void visit_kinds_describe(struct buffer *out, unsigned kinds, const char *between);
