#include "scoring/state/events.h"

#include "scoring/doubt.h"
#include "scoring/state/patients/links.h"
#include "scoring/state/patients/merges.h"
#include "scoring/state/patients/moves.h"
#include "scoring/state/patients/parting.h"
#include "scoring/state/patients/recent.h"
#include "scoring/state/readings/adoption.h"
#include "scoring/state/readings/bedside.h"
#include "scoring/state/records/jobs.h"
#include "scoring/state/stated.h"
#include "scoring/state/visits/deletion.h"
#include "scoring/state/visits/lifecycle.h"
#include "scoring/state/visits/listing.h"
#include "scoring/state/visits/open_stays.h"
#include "scoring/state/visits/visit_match.h"

static void apply_visit_event(const struct party *party)
{
    struct changes *changes = party->changes;
    const struct subject *subject = party->subject;
    int64_t occurred = changes->facts->occurred;
    int64_t when = is_time(subject->visit.start) ? subject->visit.start : occurred;
    bool names_none =
        !is_stated(subject->visit.number) && !is_stated(subject->visit.account) &&
        (subject->visit.class == CLASS_UNKNOWN || subject->visit.class == CLASS_OTHER);

    /* Such an update is about the person alone. */
    if (changes->facts->event == EVENT_UPDATE && names_none && subject->observations.count == 0 &&
        !visit_match_covering(changes, party->patient, when))
        return;

    struct visit *visit = visit_match_take(
        changes, party->patient, visit_match_find(changes, party->patient, &subject->visit, when),
        &subject->visit, when);
    if (!visit->number_used || (party->is_current && event_is_adt(changes->facts->event) &&
                                changes_turn(changes).sent >= visit->described))
        visit->number_used = party->number_used;

    const struct visit before = *visit;
    lifecycle_apply(changes, visit, subject, occurred);
    if (open_stays_include(visit) != open_stays_include(&before)) {
        open_stays_remove(changes->workspace, &before);
        open_stays_add(changes->workspace, visit);
    }
    listing_update(changes);
    adopt_readings(changes, visit);
    bedside_file(changes, visit, subject->observations.items, subject->observations.count);
}

static void apply_observations(const struct party *party)
{
    bedside_apply(party->changes, party->patient, party->subject, party->number_used);
}

/* Site fields come last. */
static bool has_own_observations(const struct subject *subject)
{
    return !(subject->observations.items[0].flags & READING_FROM_FIELD);
}

/* Its PV1 may be a dummy, so it opens no visit. Any OBX is kept like a result that names none. */
static void apply_person(const struct party *party)
{
    static const struct visit_facts unnamed = {0};
    const struct subject *subject = party->subject;
    int64_t time = party->changes->facts->occurred;

    if (subject->observations.count == 0)
        return;

    struct visit *visit = visit_match_find(party->changes, party->patient, &subject->visit, time);
    if (!visit && has_own_observations(subject))
        visit = visit_match_take(party->changes, party->patient,
                                 visit_match_find(party->changes, party->patient, &unnamed, time),
                                 &unnamed, time);
    if (visit) {
        lifecycle_hear(party->changes, visit, NO_TIME);
        bedside_file(party->changes, visit, subject->observations.items,
                     subject->observations.count);
    }
}

static struct visit *numbered_visit(const struct party *party, const struct patient *patient,
                                    struct text number)
{
    return is_stated(number)
               ? history_find(party->changes->workspace, patient, VISIT_NUMBER, number)
               : NULL;
}

/* A move or a merge does not undo a later one, nor take a visit that began after it was sent. */
static bool takes_turn(const struct party *party, struct visit *visit)
{
    struct turn turn = changes_turn(party->changes);

    if (turn.sent < visit->moved || moves_is_later_visit(party->changes, visit))
        return false;
    visit->moved = GREATER(visit->moved, turn.mark);
    visit->record.changed = true;
    return true;
}

