/* definition.h - a cohort definition, in the terms of OHDSI's Circe. ATLAS's JSON and the rules of
 * a study are both read into this. Time is in whole days, and every bound includes its ends. */
#pragma once

#include "analysis/omop/tables.h"
#include "analysis/omop/vocabulary.h"

/* Beyond every date, with room to add two offsets of MOST_OFFSET. */
enum { ENDLESS = 1000000000, MOST_OFFSET = 10000000 };

/* What a test can ask of an event: any enum omop_column that follows COLUMN_SOURCE, or these. */
enum field {
    /* Looked up in another table as the rows are read */
    FIELD_VISIT_CONCEPT = OMOP_COLUMN_COUNT,
    FIELD_SPECIALTY,
    FIELD_PLACE_OF_SERVICE,
    STORED_FIELD_COUNT,

    FIELD_GENDER = STORED_FIELD_COUNT,
    FIELD_RACE,
    FIELD_ETHNICITY,
    FIELD_START,
    FIELD_END,
    FIELD_LENGTH,
    FIELD_AGE, /* the year of the start, less the year of birth */
    FIELD_AGE_AT_END,
    FIELD_LOW_RATIO,   /* the value over range_low */
    FIELD_HIGH_RATIO,  /* the value over range_high */
    FIELD_BELOW_RANGE, /* 1 or 0 */
    FIELD_ABOVE_RANGE,
};

struct word_list {
    const char **items;
    size_t count, capacity;
};

enum test_kind {
    TEST_RANGE,
    TEST_CONCEPTS,
    TEST_WORDS, /* is one of the words, in any letter case */
    TEST_STARTS_WITH,
    TEST_CONTAINS,
    TEST_ENDS_WITH,
};

/* An empty cell fails a test, negated or not. */
struct test {
    int field;
    enum test_kind kind;
    bool negated;
    bool or_next;         /* it is enough that this test or the next holds */
    bool column_optional; /* a table may lack the column */
    double low, high;
    struct concept_set *concepts;
    struct word_list words;
};

struct test_list {
    struct test *items;
    size_t count, capacity;
};

/* Which of a table's rows are meant, by their codes. With nothing set, all of them. */
struct selection {
    enum omop_table table;
    struct concept_set *concepts, *source_concepts;
    /* Of the source value, without dots and in any letter case. These need `any`. */
    struct word_list prefixes, codes;
    int icd_revision; /* 9 or 10, of the E and V codes among those that do not show their own; or 0
                       */
    bool any;         /* one part that matches is enough; else all must */
    bool optional;    /* the table or its columns may be absent */
};

/* A date of an event, moved. */
struct shifted_date {
    bool from_end;
    int32_t days;
};

struct criterion {
    struct selection selection;
    const struct cohort_eras *cohort; /* if set, its eras are the events, and no rows are */
    bool first;                       /* only each person's first row, taken before any test */
    bool adjusts_dates;
    struct shifted_date new_start, new_end;
    int32_t supply_days; /* if above 0, every event lasts this long */
    struct test_list tests;
    int32_t fixed_start, fixed_end; /* dates to give each event once it has passed; or NO_DAY */
    struct group *correlated;       /* with each event as the index; or NULL */
};

struct criterion_list {
    struct criterion *items;
    size_t count, capacity;
};

static inline struct criterion criterion_of(struct selection selection)
{
    return (struct criterion){selection, .fixed_start = NO_DAY, .fixed_end = NO_DAY};
}

/* Days from the index. -ENDLESS and ENDLESS stand for the edges of its observation period. */
struct window {
    int32_t from, to;
    bool from_index_end, tests_event_end;
};

enum counted { COUNT_ROWS, COUNT_START_DATES, COUNT_CONCEPTS, COUNT_VISITS };

/* How many of a criterion's events there must be around an index event. */
struct correlation {
    struct criterion criterion;
    struct window windows[2];
    size_t window_count;
    bool same_visit, ignores_period;
    enum counted counted;
    int64_t least, most;
};

/* Holds if the number of its members that hold is within its limits. */
struct group {
    int64_t least, most;
    struct {
        struct correlation *items;
        size_t count, capacity;
    } correlations;
    struct {
        struct test_list *items; /* each is one member, and tests the index event itself */
        size_t count, capacity;
    } demographics;
    struct {
        struct group *items;
        size_t count, capacity;
    } groups;
};

static inline size_t group_size(const struct group *group)
{
    return group->correlations.count + group->demographics.count + group->groups.count;
}

struct inclusion_rule {
    const char *name;
    struct group group;
};

enum limit { LIMIT_ALL, LIMIT_FIRST, LIMIT_LAST };
enum exit_strategy { EXIT_AT_PERIOD_END, EXIT_AT_OFFSET, EXIT_AT_ERA_END };

struct definition {
    const char *name;
    /* Everyone enters once, and is observed for ever. Only the inclusion rules then apply. */
    bool whole_record;

    struct criterion_list entry;
    int32_t prior_days, post_days;
    struct group *additional; /* or NULL */
    struct {
        struct inclusion_rule *items;
        size_t count, capacity;
    } rules;
    enum limit entry_limit, qualified_limit, final_limit;

    enum exit_strategy exit;
    struct shifted_date exit_date; /* for an era, only its days count */
    struct criterion exposures;    /* which make up the eras */
    int32_t gap_days;
    struct criterion_list censoring;
    int32_t era_pad;
    int32_t censor_start, censor_end; /* -ENDLESS and ENDLESS if not set */
};

/* The codes of a row. Many rows share them. */
struct code {
    uint64_t concept, source_concept; /* or OMOP_NO_ID */
    struct text source;
    int icd_revision; /* if the source does not show it, and it was found otherwise; or 0 */
};

static inline bool selection_has_patterns(const struct selection *selection)
{
    return selection->prefixes.count || selection->codes.count;
}

static inline bool selection_is_all(const struct selection *selection)
{
    return !selection->concepts && !selection->source_concepts &&
           !selection_has_patterns(selection);
}

/* 9 or 10 for an E or V code whose revision of ICD is known, and 0 for any other. */
int code_icd_revision(const struct code *code);

bool selection_matches_source(const struct selection *selection, const struct code *code);
/* Its concept sets must have been expanded. */
bool selection_has_code(const struct selection *selection, const struct code *code);

struct definition_visitor {
    void *context;
    /* `correlation` is the one that counts the criterion's events, or NULL. `index` is the
     * criterion whose events they are counted around, or NULL for the entry events. */
    void (*criterion)(void *context, const struct criterion *criterion,
                      const struct correlation *correlation, const struct criterion *index);
    /* `owner` is NULL for a demographic test. */
    void (*test)(void *context, const struct test *test, const struct criterion *owner);
};

/* These visit every criterion and test, however deep. */
void definition_visit(const struct definition *definition,
                      const struct definition_visitor *visitor);
void criterion_visit(const struct criterion *criterion, const struct definition_visitor *visitor);
