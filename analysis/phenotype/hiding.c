#include "analysis/phenotype/hiding.h"

#include "base/memory.h"

#include <stdlib.h>

static bool is_visit(enum omop_table table)
{
    return table == OMOP_VISIT || table == OMOP_VISIT_DETAIL;
}

static void note_table(void *context, const struct criterion *criterion,
                       const struct correlation *correlation UNUSED,
                       const struct criterion *index UNUSED)
{
    struct hiding *hiding = context;

    hiding->visit_types |=
        is_visit(criterion->selection.table) && !selection_is_all(&criterion->selection);
}

static void note_concepts(void *context, const struct criterion *criterion,
                          const struct correlation *correlation, const struct criterion *index)
{
    struct hiding *hiding = context;

    note_table(context, criterion, correlation, index);
    if (criterion->selection.concepts)
        LIST_APPEND(&hiding->concepts, criterion->selection.concepts);
    if (criterion->selection.source_concepts)
        LIST_APPEND(&hiding->concepts, criterion->selection.source_concepts);
}

static void note_test(void *context, const struct test *test, const struct criterion *owner UNUSED)
{
    struct hiding *hiding = context;
    int field = test->field;

    /* In many sources, only a hospital stay has a primary diagnosis. */
    hiding->visit_types |= field == FIELD_VISIT_CONCEPT || field == FIELD_PLACE_OF_SERVICE ||
                           field == COLUMN_STATUS || field == COLUMN_TYPE;
    hiding->age |= field == FIELD_AGE || field == FIELD_AGE_AT_END;
    hiding->sex |= field == FIELD_GENDER;
}

struct hiding hiding_start(const struct study *study, enum audience audience)
{
    struct hiding hiding = {study, audience};
    const struct definition_visitor own = {&hiding, note_table, note_test},
                                    imported = {&hiding, note_concepts, note_test};

    for (size_t i = 0; i < study->imports.count; i++) {
        if (audience == FROM_REVIEWERS || study->imports.items[i]->trains_model)
            definition_visit(&study->imports.items[i]->definition, &imported);
    }
    if (study->xspec)
        definition_visit(&study->xspec->definition, &own);
    if (study->xsens)
        definition_visit(&study->xsens->definition, &own);
    return hiding;
}

void hiding_free(struct hiding *hiding)
{
    free(hiding->concepts.items);
}

static bool is_hidden(const struct code_set *set, enum audience audience)
{
    if (audience == FROM_MODEL)
        return set->hidden_from_model;
    return !set->show_to_reviewers && (set->defines_cohort || set->hidden_from_model);
}

bool hiding_covers(const struct hiding *hiding, enum omop_table table, const struct code *code)
{
    const struct study *study = hiding->study;

    if (table == OMOP_VISIT && (hiding->audience == FROM_REVIEWERS || hiding->visit_types))
        return hiding->audience == FROM_MODEL;
    for (const struct code_set *set = study->sets; set < study->sets + study->set_count; set++) {
        if (set->rows.selection.table == table && is_hidden(set, hiding->audience) &&
            selection_has_code(&set->rows.selection, code))
            return true;
    }
    for (size_t i = 0; i < hiding->concepts.count; i++) {
        if (concept_set_has(hiding->concepts.items[i], code->concept) ||
            concept_set_has(hiding->concepts.items[i], code->source_concept))
            return true;
    }
    return false;
}
