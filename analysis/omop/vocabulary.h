/* vocabulary.h - concept sets, and the names of concepts. The vocabulary's tables are streamed, and
 * only the rows that bear on the question are kept. */
#pragma once

#include "analysis/lookup.h"
#include "analysis/omop/source.h"

struct concept_item {
    uint64_t id;
    bool excluded, descendants, mapped;
};

struct id_list {
    uint64_t *items;
    size_t count, capacity;
};

struct concept_set {
    const char *name;
    struct {
        struct concept_item *items;
        size_t count, capacity;
    } items;
    bool as_given; /* its concepts count whether or not the concept table has them */

    /* From vocabulary_expand(). */
    struct id_list ids; /* in order */
    size_t unknown;     /* items that the concept table lacks */
};

struct concept_sets {
    struct concept_set **items;
    size_t count, capacity;
};

/* Works out each set's ids, which live in the arena. Reads only the tables that the sets need. One
 * that is missing or has no rows is an error, unless `missing` is given: it is then named there,
 * and such a concept table is taken to hold every concept. */
MUST_CHECK bool vocabulary_expand(const struct concept_sets *sets, const struct omop_source *source,
                                  struct text_lookup *missing, struct arena *arena,
                                  struct error *err);

bool concept_set_has(const struct concept_set *set, uint64_t id);

/* Zero it, add the concepts to `ids`, and then read. */
struct concept_names {
    struct id_lookup ids;
    const char **names; /* by number; NULL where none is known */
    struct arena arena;
};

/* Finds no names if there is no concept table. After a failure, those read so far are usable. */
MUST_CHECK bool concept_names_read(struct concept_names *names, const struct omop_source *source,
                                   struct error *err);
/* Likewise, but each name is that of the concept's vocabulary, such as ICD10CM. */
MUST_CHECK bool concept_vocabularies_read(struct concept_names *names,
                                          const struct omop_source *source, struct error *err);
/* NULL if the concept has no known name. */
const char *concept_name(const struct concept_names *names, uint64_t id);
void concept_names_free(struct concept_names *names);
