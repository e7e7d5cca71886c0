#include "scoring/state/placement.h"

#include "scoring/state/stated.h"

/* A visit that is still open can lie behind a few shorter ones that began after it. */
enum { MOST_OVERLAPPING = 8 };

static bool covers(const struct visit *visit, int64_t time)
{
    return visit->start <= time && time <= visit_last_moment(visit);
}

static struct visit *covering_of_kinds(struct ledger *ledger, const struct patient *patient,
                                       uint64_t kinds, int64_t time)
{
    struct history_walk walk = history_walk(ledger->workspace, patient, kinds, NO_TIME, time);

    for (int tried = 0; tried < MOST_OVERLAPPING && history_next(&walk); tried++) {
        struct visit *visit = visit_load(ledger->workspace, walk.visit_key);

        if (covers(visit, time))
            return visit;
    }
    return NULL;
}

#define ATTENDED_KINDS (KIND_BIT(HISTORY_INPATIENT) | KIND_BIT(HISTORY_EMERGENCY))
#define CLINIC_KINDS (KIND_BIT(HISTORY_OUTPATIENT) | KIND_BIT(HISTORY_OTHER_CLASS))

static struct visit *about_to_start(struct ledger *ledger, const struct patient *patient,
                                    int64_t time)
{
    struct visit *next =
        history_first(ledger->workspace, patient, ATTENDED_KINDS | CLINIC_KINDS, time);

    return next && visit_first_moment(next) <= time ? next : NULL;
}

/* Results that name no visit stay together, in any order, until a gap that would make one lapse. */
static struct visit *unplaced_near(struct ledger *ledger, const struct patient *patient,
                                   int64_t time)
{
    struct visit *visit = covering_of_kinds(ledger, patient, KIND_BIT(HISTORY_UNPLACED), time);

    if (visit)
        return visit;
    visit = history_first(ledger->workspace, patient, KIND_BIT(HISTORY_ANY), time);
    return visit && history_is_unplaced(visit) && visit->start - visit_lapse(visit) <= time ? visit
                                                                                            : NULL;
}

struct visit *placement_covering(struct ledger *ledger, const struct patient *patient, int64_t time)
{
    struct visit *visit = covering_of_kinds(ledger, patient, ATTENDED_KINDS, time);

    /* Clinic visits are seldom closed, so they come second. */
    if (!visit)
        visit = covering_of_kinds(ledger, patient, CLINIC_KINDS, time);
    if (!visit)
        visit = about_to_start(ledger, patient, time);
    return visit ? visit : unplaced_near(ledger, patient, time);
}

/* An account can span visits, and leads to the latest. */
static struct visit *find_by_account(struct ledger *ledger, const struct patient *patient,
                                     struct text account, int64_t time)
{
    struct visit *latest = is_stated(account)
                               ? history_find(ledger->workspace, patient, ACCOUNT_NUMBER, account)
                               : NULL;

    if (!latest || covers(latest, time))
        return latest;

    struct visit *covering = placement_covering(ledger, patient, time);
    return covering && text_equal(covering->account, account) ? covering : latest;
}

static bool is_over_by(const struct visit *visit, int64_t time)
{
    return visit->stage == STAGE_ENDED && visit->end <= time && visit->start < time;
}

/* With no number to tell them apart, an arrival is a new visit unless it is the same arrival. */
static bool is_same_arrival(const struct visit *visit, int64_t time)
{
    return visit->number.length == 0 && !is_over_by(visit, time) &&
           (visit->start == time || visit->start_source == START_FIRST_HEARD ||
            visit->class == CLASS_EMERGENCY) &&
           visit->start + DAY > time;
}

static bool opens_visit(enum event event)
{
    return event == EVENT_ADMIT || event == EVENT_REGISTER || event == EVENT_PRE_ADMIT;
}

static bool closes_visit(enum event event)
{
    return event == EVENT_DISCHARGE || event == EVENT_CANCEL_ADMIT ||
           event == EVENT_CANCEL_PRE_ADMIT;
}

/* Whether a message with no known number or account can be about the visit that covers its time. */
static bool can_mean(enum event event, const struct visit_facts *stated, const struct visit *visit,
                     int64_t time)
{
    if (!is_stated(stated->account))
        return !opens_visit(event) || is_same_arrival(visit, time);
    /* An account that is not known is a visit of its own, unless it lies within this one. */
    if (opens_visit(event) || (time < visit->start && visit->start_source != START_FIRST_HEARD))
        return false;
    /* Even then its end, such as that of a clinic's account, does not end the stay. */
    return !closes_visit(event) || visit->account.length == 0;
}

/* The emergency department closes its own part of a stay, and not the admission that follows. */
static struct visit *part_meant(struct ledger *ledger, const struct visit_facts *stated,
                                struct visit *visit)
{
    return closes_visit(ledger->facts->event) && stated->class == CLASS_EMERGENCY &&
                   visit->continues_partner
               ? visit_load(ledger->workspace, visit->partner_key)
               : visit;
}

struct visit *placement_find(struct ledger *ledger, const struct patient *patient,
                             const struct visit_facts *stated, int64_t time)
{
    enum event event = ledger->facts->event;
    struct visit *visit = NULL;

    if (is_stated(stated->number)) {
        visit = history_find(ledger->workspace, patient, VISIT_NUMBER, stated->number);
        if (visit)
            return visit;
        visit = find_by_account(ledger, patient, stated->account, time);
        return visit && !visit->has_own_number && !is_over_by(visit, time) ? visit : NULL;
    }
    visit = find_by_account(ledger, patient, stated->account, time);
    if (visit)
        return opens_visit(event) && is_over_by(visit, time) ? NULL
                                                             : part_meant(ledger, stated, visit);
    visit = placement_covering(ledger, patient, time);
    return visit && can_mean(event, stated, visit, time) ? part_meant(ledger, stated, visit) : NULL;
}

void placement_set_number(struct ledger *ledger, struct visit *visit,
                          const struct visit_facts *stated)
{
    visit->number = stated->number;
    visit->number_echo = stated->number_echo;
    visit->has_own_number = true;
    history_name(ledger->workspace, visit, VISIT_NUMBER, stated->number);
    ledger_note_visit(ledger, visit);
}

void placement_set_account(struct ledger *ledger, struct visit *visit,
                           const struct visit_facts *stated)
{
    if (!is_stated(stated->account) || text_equal(visit->account, stated->account))
        return;
    visit->account = stated->account;
    visit->account_echo = stated->account_echo;
    if (!visit->has_own_number)
        visit->number = stated->account;
    history_name(ledger->workspace, visit, ACCOUNT_NUMBER, stated->account);
    ledger_note_visit(ledger, visit);
}

struct visit *placement_require(struct ledger *ledger, const struct patient *patient,
                                const struct visit_facts *stated, int64_t time)
{
    struct visit *visit = placement_find(ledger, patient, stated, time);

    if (!visit) {
        visit = visit_create(ledger->workspace, patient->record.key, time);
        ledger_note_visit(ledger, visit);
    }
    if (is_stated(stated->number) && !visit->has_own_number)
        placement_set_number(ledger, visit, stated);
    if (visit->account.length == 0)
        placement_set_account(ledger, visit, stated);
    ledger_touch(ledger, visit);
    return visit;
}
