#include "analysis/cohort/needs.h"

#include "base/memory.h"

#include <stdlib.h>

_Static_assert(STORED_FIELD_COUNT <= 64, "each stored field has a bit");

const struct join joins[JOIN_COUNT] = {
    {FIELD_VISIT_CONCEPT, COLUMN_VISIT, "visit_occurrence", "visit_occurrence_id",
     "visit_concept_id"},
    {FIELD_SPECIALTY, COLUMN_PROVIDER, "provider", "provider_id", "specialty_concept_id"},
    {FIELD_PLACE_OF_SERVICE, COLUMN_CARE_SITE, "care_site", "care_site_id",
     "place_of_service_concept_id"},
};

struct adding {
    struct needs *needs;
    const struct definition *definition; /* or NULL */
};

static bool is_dated(const struct adding *adding)
{
    return adding->definition && !adding->definition->whole_record;
}

static void add_set(struct needs *needs, struct concept_set *set)
{
    if (set && id_lookup_add(&needs->set_addresses, (uintptr_t)set) == needs->sets.count)
        LIST_APPEND(&needs->sets, set);
}

static void want(struct table_needs *table, int column, bool required)
{
    table->wanted |= COLUMN_BIT(column);
    table->required_columns |= required ? COLUMN_BIT(column) : 0;
}

static void keep(struct table_needs *table, int field, bool required)
{
    want(table, field, required);
    table->kept |= COLUMN_BIT(field);
}

static void require_table(struct adding *adding, struct table_needs *table)
{
    table->required = true;
    if (!table->asked_by && is_dated(adding))
        table->asked_by = adding->definition->name;
}

static void add_selection(struct adding *adding, const struct selection *selection)
{
    struct table_needs *table = &adding->needs->tables[selection->table];
    bool required = !selection->optional;

    LIST_APPEND(&table->selections, selection);
    add_set(adding->needs, selection->concepts);
    add_set(adding->needs, selection->source_concepts);
    if (required)
        require_table(adding, table);
    want(table, COLUMN_DATE, required);
    if (selection->concepts)
        want(table, COLUMN_CONCEPT, required);
    if (selection->source_concepts)
        want(table, COLUMN_SOURCE_CONCEPT, required && !selection->any);
    if (selection_has_patterns(selection))
        want(table, COLUMN_SOURCE, required);
    if (is_dated(adding) || selection->table == OMOP_PERIOD) {
        want(table, COLUMN_END_DATE, is_dated(adding) && selection->table >= OMOP_VISIT);
        want(table, COLUMN_DAYS_SUPPLY, false);
    }
    /* A row's id breaks ties between the events of one day. */
    if (is_dated(adding))
        keep(table, COLUMN_ID, false);
}

static void keep_visit(struct needs *needs, const struct criterion *criterion)
{
    if (!criterion->cohort)
        keep(&needs->tables[criterion->selection.table], COLUMN_VISIT,
             !criterion->selection.optional);
}

static void add_criterion(void *context, const struct criterion *criterion,
                          const struct correlation *correlation, const struct criterion *index)
{
    struct adding *adding = context;

    if (criterion->cohort)
        return;
    add_selection(adding, &criterion->selection);
    if (!correlation)
        return;
    if (correlation->counted == COUNT_CONCEPTS)
        want(&adding->needs->tables[criterion->selection.table], COLUMN_CONCEPT, true);
    if (correlation->same_visit || correlation->counted == COUNT_VISITS)
        keep_visit(adding->needs, criterion);
    if (correlation->same_visit && index)
        keep_visit(adding->needs, index);
    for (size_t i = 0; correlation->same_visit && !index && i < adding->definition->entry.count;
         i++)
        keep_visit(adding->needs, &adding->definition->entry.items[i]);
}

static void add_row_field(struct adding *adding, struct table_needs *table, int field,
                          bool required)
{
    struct table_needs *visits = &adding->needs->tables[OMOP_VISIT];

    if (field < STORED_FIELD_COUNT)
        keep(table, field, required);
    if (field >= OMOP_COLUMN_COUNT && field < STORED_FIELD_COUNT)
        keep(table, (int)joins[field - OMOP_COLUMN_COUNT].via, required);
    if (field == FIELD_VISIT_CONCEPT) {
        if (required)
            require_table(adding, visits);
        want(visits, COLUMN_VISIT, required);
        want(visits, COLUMN_CONCEPT, required);
    }
    if (field >= FIELD_LOW_RATIO) {
        bool low = field == FIELD_LOW_RATIO || field == FIELD_BELOW_RANGE;

        keep(table, COLUMN_NUMBER, required);
        keep(table, low ? COLUMN_RANGE_LOW : COLUMN_RANGE_HIGH, required);
    }
}

static void add_test(void *context, const struct test *test, const struct criterion *owner)
{
    struct adding *adding = context;
    struct people_needs *people = &adding->needs->people;

    add_set(adding->needs, test->concepts);
    people->sex |= test->field == FIELD_GENDER;
    people->race |= test->field == FIELD_RACE;
    people->ethnicity |= test->field == FIELD_ETHNICITY;
    adding->needs->tests_age |= test->field == FIELD_AGE || test->field == FIELD_AGE_AT_END;
    people->birth_year |= adding->needs->tests_age;
    if (owner && !owner->cohort)
        add_row_field(adding, &adding->needs->tables[owner->selection.table], test->field,
                      !owner->selection.optional && !test->column_optional);
}

void needs_add_definition(struct needs *needs, const struct definition *definition)
{
    static const struct selection periods = {OMOP_PERIOD};
    struct adding adding = {needs, definition};

    if (!definition->whole_record && !needs->uses_periods) {
        needs->uses_periods = true;
        add_selection(&adding, &periods);
    }
    definition_visit(definition, &(struct definition_visitor){&adding, add_criterion, add_test});
}

void needs_add_criterion(struct needs *needs, const struct criterion *criterion)
{
    struct adding adding = {needs};

    criterion_visit(criterion, &(struct definition_visitor){&adding, add_criterion, add_test});
}

void needs_free(struct needs *needs)
{
    for (size_t i = 0; i < OMOP_TABLE_COUNT; i++)
        free(needs->tables[i].selections.items);
    free(needs->sets.items);
    id_lookup_free(&needs->set_addresses);
}
