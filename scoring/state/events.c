#include "scoring/state/events.h"

#include "scoring/state/chart.h"
#include "scoring/state/identity.h"
#include "scoring/state/lifecycle.h"
#include "scoring/state/moves.h"
#include "scoring/state/placement.h"
#include "scoring/state/settle.h"
#include "scoring/state/stated.h"

/* A subject, and the patients that it names. */
struct party {
    struct ledger *ledger;
    const struct subject *subject;
    struct patient *patient;
    struct patient *prior; /* MRG's patient, or else the same one */
};

static struct patient *resolve(struct ledger *ledger, struct patient_number id)
{
    struct patient *patient = identity_resolve(ledger->workspace, id);

    if (patient->removed)
        patient_reset(patient);
    return patient;
}

static struct patient *resolve_prior(const struct party *party)
{
    struct patient_number id = party->subject->prior.id;

    if (!is_stated(id.number))
        return party->patient;
    /* MRG often leaves out the authority. If the number alone is not enough, it is PID's. */
    if (id.authority.length == 0 && identity_search(party->ledger->workspace, id).count != 1)
        id.authority = party->patient->id.authority;
    return resolve(party->ledger, id);
}

static void note_person_changes(const struct party *party, const struct patient *before)
{
    const struct patient *patient = party->patient;
    bool alters_news2 =
        before->birth_date != patient->birth_date || before->death_time > patient->death_time;

    if (!alters_news2 && before->sex == patient->sex && before->death_time == patient->death_time)
        return;

    struct visit_list visits = history_all(party->ledger->workspace, patient);
    for (size_t i = 0; i < visits.count; i++)
        (alters_news2 ? ledger_note_everything : ledger_note_details)(party->ledger,
                                                                      visits.items[i]);
}

static void describe_person(const struct party *party)
{
    const struct facts *facts = party->ledger->facts;

    /* A message under a retired number may still carry the temporary name and birth date. */
    if (identity_is_current(party->patient, party->subject->person.id))
        patient_describe(party->ledger->workspace, party->patient, &party->subject->person,
                         event_is_adt(facts->event) ? facts->recorded : NO_TIME, facts->occurred);
}

static void apply_to_visit(const struct party *party, struct visit *visit, int64_t time)
{
    lifecycle_apply(party->ledger, visit, party->subject, time);
    settle_visits(party->ledger);
    moves_adopt_unplaced(party->ledger, visit);
}

static void apply_visit_event(const struct party *party)
{
    const struct subject *subject = party->subject;
    const struct facts *facts = party->ledger->facts;
    int64_t when = is_time(subject->visit.start) ? subject->visit.start : facts->occurred;
    bool names_none =
        !is_stated(subject->visit.number) && !is_stated(subject->visit.account) &&
        (subject->visit.class == CLASS_UNKNOWN || subject->visit.class == CLASS_OTHER);

    /* Such an update is about the person alone. */
    if (facts->event == EVENT_UPDATE && names_none && subject->observations.count == 0 &&
        !placement_covering(party->ledger, party->patient, when))
        return;

    struct visit *visit = placement_require(party->ledger, party->patient, &subject->visit, when);
    apply_to_visit(party, visit, facts->occurred);
    chart_observations(party->ledger, visit, subject->observations.items,
                       subject->observations.count);
}

/* With no visit number, each observation goes to the visit that covers its own time. */
static size_t run_in_one_visit(const struct party *party, const struct visit *visit,
                               const struct observation *observations, size_t count)
{
    const struct visit_facts *stated = &party->subject->visit;
    size_t length = is_stated(stated->number) ? count : 1;

    for (; length < count; length++) {
        int64_t time = observations[length].time;
        bool in_same_set =
            time >= observations[0].time - SET_SPAN && time <= observations[0].time + SET_SPAN;

        if (!in_same_set && placement_find(party->ledger, party->patient, stated, time) != visit)
            break;
    }
    return length;
}

static void apply_observations(const struct party *party)
{
    const struct subject *subject = party->subject;
    const struct observation *observations = subject->observations.items;
    size_t left = subject->observations.count;

    /* A result with nothing that acuityd uses still shows that its visit is alive. */
    if (left == 0) {
        int64_t time = party->ledger->facts->occurred;
        struct visit *visit = placement_find(party->ledger, party->patient, &subject->visit, time);

        if (visit) {
            ledger_touch(party->ledger, visit);
            apply_to_visit(party, visit, time);
        }
    }
    while (left > 0) {
        struct visit *visit =
            placement_require(party->ledger, party->patient, &subject->visit, observations->time);

        apply_to_visit(party, visit, observations->time);

        size_t length = run_in_one_visit(party, visit, observations, left);
        chart_observations(party->ledger, visit, observations, length);
        observations += length;
        left -= length;
    }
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
    int64_t time = party->ledger->facts->occurred;

    if (subject->observations.count == 0)
        return;

    struct visit *visit = placement_find(party->ledger, party->patient, &subject->visit, time);
    if (!visit && has_own_observations(subject))
        visit = placement_require(party->ledger, party->patient, &unnamed, time);
    if (visit)
        chart_observations(party->ledger, visit, subject->observations.items,
                           subject->observations.count);
}

