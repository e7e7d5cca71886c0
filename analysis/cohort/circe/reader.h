/* reader.h - what the files behind circe.h share: typed access to JSON, where the first failure
 * sticks. A member that is null counts as absent, and absent members give the default. */
#pragma once

#include "analysis/cohort/definition.h"

#include <jansson.h>

struct reader {
    struct arena *arena;
    struct error *err;
    bool failed;
    int depth;
    struct id_lookup set_ids;
    struct concept_set *sets; /* by the number of the id */
};

PRINTF_LIKE(2) void reader_fail(struct reader *reader, const char *format, ...);

/* Null and an empty list ask for nothing. */
bool reader_is_blank(const json_t *value);

/* `known` is the keys, each followed by a space. `where` names the object in an error. */
void reader_check_keys(struct reader *reader, json_t *object, const char *where, const char *known);

/* The member, or NULL if it is absent or, which fails, of another type. */
json_t *reader_member(struct reader *reader, const json_t *object, const char *key, json_type type);
/* The same, but an absent one fails too. */
json_t *reader_required(struct reader *reader, const json_t *object, const char *where,
                        const char *key, json_type type);

bool reader_flag(struct reader *reader, const json_t *object, const char *key);
double reader_number(struct reader *reader, const json_t *object, const char *key,
                     double otherwise);
int64_t reader_integer(struct reader *reader, const json_t *object, const char *key,
                       int64_t otherwise);
/* Held within MOST_OFFSET, which is beyond the span of any record. */
int32_t reader_days(struct reader *reader, const json_t *object, const char *key);
int32_t reader_date(struct reader *reader, const json_t *object, const char *key,
                    int32_t otherwise);
/* The place of the member among `choices`, each followed by a space, in any letter case. */
int reader_choice(struct reader *reader, const json_t *object, const char *key, const char *choices,
                  int otherwise);
/* A copy in the arena. */
const char *reader_string(struct reader *reader, const json_t *object, const char *key,
                          const char *otherwise);

/* The concept set whose id the member gives, or NULL. */
struct concept_set *reader_set(struct reader *reader, const json_t *object, const char *key);
struct concept_set *reader_required_set(struct reader *reader, const json_t *object,
                                        const char *where, const char *key);
uint64_t reader_concept(struct reader *reader, const json_t *concept);

/* criteria.c */
struct criterion circe_read_criterion(struct reader *reader, json_t *wrapper);
struct group circe_read_group(struct reader *reader, json_t *object);

/* attributes.c: a key of a criterion that tests its events. `table` is NULL for a demographic
 * criterion. False if there is no such key. */
bool circe_read_attribute(struct reader *reader, json_t *object, const char *key,
                          const struct omop_layout *table, struct test_list *tests);
/* A list of concepts, such as a criterion's types. */
struct test circe_read_concepts(struct reader *reader, json_t *object, const char *key, int field);
/* The same as a concept set, which the keys that end in CS give. */
struct test circe_read_set_selection(struct reader *reader, json_t *object, const char *key,
                                     int field);
