#include "analysis/cohort/definition.h"

#include "analysis/cohort/icd.h"

#include <ctype.h>

static bool code_matches(struct text code, const char *pattern, bool whole)
{
    size_t at = 0;

    for (;; at++, pattern++) {
        while (at < code.length && code.at[at] == '.')
            at++;
        while (*pattern == '.')
            pattern++;
        if (!*pattern)
            return !whole || at == code.length;
        if (at == code.length ||
            toupper((unsigned char)code.at[at]) != toupper((unsigned char)*pattern))
            return false;
    }
}

static bool is_of_other_revision(const struct code *code, const char *pattern, int otherwise)
{
    int meant = icd_revision_shown(text_of(pattern)), found = code_icd_revision(code);

    meant = meant ? meant : otherwise;
    return meant && found && meant != found;
}

static bool lists_code(const struct word_list *patterns, int revision, const struct code *code,
                       bool whole)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (code_matches(code->source, patterns->items[i], whole) &&
            !is_of_other_revision(code, patterns->items[i], revision))
            return true;
    }
    return false;
}

int code_icd_revision(const struct code *code)
{
    return code->icd_revision ? code->icd_revision : icd_revision_shown(code->source);
}

bool selection_matches_source(const struct selection *selection, const struct code *code)
{
    return lists_code(&selection->prefixes, selection->icd_revision, code, false) ||
           lists_code(&selection->codes, selection->icd_revision, code, true);
}

bool selection_has_code(const struct selection *selection, const struct code *code)
{
    bool standard = selection->concepts && concept_set_has(selection->concepts, code->concept);
    bool source = selection->source_concepts &&
                  concept_set_has(selection->source_concepts, code->source_concept);

    if (selection->any)
        return standard || source || selection_matches_source(selection, code);
    return (standard || !selection->concepts) && (source || !selection->source_concepts);
}

static void visit_tests(const struct test_list *tests, const struct criterion *owner,
                        const struct definition_visitor *visitor)
{
    for (size_t i = 0; i < tests->count; i++)
        visitor->test(visitor->context, &tests->items[i], owner);
}

static void visit_group(const struct group *group, const struct criterion *index,
                        const struct definition_visitor *visitor);

/* NOLINTBEGIN(misc-no-recursion): the readers limit how deeply criteria nest. */
static void visit_criterion(const struct criterion *criterion,
                            const struct correlation *correlation, const struct criterion *index,
                            const struct definition_visitor *visitor)
{
    visitor->criterion(visitor->context, criterion, correlation, index);
    visit_tests(&criterion->tests, criterion, visitor);
    if (criterion->correlated)
        visit_group(criterion->correlated, criterion, visitor);
}

static void visit_group(const struct group *group, const struct criterion *index,
                        const struct definition_visitor *visitor)
{
    for (size_t i = 0; i < group->correlations.count; i++) {
        const struct correlation *correlation = &group->correlations.items[i];

        visit_criterion(&correlation->criterion, correlation, index, visitor);
    }
    for (size_t i = 0; i < group->demographics.count; i++)
        visit_tests(&group->demographics.items[i], NULL, visitor);
    for (size_t i = 0; i < group->groups.count; i++)
        visit_group(&group->groups.items[i], index, visitor);
}
/* NOLINTEND(misc-no-recursion) */

void criterion_visit(const struct criterion *criterion, const struct definition_visitor *visitor)
{
    visit_criterion(criterion, NULL, NULL, visitor);
}

void definition_visit(const struct definition *definition, const struct definition_visitor *visitor)
{
    for (size_t i = 0; i < definition->entry.count; i++)
        criterion_visit(&definition->entry.items[i], visitor);
    if (definition->additional)
        visit_group(definition->additional, NULL, visitor);
    for (size_t i = 0; i < definition->rules.count; i++)
        visit_group(&definition->rules.items[i].group, NULL, visitor);
    if (definition->exit == EXIT_AT_ERA_END)
        criterion_visit(&definition->exposures, visitor);
    for (size_t i = 0; i < definition->censoring.count; i++)
        criterion_visit(&definition->censoring.items[i], visitor);
}