/* Senders delete the record that a merge has emptied. That must not take the survivor with it. */
static void delete_person(const struct party *party)
{
    if (identity_is_current(party->patient, party->subject->person.id))
        moves_delete_patient(party->ledger, party->patient);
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

static void delete_visit(const struct party *party)
{
    const struct visit_facts *stated = &party->subject->visit;
    struct visit *visit =
        placement_find(party->ledger, party->patient, stated, party->ledger->facts->occurred);

    if (visit && is_named(visit, stated))
        moves_delete_visit(party->ledger, visit);
}

static struct visit *numbered_visit(const struct party *party, const struct patient *patient,
                                    struct text number)
{
    return is_stated(number) ? history_find(party->ledger->workspace, patient, VISIT_NUMBER, number)
                             : NULL;
}

static void merge_visit_of(const struct party *party, const struct patient *holder)
{
    const struct visit_facts *stated = &party->subject->visit;
    struct text old_number = party->subject->prior.visit;
    struct visit *other = numbered_visit(party, holder, old_number);

    if (!is_stated(stated->number) || !is_stated(old_number))
        return;
    if (other)
        other = moves_reassign_visit(party->ledger, other, party->patient);

    struct visit *survivor = numbered_visit(party, party->patient, stated->number);
    if (survivor && other && survivor != other)
        moves_merge_visits(party->ledger, survivor, other);
    else if (other)
        placement_set_number(party->ledger, other, stated);
    else if (survivor)
        history_name(party->ledger->workspace, survivor, VISIT_NUMBER, old_number);
}

static void merge_visit(const struct party *party)
{
    merge_visit_of(party, party->prior);
}

/* With MRG-5, it merges or renames a visit too. */
static void merge_patient(const struct party *party)
{
    if (party->prior != party->patient)
        moves_merge_patients(party->ledger, party->patient, party->prior);
    merge_visit_of(party, party->patient);
}

static void take_visit(const struct party *party, struct visit *visit)
{
    placement_set_account(party->ledger, moves_reassign_visit(party->ledger, visit, party->patient),
                          &party->subject->visit);
}

static void move_visit(const struct party *party)
{
    const struct subject *subject = party->subject;
    struct visit *visit = numbered_visit(party, party->prior,
                                         is_stated(subject->prior.visit) ? subject->prior.visit
                                                                         : subject->visit.number);

    if (visit)
        take_visit(party, visit);
}

static void move_account(const struct party *party)
{
    const struct subject *subject = party->subject;
    struct text account =
        is_stated(subject->prior.account) ? subject->prior.account : subject->visit.account;
    struct visit_list visits = history_all(party->ledger->workspace, party->prior);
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
    [EVENT_DELETE_PERSON] = {delete_person},
    [EVENT_DELETE_VISIT] = {delete_visit},
    [EVENT_MERGE_PATIENT] = {merge_patient, true},
    [EVENT_MERGE_VISIT] = {merge_visit, true},
    [EVENT_MERGE_ACCOUNT] = {move_account, true},
    [EVENT_MOVE_ACCOUNT] = {move_account, true},
    [EVENT_MOVE_VISIT] = {move_visit, true},
};

struct applied events_apply(struct ledger *ledger, const struct subject *subject)
{
    enum event event = ledger->facts->event;
    struct party party = {ledger, subject, resolve(ledger, subject->person.id)};
    struct applied applied = {.patient_key = party.patient->record.key};
    struct patient before = *party.patient;

    if (!event_is_adt(event) && patient_contradicts(party.patient, subject->person.birth_date)) {
        applied.birth_date_conflict = true;
        return applied;
    }
    party.prior = rules[event].reads_prior ? resolve_prior(&party) : party.patient;
    if (party.prior != party.patient)
        applied.prior_key = party.prior->record.key;
    if (event == EVENT_MERGE_PATIENT && identity_is_current(party.patient, subject->prior.id))
        identity_restore(party.patient, subject->person.id);
    describe_person(&party);
    (rules[event].apply ? rules[event].apply : apply_visit_event)(&party);
    settle_visits(ledger);
    note_person_changes(&party, &before);
    return applied;
}

struct applied events_quarantine(struct ledger *ledger, const struct subject *subject)
{
    struct patient *patient = resolve(ledger, subject->person.id);
    int64_t time = ledger->facts->occurred;
    struct visit *visit = placement_find(ledger, patient, &subject->visit, time);

    patient->quarantined = GREATER(patient->quarantined, time);
    patient->record.changed = true;
    if (visit) {
        struct moment shown = timeline_latest(visit_timeline(ledger->workspace, visit), NEWS2_KINDS,
                                              NO_TIME, END_OF_TIME);

        /* The NEWS2 now on show is issued again, with the caution. */
        ledger_note_details(ledger, visit);
        if (shown.count)
            ARENA_APPEND(&ledger->workspace->arena, &visit->changes.sets, shown.time);
    }
    return (struct applied){.patient_key = patient->record.key};
}
