#include "scoring/state/visits/deletion.h"

#include "scoring/state/patients/moves.h"
#include "scoring/state/stated.h"
#include "scoring/state/visits/visit_match.h"

/* An A23 for a stay that ended this long before only tidies the sender's own files. */
#define PURGED_AFTER (30 * DAY)

static bool has_later_news(const struct changes *changes, const struct visit *visit)
{
    /* A result from a fast clock must not make its visit impossible to delete. */
    bool is_ahead = changes->arrived != NO_TIME && visit->last_heard > changes->arrived + HOUR;

    return GREATER(GREATER(visit->described, visit->staged),
                   GREATER(visit->moved, is_ahead ? NO_TIME : visit->last_heard)) >
           changes_turn(changes).sent;
}

/* Neither a number that a merge has retired, nor merely covering the time, is enough to delete. */
static bool is_named(const struct visit *visit, const struct visit_facts *stated)
{
    if (is_stated(stated->number))
        return !visit->has_own_number || text_equal(visit->number, stated->number);
    if (is_stated(stated->account))
        return text_equal(visit->account, stated->account);
    return visit->number.length == 0;
}

void delete_visit(const struct party *party)
{
    struct changes *changes = party->changes;
    const struct visit_facts *stated = &party->subject->visit;
    int64_t occurred = changes->facts->occurred;
    struct visit *visit = visit_match_find(changes, party->patient, stated, occurred);
    bool is_purge = visit && visit->stage == STAGE_ENDED &&
                    GREATER(visit->end, visit->seen_after_end) < occurred - PURGED_AFTER;

    if (visit && is_named(visit, stated) && !is_purge && !has_later_news(changes, visit))
        moves_delete_visit(changes, visit);
}

static bool is_in_use(const struct patient *patient, uint32_t hash)
{
    return patient_number_hash(patient_number_for(patient, hash)->id) == hash;
}

/* A visit whose own number is unknown or retired goes by that of the record that took it over. */
static uint32_t number_gone_by(const struct party *party, const struct visit *visit)
{
    struct workspace *workspace = party->changes->workspace;
    uint32_t hash = visit->number_used;

    for (int64_t key = visit->patient_key;
         key && !is_in_use(party->patient, hash) && !workspace->failed;) {
        const struct patient *record = patient_record(workspace, key);

        hash = patient_number_hash(record->numbers.items[0].id);
        key = record->merged_into;
    }
    return hash;
}

void delete_person(const struct party *party)
{
    struct changes *changes = party->changes;
    struct patient *patient = party->patient;

    /* Senders delete the record that a merge has emptied. That must not take the survivor. */
    if (!party->is_current || changes_turn(changes).sent < patient->described)
        return;

    struct visit_list visits = history_all(changes->workspace, patient);
    bool keeps_any = false;

    /* Latest first, so that no deletion has later visits to bring up to date. */
    for (size_t i = visits.count; i-- > 0;) {
        if (number_gone_by(party, visits.items[i]) == party->number_used &&
            !has_later_news(changes, visits.items[i]))
            moves_delete_visit(changes, visits.items[i]);
        else
            keeps_any = true;
    }
    if (keeps_any)
        return;
    patient->set_aside.count = 0;
    patient->removed = patient->record.changed = true;
}
