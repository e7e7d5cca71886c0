#include "analysis/phenotype/strata.h"

#include "base/memory.h"

#include <stdlib.h>

/* What people of one stratum share, as text that sorts them as strata.h says. */
static void add_key(struct buffer *key, const struct cohorts *cohorts, uint32_t person,
                    const char *site)
{
    bool flagged = false;

    for (size_t a = 0; a < cohorts->algorithm_count; a++)
        flagged |= cohorts->algorithms[a].has[person];
    buffer_add_char(key, flagged || cohorts_possible_case(cohorts, person) ? 'c' : 'u');
    for (size_t a = 0; a < cohorts->algorithm_count; a++)
        buffer_add_char(key, cohorts->algorithms[a].has[person] ? '+' : '-');
    buffer_add_string(key, site ? site : "");
}

static const char *name_stratum(struct arena *arena, const struct cohorts *cohorts,
                                const struct stratum *stratum)
{
    struct buffer name = {0};

    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        if (stratum_is_flagged(stratum, &cohorts->algorithms[a]))
            buffer_printf(&name, "%s%s", name.length ? " + " : "", cohorts->algorithms[a].name);
    }
    if (!name.length)
        buffer_add_string(&name, stratum->coded       ? "in xSens, not flagged"
                                 : cohorts->xsens.has ? "outside xSens"
                                                      : "not flagged");

    const char *copy = arena_copy(arena, buffer_text(&name)).at;

    buffer_free(&name);
    return copy;
}

static const char *site_of(const struct people *people, size_t person)
{
    struct text site = people->sites.items[people->items[person].site];

    return site.length ? site.at : "unknown";
}

struct strata strata_build(const struct extract *extract, const struct cohorts *cohorts,
                           bool by_site)
{
    const struct people *people = &extract->data.people;
    struct strata strata = {.of_person = xcalloc(people->count, sizeof *strata.of_person)};
    struct text_lookup keys = {0};
    struct buffer key = {0};

    for (uint32_t person = 0; person < people->count; person++) {
        key.length = 0;
        add_key(&key, cohorts, person, by_site ? site_of(people, person) : NULL);
        strata.of_person[person] =
            cohorts->evaluation.has[person] ? text_lookup_add(&keys, buffer_text(&key)) : NOT_FOUND;
    }

    uint32_t *order = text_lookup_order(&keys), *place = xcalloc(keys.count + 1, sizeof *place);

    for (uint32_t i = 0; i < keys.count; i++) {
        place[order[i]] = i;
        LIST_APPEND(&strata, (struct stratum){.coded = keys.items[order[i]].at[0] == 'c'});
    }
    for (uint32_t person = 0; strata.count && person < people->count; person++) {
        if (strata.of_person[person] == NOT_FOUND)
            continue;
        strata.of_person[person] = place[strata.of_person[person]];

        struct stratum *stratum = &strata.items[strata.of_person[person]];

        if (stratum->people++)
            continue;
        stratum->example = person;
        stratum->site = by_site ? site_of(people, person) : NULL;
        stratum->name = name_stratum(&strata.arena, cohorts, stratum);
    }
    free(order);
    free(place);
    buffer_free(&key);
    text_lookup_free(&keys);
    return strata;
}

void strata_expect(struct strata *strata, const double *probability, size_t people)
{
    for (size_t person = 0; person < people; person++) {
        uint32_t s = strata->of_person[person];

        if (s != NOT_FOUND) {
            strata->items[s].expected_cases += probability[person];
            strata->items[s].variance += probability[person] * (1 - probability[person]);
        }
    }
}

void strata_free(struct strata *strata)
{
    free(strata->items);
    free(strata->of_person);
    arena_free(&strata->arena);
}
