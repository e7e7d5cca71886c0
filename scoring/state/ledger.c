#include "scoring/state/ledger.h"

void ledger_touch(struct ledger *ledger, struct visit *visit)
{
    if (visit->changes.touched)
        return;
    visit->changes.touched = visit->record.changed = true;
    visit->changes.earliest = END_OF_TIME;
    ARENA_APPEND(&ledger->workspace->arena, &ledger->touched, visit);
}

void ledger_note_details(struct ledger *ledger, struct visit *visit)
{
    ledger_touch(ledger, visit);
    visit->changes.details = true;
}

void ledger_note_everything(struct ledger *ledger, struct visit *visit)
{
    ledger_note_details(ledger, visit);
    visit->changes.everything = true;
}

void ledger_note_stay(struct ledger *ledger, struct visit *visit)
{
    ledger_note_everything(ledger, visit);
    if (visit->partner_key)
        ledger_note_everything(ledger, visit_load(ledger->workspace, visit->partner_key));
}

void ledger_note_visit(struct ledger *ledger, struct visit *visit)
{
    ledger_note_details(ledger, visit);
    if (!visit->changes.unsettled)
        ARENA_APPEND(&ledger->workspace->arena, &ledger->unsettled, visit);
    visit->changes.unsettled = true;
}

static void note_in_stay(struct ledger *ledger, struct visit *visit, const struct reading *reading)
{
    struct visit_changes *changes = &visit->changes;
    struct changed_reading changed = {reading_kind(reading), reading->time};

    ledger_touch(ledger, visit);
    changes->charted |= changed.kind < KIND_FIRST_MONITORED;
    changes->concepts |= CONCEPT_BIT(reading->concept);
    changes->earliest = LESSER(changes->earliest, reading->time);
    ARENA_APPEND(&ledger->workspace->arena, &changes->readings, changed);
}

void ledger_note_reading(struct ledger *ledger, struct visit *visit, const struct reading *reading)
{
    struct visit_changes *changes = &visit->changes;
    bool noted =
        changes->sets.count && changes->sets.items[changes->sets.count - 1] == reading->set_time;

    note_in_stay(ledger, visit, reading);
    if (visit->partner_key)
        note_in_stay(ledger, visit_load(ledger->workspace, visit->partner_key), reading);
    if (CONCEPT_BIT(reading->concept) & VITAL_SIGNS && !noted)
        ARENA_APPEND(&ledger->workspace->arena, &changes->sets, reading->set_time);
}