static void merge_visit_of(const struct party *party, const struct patient *holder)
{
    const struct visit_facts *stated = &party->subject->visit;
    struct text old_number = party->subject->prior.visit;
    struct visit *other = numbered_visit(party, holder, old_number);

    if (!is_stated(stated->number) || !is_stated(old_number) ||
        (other && !takes_turn(party, other)))
        return;
    if (other)
        other = moves_reassign_visit(party->changes, other, party->patient);

    struct visit *survivor = numbered_visit(party, party->patient, stated->number);
    if (survivor && other && survivor != other)
        moves_merge_visits(party->changes, survivor, other);
    else if (other)
        moves_renumber_visit(party->changes, other, stated);
    else if (survivor)
        history_name(party->changes->workspace, survivor, VISIT_NUMBER, old_number);
}

static void merge_visit(const struct party *party)
{
    merge_visit_of(party, party->prior);
}

/* The patients are one by now. With MRG-5, it merges or renames a visit too. */
static void merge_patient(const struct party *party)
{
    merge_visit_of(party, party->patient);
}

/* A change of class may come with a new number. An emergency visit keeps its own, for its GAPS. */
static void change_class(const struct party *party)
{
    const struct visit *before = numbered_visit(party, party->patient, party->subject->prior.visit);

    if (before && before->class != CLASS_EMERGENCY)
        merge_visit_of(party, party->patient);
    apply_visit_event(party);
}

static void take_visit(const struct party *party, struct visit *visit)
{
    if (!takes_turn(party, visit))
        return;
    visit = moves_reassign_visit(party->changes, visit, party->patient);
    visit->number_used = party->number_used;
    visit_set_account(party->changes, visit, &party->subject->visit);
}

static void move_visit(const struct party *party)
{
    const struct subject *subject = party->subject;
    struct text number =
        is_stated(subject->prior.visit) ? subject->prior.visit : subject->visit.number;
    struct visit *visit = numbered_visit(party, party->prior, number);

    /* A move back may have overtaken the move that it undoes. */
    if (visit)
        take_visit(party, visit);
    else if ((visit = numbered_visit(party, party->patient, number)))
        takes_turn(party, visit);
}

static void move_account(const struct party *party)
{
    const struct subject *subject = party->subject;
    struct text account =
        is_stated(subject->prior.account) ? subject->prior.account : subject->visit.account;
    struct visit_list visits = history_all(party->changes->workspace, party->prior);
    bool found = false;

    for (size_t i = visits.count; i-- > 0 && is_stated(account);) {
        struct visit *visit = visits.items[i];

        /* Where a feed leaves PID-18 empty, the account is the visit's number. */
        if (text_equal(visit->account.length ? visit->account : visit->number, account)) {
            take_visit(party, visit);
            found = true;
        }
    }
    if (!found)
        move_visit(party);
}

static const struct {
    void (*apply)(const struct party *party);
    bool reads_prior;
} rules[EVENT_COUNT] = {
    /* Every other event is about one visit: see lifecycle.c. */
    [EVENT_OBSERVATIONS] = {apply_observations},
    [EVENT_ORDER] = {apply_observations},
    [EVENT_PERSON] = {apply_person},
    [EVENT_UNLINK] = {apply_person},
    [EVENT_DELETE_PERSON] = {delete_person},
    [EVENT_DELETE_VISIT] = {delete_visit},
    [EVENT_TO_INPATIENT] = {change_class},
    [EVENT_TO_OUTPATIENT] = {change_class},
    [EVENT_MERGE_PATIENT] = {merge_patient, true},
    [EVENT_MERGE_VISIT] = {merge_visit, true},
    [EVENT_MERGE_ACCOUNT] = {move_account, true},
    [EVENT_MOVE_ACCOUNT] = {move_account, true},
    [EVENT_MOVE_VISIT] = {move_visit, true},
};

static void describe_person(const struct party *party)
{
    struct changes *changes = party->changes;

    /* A message under a retired number may still carry the temporary name and birth date. */
    if (!party->is_current)
        return;

    bool is_adt = event_is_adt(changes->facts->event);
    patient_describe(changes->workspace, party->patient, &party->subject->person,
                     is_adt ? changes_turn(changes) : NO_TURN, changes->facts->occurred);
    if (is_adt)
        party->patient->registrar = patient_registrar(changes->facts);
}

