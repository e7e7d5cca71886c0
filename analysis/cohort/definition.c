#include "analysis/cohort/definition.h"

#include <ctype.h>

int icd_revision_shown(struct text code)
{
    const char *dot = code.length && toupper((unsigned char)code.at[0]) == 'E'
                          ? memchr(code.at, '.', code.length)
                          : NULL;

    if (!dot)
        return 0;
    return dot - code.at == 4 ? 9 : dot - code.at == 3 ? 10 : 0;
}

static bool is_other_revision(struct text code, int revision)
{
    int shown = revision ? icd_revision_shown(code) : 0;

    return shown && shown != revision;
}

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

static bool lists_code(const struct word_list *patterns, struct text code, bool whole)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (code_matches(code, patterns->items[i], whole) &&
            !is_other_revision(code, icd_revision_shown(text_of(patterns->items[i]))))
            return true;
    }
    return false;
}

bool selection_matches_source(const struct selection *selection, struct text source)
{
    if (is_other_revision(source, selection->icd_revision))
        return false;
    return lists_code(&selection->prefixes, source, false) ||
           lists_code(&selection->codes, source, true);
}

bool selection_has_code(const struct selection *selection, const struct code *code)
{
    bool standard = selection->concepts && concept_set_has(selection->concepts, code->concept);
    bool source = selection->source_concepts &&
                  concept_set_has(selection->source_concepts, code->source_concept);

    if (selection->any)
        return standard || source || selection_matches_source(selection, code->source);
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
