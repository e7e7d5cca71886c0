#include "scoring/rebuild/details.h"

#include "scoring/state/listing.h"

#define AT(member) offsetof(struct visit, member)
#define TEXT_OF(visit, offset) (*(struct text *)((char *)(visit) + (offset)))

static const size_t numbering[] = {AT(number), AT(account), AT(number_echo), AT(account_echo)};
static const size_t description[] = {
    AT(class_echo),     AT(location_echo), AT(ward),   AT(facility),    AT(arrival_ward),
    AT(admission_type), AT(service),       AT(source), AT(disposition),
};

static void take_texts(struct arena *arena, struct visit *visit, struct visit *copied,
                       const size_t *offsets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (TEXT_OF(copied, offsets[i]).length)
            TEXT_OF(visit, offsets[i]) = arena_copy(arena, TEXT_OF(copied, offsets[i]));
    }
}

static void take_details(struct changes *changes, struct visit *visit, struct visit *copied)
{
    visit->stage = copied->stage;
    visit->class = copied->class;
    visit->class_before_admission = copied->class_before_admission;
    visit->start_source = copied->start_source;
    visit->was_emergency = copied->was_emergency;
    visit->was_assessed = copied->was_assessed;
    visit->is_admission = copied->is_admission;
    visit->had_admit_event = copied->had_admit_event;
    visit->admission_planned = copied->admission_planned;
    visit->discharge_pending = copied->discharge_pending;
    visit->heard_live = copied->heard_live;
    visit->start = copied->start;
    visit->admitted = copied->admitted;
    visit->end = copied->end;
    visit->last_heard = copied->last_heard;
    visit->registered = copied->registered;
    visit->seen_after_end = copied->seen_after_end;
    visit->described = copied->described;
    visit->staged = copied->staged;
    visit->coded = LESSER(visit->coded, GREATER(copied->coded, copied->described));
    changes_note_visit(changes, visit);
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
    if (has_latest)
        take_texts(&changes->workspace->arena, visit, copied, description, COUNT_OF(description));
    take_details(changes, visit, copied);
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
    visit->moved = copied->moved;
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
    take_details(changes, visit, copied);
    listing_update(changes);
    return visit;
}
