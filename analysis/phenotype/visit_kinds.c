#include "analysis/phenotype/visit_kinds.h"

#include "analysis/omop/tables.h"

const char *const visit_kind_names[] = {"inpatient", "outpatient", "emergency", NULL};

enum { INPATIENT = 1 << 0, OUTPATIENT = 1 << 1, EMERGENCY = 1 << 2 };

static const struct {
    uint64_t concept;
    unsigned kinds;
} known[] = {
    {OMOP_INPATIENT, INPATIENT},
    {8717, INPATIENT},  /* inpatient hospital */
    {32037, INPATIENT}, /* intensive care */
    {OMOP_EMERGENCY_THEN_INPATIENT, EMERGENCY | INPATIENT},
    {OMOP_EMERGENCY, EMERGENCY},
    {8870, EMERGENCY}, /* emergency room, hospital */
    {OMOP_OUTPATIENT, OUTPATIENT},
    {8716, OUTPATIENT},     /* independent clinic */
    {8756, OUTPATIENT},     /* outpatient hospital */
    {8883, OUTPATIENT},     /* ambulatory surgical center */
    {581477, OUTPATIENT},   /* office visit */
    {38004207, OUTPATIENT}, /* ambulatory clinic or center */
};

void visit_kinds_start(struct concept_set sets[VISIT_KIND_COUNT], struct arena *arena)
{
    for (unsigned kind = 0; kind < VISIT_KIND_COUNT; kind++) {
        sets[kind] = (struct concept_set){visit_kind_names[kind], .as_given = true};
        for (size_t i = 0; i < COUNT_OF(known); i++) {
            if (known[i].kinds >> kind & 1)
                ARENA_APPEND(arena, &sets[kind].items, (struct concept_item){known[i].concept});
        }
    }
}

bool visit_kinds_expand(struct concept_set sets[VISIT_KIND_COUNT], bool descendants,
                        const struct omop_source *source, struct arena *arena, struct error *err)
{
    struct concept_set *all[VISIT_KIND_COUNT];
    struct text_lookup missing = {0};

    for (size_t kind = 0; kind < VISIT_KIND_COUNT; kind++) {
        all[kind] = &sets[kind];
        for (size_t i = 0; i < sets[kind].items.count; i++)
            sets[kind].items.items[i].descendants = descendants;
    }

    bool ok = vocabulary_expand(&(struct concept_sets){all, VISIT_KIND_COUNT}, source, &missing,
                                arena, err);

    text_lookup_free(&missing);
    return ok;
}

unsigned visit_kinds_of(uint64_t concept)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].concept == concept)
            return known[i].kinds;
    }
    return 0;
}

void visit_kinds_describe(struct buffer *out, unsigned kinds, const char *between)
{
    const char *before = "";

    for (unsigned i = 0; i < VISIT_KIND_COUNT; i++) {
        if (kinds >> i & 1) {
            buffer_printf(out, "%s%s", before, visit_kind_names[i]);
            before = between;
        }
    }
}