static void apply_event(const struct party *party, const struct patient *before)
{
    enum event event = party->changes->facts->event;

    (rules[event].apply ? rules[event].apply : apply_visit_event)(party);
    listing_update(party->changes);
    changes_note_person(party->changes, party->patient, before);
    bedside_note_occurrence(party->changes, party->patient);
}

void events_reapply(const struct party *party)
{
    if (party->patient->removed)
        patient_reset(party->patient);

    const struct patient before = *party->patient;
    describe_person(party);
    apply_event(party, &before);
}

static void set_aside(struct changes *changes, struct patient *patient, int birth_date)
{
    changes->doubts |= DOUBT_BIT(DOUBT_BIRTH_DATE);
    for (size_t i = 0; i < patient->set_aside.count; i++) {
        if (patient->set_aside.items[i].birth_date == birth_date &&
            !patient->set_aside.items[i].confirmed_by)
            return;
    }
    if (patient->set_aside.count == MOST_BIRTH_DATES)
        patient->set_aside.count--;
    ARENA_APPEND(&changes->workspace->arena, &patient->set_aside,
                 ((struct set_aside){birth_date, changes->number - 1}));
    patient->record.changed = true;
}

/* A message that only its birth date keeps from a patient is scored apart, and is also kept for
 * that patient in case ADT confirms the date. Returns their key, or 0. */
static int64_t keep_for_namesake(struct changes *changes, const struct subject *subject,
                                 const struct patient *own)
{
    struct patient *namesake = identity_but_for_birth_date(changes, subject, own);

    if (!namesake)
        return 0;
    set_aside(changes, namesake, subject->person.birth_date);
    return namesake->record.key;
}

static void confirm_birth_dates(struct changes *changes, struct patient *patient)
{
    for (size_t i = 0; i < patient->set_aside.count; i++) {
        struct set_aside *held = &patient->set_aside.items[i];

        if (held->confirmed_by || patient_contradicts(patient, held->birth_date))
            continue;
        held->confirmed_by = changes->number;
        held->confirmed_at = changes->facts->sent;
        held->confirmed_live = !changes->imported;
        patient->record.changed = true;
        jobs_add(changes->workspace, (struct job){JOB_SET_ASIDE, patient->record.key});
    }
}

/* An A37 names the two people in two PIDs, or the second in MRG. */
static void unlink_people(struct changes *changes, const struct subject *subject)
{
    const struct facts *facts = changes->facts;

    if (is_stated(subject->prior.id.number))
        parting_undo(changes, &subject->person, &(struct person_facts){subject->prior.id});
    else if (subject == facts->subjects.items && facts->subjects.count > 1)
        parting_undo(changes, &subject->person, &subject[1].person);
}

static struct identity identify(struct changes *changes, const struct subject *subject)
{
    if (changes->facts->event == EVENT_UNLINK)
        unlink_people(changes, subject);

    struct identity identity = identity_resolve(changes, subject);
    if (parting_on_arrival(changes, identity, subject))
        identity = identity_resolve(changes, subject);
    if (identity.patient->removed)
        patient_reset(identity.patient);
    return identity;
}

/* Notes which of the patient's numbers the message goes by, and how it gives them all. */
static void take_number(struct party *party, const struct holder *holder, struct identity identity)
{
    struct changes *changes = party->changes;
    const struct person_facts *person = &party->subject->person;
    struct known_number *entry = identity_entry_of(party->patient, holder);
    const struct known_number *listed =
        entry ? entry
              : identity_entry_of(patient_record(changes->workspace, holder->patient_key), holder);
    bool is_newest = (event_is_adt(changes->facts->event) ? changes_turn(changes).sent : NO_TIME) >=
                     party->patient->described;

    party->is_current = entry && !entry->retired &&
                        (identity.is_exact || identity.is_listed || !person->id.authority.length);
    party->number_used = listed ? patient_number_hash(listed->id) : 0;
    if (entry && party->is_current) {
        party->patient->record.changed |= entry->echo.length == 0;
        take_text(&entry->echo, person->identifiers_echo, is_newest && identity.is_exact);
    }
}

