#include "scoring/state/visits/coding.h"

#include <limits.h>

/* By DG1-20 if both have one. A list that ADT gave seldom does. */
static bool is_same(const struct diagnosis *a, const struct diagnosis *b)
{
    return a->id && b->id ? a->id == b->id : a->code.length && text_equal(a->code, b->code);
}

static int sort_rank(const struct diagnosis *diagnosis)
{
    return diagnosis->rank ? diagnosis->rank : INT_MAX;
}

static void remove_same(struct visit *visit, const struct diagnosis *diagnosis)
{
    size_t kept = 0;

    for (size_t i = 0; i < visit->diagnoses.count; i++) {
        if (!is_same(&visit->diagnoses.items[i], diagnosis))
            visit->diagnoses.items[kept++] = visit->diagnoses.items[i];
    }
    visit->diagnoses.count = kept;
}

static void insert_by_rank(struct arena *arena, struct visit *visit, struct diagnosis diagnosis)
{
    size_t place = visit->diagnoses.count;

    ARENA_APPEND(arena, &visit->diagnoses, diagnosis);
    for (; place > 0 && sort_rank(&visit->diagnoses.items[place - 1]) > sort_rank(&diagnosis);
         place--)
        visit->diagnoses.items[place] = visit->diagnoses.items[place - 1];
    visit->diagnoses.items[place] = diagnosis;
    visit->diagnoses.count = LESSER(visit->diagnoses.count, (size_t)MOST_DIAGNOSES);
}

void coding_apply(struct arena *arena, struct visit *visit, const struct subject *subject)
{
    if (!subject->updates_diagnoses)
        visit->diagnoses.count = 0;
    for (size_t i = 0; i < subject->diagnoses.count; i++) {
        const struct diagnosis *diagnosis = &subject->diagnoses.items[i];

        if (subject->updates_diagnoses)
            remove_same(visit, diagnosis);
        if (!diagnosis->deleted)
            insert_by_rank(arena, visit, *diagnosis);
    }
}
