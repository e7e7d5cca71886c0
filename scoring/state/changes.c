#include "scoring/state/changes.h"

struct turn changes_turn(const struct changes *changes)
{
    const struct facts *facts = changes->facts;

    if (!event_is_adt(facts->event) && facts->event != EVENT_CODING)
        return NO_TURN;
    /* An extract may be stamped with the time at which it was made. */
    if (changes->imported)
        return (struct turn){LESSER(facts->sent, facts->recorded),
                             LESSER(facts->sent, facts->recorded)};
    /* A fast clock must not make the messages that follow look old. */
    if (changes->arrived != NO_TIME && facts->sent > changes->arrived + HOUR)
        return (struct turn){facts->sent, changes->arrived - DAY};
    return (struct turn){facts->sent, facts->sent};
}

int64_t changes_now(const struct changes *changes)
{
    return changes->arrived == NO_TIME ? changes->facts->sent
                                       : LESSER(changes->facts->sent, changes->arrived);
}

void changes_touch(struct changes *changes, struct visit *visit)
{
    if (visit->changes.touched)
        return;
    visit->changes.touched = visit->record.changed = true;
    visit->changes.earliest = END_OF_TIME;
    ARENA_APPEND(&changes->workspace->arena, &changes->touched, visit);
}

void changes_note_details(struct changes *changes, struct visit *visit)
{
    changes_touch(changes, visit);
    visit->changes.details = true;
}

void changes_note_span(struct changes *changes, struct visit *visit, struct span span)
{
    changes_note_details(changes, visit);
    if (!visit->changes.has_span) {
        visit->changes.has_span = true;
        visit->changes.span = span;
    }
    visit->changes.span.from = LESSER(visit->changes.span.from, span.from);
    visit->changes.span.to = GREATER(visit->changes.span.to, span.to);
}

void changes_note_everything(struct changes *changes, struct visit *visit)
{
    changes_note_span(changes, visit, ALL_TIME);
}

void changes_note_stay(struct changes *changes, struct visit *visit, struct span span)
{
    changes_note_span(changes, visit, span);
    if (visit->partner_key)
        changes_note_span(changes, visit_load(changes->workspace, visit->partner_key), span);
}

void changes_note_visit(struct changes *changes, struct visit *visit)
{
    changes_note_details(changes, visit);
    if (!visit->changes.unlisted)
        ARENA_APPEND(&changes->workspace->arena, &changes->unlisted, visit);
    visit->changes.unlisted = true;
}

void changes_add_reading(struct changes *changes, struct visit *visit,
                         struct changed_reading changed)
{
    changes_touch(changes, visit);
    visit->changes.charted |= changed.charted;
    visit->changes.concept_bits |= KIND_BIT(changed.concept);
    visit->changes.earliest = LESSER(visit->changes.earliest, changed.time);
    ARENA_APPEND(&changes->workspace->arena, &visit->changes.readings, changed);
}

static void note_reading(struct changes *changes, struct visit *visit,
                         const struct reading *reading, bool is_removed)
{
    struct changed_reading changed = {
        .concept = reading->concept,
        .charted = reading_is_charted(reading),
        .is_order = reading->marks & MARK_ORDER,
        .is_removed = is_removed,
        .place = IN_VISIT,
        .time = reading->time,
        .set_time = reading->set_time,
    };

    changes_add_reading(changes, visit, changed);
    changed.place = IN_PARTNER;
    if (visit->partner_key)
        changes_add_reading(changes, visit_load(changes->workspace, visit->partner_key), changed);
}

void changes_note_reading(struct changes *changes, struct visit *visit,
                          const struct reading *reading)
{
    note_reading(changes, visit, reading, false);
}

void changes_note_removal(struct changes *changes, struct visit *visit,
                          const struct reading *reading)
{
    note_reading(changes, visit, reading, true);
}

void changes_note_person(struct changes *changes, const struct patient *patient,
                         const struct patient *before)
{
    if (before->birth_date == patient->birth_date && before->sex == patient->sex &&
        before->death_time == patient->death_time)
        return;

    struct history_walk walk =
        history_walk(changes->workspace, patient, KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);
    for (int count = 0; count < MOST_VISITS_RESCORED && history_next(&walk); count++) {
        struct stay stay = stay_open(changes->workspace, changes->config,
                                     visit_load(changes->workspace, walk.visit_key));

        changes_note_details(changes, stay.visit);
        stay.visit->changes.uncovers |= before->death_time != patient->death_time;
        if (changes->alters_sets(&stay, before))
            changes_note_everything(changes, stay.visit);
    }
}