static void note_unmatched(struct changes *changes, const struct subject *subject,
                           size_t first_touched)
{
    if (subject->observations.count || subject->orders.count)
        changes->doubts |= DOUBT_BIT(DOUBT_UNMATCHED);
    for (size_t i = first_touched; i < changes->touched.count; i++)
        changes->touched.items[i]->changes.unmatched = true;
}

struct applied events_apply(struct changes *changes, const struct subject *subject)
{
    enum event event = changes->facts->event;
    struct identity identity = identify(changes, subject);
    struct patient *patient = identity.patient;
    const struct holder holder = *identity.holder;
    const struct patient before = *patient;
    struct party party = {changes, subject, patient, patient};
    struct applied applied = {.patient_key = patient->record.key};
    size_t first_touched = changes->touched.count;

    recent_note(changes->workspace, patient, changes_now(changes));
    if (!event_is_adt(event) && patient_contradicts(patient, subject->person.birth_date)) {
        set_aside(changes, patient, subject->person.birth_date);
        applied.birth_date_conflict = true;
        return applied;
    }
    if (!event_is_adt(event))
        applied.prior_key = keep_for_namesake(changes, subject, patient);
    if (rules[event].reads_prior)
        party.prior = merges_prior(changes, patient, subject);
    if (party.prior != patient)
        applied.prior_key = party.prior->record.key;
    if (event == EVENT_MERGE_PATIENT && party.prior == patient)
        merges_apply(changes, patient, patient, subject);
    take_number(&party, &holder, identity);
    describe_person(&party);
    if (event == EVENT_MERGE_PATIENT && party.prior != patient)
        merges_apply(changes, patient, party.prior, subject);
    if (event_is_adt(event) && event != EVENT_UNLINK && party.is_current)
        links_add_listed(changes, patient, &subject->person);
    party.prior = patient_load(changes->workspace, party.prior->record.key);
    apply_event(&party, &before);
    confirm_birth_dates(changes, patient);
    if (identity.is_unmatched)
        note_unmatched(changes, subject, first_touched);
    return applied;
}

void events_link(struct changes *changes, const struct subject *subject)
{
    struct holder *holder = identity_holder(changes->workspace, subject->person.id);

    /* The patient may have been erased. */
    if (!holder)
        return;

    if (changes->facts->event == EVENT_UNLINK) {
        unlink_people(changes, subject);
        listing_update(changes);
        return;
    }

    struct patient *patient = identity_resolve(changes, subject).patient;
    holder = is_stated(subject->prior.id.number)
                 ? identity_holder(changes->workspace, subject->prior.id)
                 : NULL;
    /* Format 1 made every merge, so only one that follows an A37 is still to be made. */
    struct patient *prior =
        holder ? patient_load(changes->workspace, holder->patient_key) : patient;
    if (changes->facts->event == EVENT_MERGE_PATIENT && prior != patient &&
        (prior->parted_from || patient->parted_from))
        merges_apply(changes, patient, prior, subject);
    if (identity_current(patient, subject->person.id))
        links_add_listed(changes, patient, &subject->person);
    listing_update(changes);
}

struct applied events_quarantine(struct changes *changes, const struct subject *subject)
{
    struct patient *patient = identity_resolve(changes, subject).patient;
    int64_t time = changes->facts->occurred;
    struct visit *visit = visit_match_for_result(changes, patient, &subject->visit, time, true);

    patient->quarantined = GREATER(patient->quarantined, time);
    patient->record.changed = true;
    /* The results now on show are issued again, with the caution. */
    if (visit) {
        changes_note_details(changes, visit);
        visit->changes.current = true;
    }
    return (struct applied){.patient_key = patient->record.key};
}
