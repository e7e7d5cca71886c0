#include "scoring/rebuild/details.h"

#include "scoring/state/visits/listing.h"

#define AT(member) offsetof(struct visit, member)
#define TEXT_OF(visit, offset) (*(struct text *)((char *)(visit) + (offset)))

static const size_t numbering[] = {AT(number), AT(account), AT(number_echo), AT(account_echo)};
static const size_t description[] = {
    AT(class_echo),     AT(location_echo), AT(ward),   AT(facility),    AT(arrival_ward),
    AT(admission_type), AT(service),       AT(source), AT(disposition),
};

#define FACT(member)                                                                               \
    {                                                                                              \
        AT(member), sizeof((struct visit *)0)->member                                              \
    }

static const struct {
    size_t offset, size;
} facts[] = {
    FACT(stage),
    FACT(class),
    FACT(class_before_admission),
    FACT(start_source),
    FACT(was_emergency),
    FACT(was_assessed),
    FACT(is_admission),
    FACT(had_admit_event),
    FACT(admission_planned),
    FACT(discharge_pending),
    FACT(heard_live),
    FACT(start),
    FACT(admitted),
    FACT(end),
    FACT(last_heard),
    FACT(registered),
    FACT(seen_after_end),
    FACT(described),
    FACT(staged),
    FACT(moved),
};

/* Each of these returns whether anything changed. */
static bool take_texts(struct arena *arena, struct visit *visit, struct visit *copied,
                       const size_t *offsets, size_t count)
{
    bool changed = false;

    for (size_t i = 0; i < count; i++) {
        struct text text = TEXT_OF(copied, offsets[i]);

        if (text.length && !text_equal(text, TEXT_OF(visit, offsets[i]))) {
            TEXT_OF(visit, offsets[i]) = arena_copy(arena, text);
            changed = true;
        }
    }
    return changed;
}

static bool take_facts(struct visit *visit, const struct visit *copied)
{
    bool changed = false;

    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        char *own = (char *)visit + facts[i].offset;
        const char *other = (const char *)copied + facts[i].offset;

        changed |= memcmp(own, other, facts[i].size) != 0;
        memcpy(own, other, facts[i].size);
    }
    return changed;
}

/* Whether the messages that are still held tell all that is known of the visit. */
static bool knows_as_much(const struct visit *copied, const struct visit *visit)
{
    return text_equal(copied->number, visit->number) &&
           copied->start_source >= visit->start_source &&
           (copied->described != NO_TIME || visit->described == NO_TIME) &&
           copied->is_admission >= visit->is_admission &&
           copied->was_emergency >= visit->was_emergency;
}

void details_update(struct changes *changes, struct visit *visit, struct visit *copied,
                    bool was_parted)
{
    /* Its latest ADT may have been redacted, as a bed swap is when the other patient is erased.
     * Only a change of zone excuses an earlier time, and that moves the start too. */
    bool has_latest = copied->described >= visit->described || was_parted;

    if (!knows_as_much(copied, visit) || (!has_latest && copied->start == visit->start) ||
        (copied->stage != visit->stage && visit->stage != STAGE_OPEN && !was_parted))
        return;

    bool changed = take_facts(visit, copied);
    if (has_latest)
        changed |= take_texts(&changes->workspace->arena, visit, copied, description,
                              COUNT_OF(description));
    /* Noting the visit links it to its neighbours again, which can change its results. So it is
     * noted only if something differs. */
    if (!changed && visit->listed_kinds == copied->listed_kinds)
        return;
    visit->coded = LESSER(visit->coded, GREATER(copied->coded, copied->described));
    changes_note_visit(changes, visit);
}

struct visit *details_create(struct changes *changes, const struct patient *patient,
                             struct copy *copy, struct visit *copied)
{
    struct arena *arena = &changes->workspace->arena;
    struct visit *visit = visit_create(changes->workspace, patient->record.key, copied->start);

    take_texts(arena, visit, copied, numbering, COUNT_OF(numbering));
    take_texts(arena, visit, copied, description, COUNT_OF(description));
    visit->has_own_number = copied->has_own_number;
    visit->number_used = copied->number_used;
    visit->coded = copied->coded;
    visit->procedure_count = copied->procedure_count;
    for (size_t i = 0; i < copied->diagnoses.count; i++) {
        struct diagnosis diagnosis = copied->diagnoses.items[i];

        diagnosis.code = arena_copy(arena, diagnosis.code);
        ARENA_APPEND(arena, &visit->diagnoses, diagnosis);
    }

    /* An account that has since led to a later visit must go on doing so. */
    struct visit_names names = history_take_names(&copy->workspace, copied);
    history_give_names(&copy->workspace, copied, names);
    history_give_names(changes->workspace, visit, names);
    take_facts(visit, copied);
    changes_note_visit(changes, visit);
    listing_update(changes);
    return visit;
}
