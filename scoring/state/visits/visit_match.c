#include "scoring/state/visits/visit_match.h"

#include "scoring/state/readings/orders.h"
#include "scoring/state/stated.h"

/* How long after a stay is closed, or its last set since, a set that names no visit still joins it.
 */
#define FOLLOWS_STAY_FOR DAY

/* An admission this soon after the discharge of the same visit number only takes that back. */
#define REOPENS_WITHIN HOUR

/* A stay that has been silent for this long may have ended unannounced. */
#define SILENT_BEFORE_NEXT (12 * HOUR)
#define SILENT_AT_END_OF_LIFE (3 * DAY)

static bool covers(const struct visit *visit, int64_t time)
{
    return visit->start <= time && time <= visit_last_moment(visit);
}

static struct visit *covering_of_kinds(struct changes *changes, const struct patient *patient,
                                       uint64_t kinds, int64_t time)
{
    struct history_walk walk = history_walk(changes->workspace, patient, kinds, NO_TIME, time);

    for (int tried = 0; tried < MOST_VISITS_BETWEEN && history_next(&walk); tried++) {
        struct visit *visit = visit_load(changes->workspace, walk.visit_key);

        if (covers(visit, time))
            return visit;
    }
    return NULL;
}

#define ATTENDED_KINDS (KIND_BIT(HISTORY_INPATIENT) | KIND_BIT(HISTORY_EMERGENCY))
#define CLINIC_KINDS (KIND_BIT(HISTORY_OUTPATIENT) | KIND_BIT(HISTORY_OTHER_CLASS))

static struct visit *about_to_start(struct changes *changes, const struct patient *patient,
                                    uint64_t kinds, int64_t time)
{
    struct visit *next = history_first(changes->workspace, patient, kinds, time);

    return next && visit_first_moment(next) <= time ? next : NULL;
}

/* Results that name no visit stay together, in any order, until a gap that would make one lapse. */
static struct visit *unplaced_near(struct changes *changes, const struct patient *patient,
                                   int64_t time)
{
    struct visit *visit = covering_of_kinds(changes, patient, KIND_BIT(HISTORY_UNPLACED), time);

    if (visit)
        return visit;
    visit = history_first(changes->workspace, patient, KIND_BIT(HISTORY_ANY), time);
    return visit && history_is_unplaced(visit) && visit->start - visit_lapse(visit) <= time ? visit
                                                                                            : NULL;
}

struct visit *visit_match_covering(struct changes *changes, const struct patient *patient,
                                   int64_t time)
{
    struct visit *visit =
        covering_of_kinds(changes, patient, KIND_BIT(HISTORY_REGISTERED_STAY), time);

    if (!visit)
        visit = covering_of_kinds(changes, patient, ATTENDED_KINDS, time);
    /* Clinic visits are seldom closed, so they come second. */
    if (!visit)
        visit = covering_of_kinds(changes, patient, CLINIC_KINDS, time);
    if (!visit)
        visit = about_to_start(changes, patient, ATTENDED_KINDS | CLINIC_KINDS, time);
    return visit ? visit : unplaced_near(changes, patient, time);
}

/* An account can span visits, and leads to the latest. */
static struct visit *find_by_account(struct changes *changes, const struct patient *patient,
                                     struct text account, int64_t time)
{
    struct visit *latest = is_stated(account)
                               ? history_find(changes->workspace, patient, ACCOUNT_NUMBER, account)
                               : NULL;

    if (!latest || covers(latest, time))
        return latest;

    struct visit *covering = visit_match_covering(changes, patient, time);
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
static struct visit *part_meant(struct changes *changes, const struct visit_facts *stated,
                                struct visit *visit)
{
    return closes_visit(changes->facts->event) && stated->class == CLASS_EMERGENCY &&
                   visit->continues_partner
               ? visit_load(changes->workspace, visit->partner_key)
               : visit;
}

/* A number can be used again for a new stay, and leads to the latest. */
static struct visit *meant_by_number(struct changes *changes, const struct patient *patient,
                                     const struct visit_facts *stated, struct visit *latest,
                                     int64_t time)
{
    bool is_admitted_from_it = latest->class != CLASS_INPATIENT && stated->class != latest->class &&
                               latest->class != CLASS_UNKNOWN;

    if (opens_visit(changes->facts->event) && latest->stage == STAGE_ENDED &&
        latest->start_source != START_FIRST_HEARD && !is_time(stated->end) &&
        changes_turn(changes).sent >= latest->staged &&
        time > latest->end + (is_admitted_from_it ? CONTINUES_WITHIN : REOPENS_WITHIN))
        return NULL;
    if (time >= latest->start)
        return latest;

    struct visit *covering = visit_match_covering(changes, patient, time);
    return covering && text_equal(covering->number, stated->number) ? covering : latest;
}

/* An inpatient goes to a clinic or to X-ray, whose own ADT may give no number. */
static bool is_side_visit(enum event event, const struct visit_facts *stated,
                          const struct visit *visit)
{
    return (closes_visit(event) || event == EVENT_UPDATE) && stated->class == CLASS_OUTPATIENT &&
           visit->class == CLASS_INPATIENT && visit->has_own_number;
}

struct visit *visit_match_find(struct changes *changes, const struct patient *patient,
                               const struct visit_facts *stated, int64_t time)
{
    enum event event = changes->facts->event;
    struct visit *visit = NULL;

    if (is_stated(stated->number)) {
        visit = history_find(changes->workspace, patient, VISIT_NUMBER, stated->number);
        if (visit)
            return meant_by_number(changes, patient, stated, visit, time);
        visit = find_by_account(changes, patient, stated->account, time);
        return visit && !visit->has_own_number && !is_over_by(visit, time) ? visit : NULL;
    }
    visit = find_by_account(changes, patient, stated->account, time);
    if (visit)
        return opens_visit(event) && is_over_by(visit, time) ? NULL
                                                             : part_meant(changes, stated, visit);
    visit = visit_match_covering(changes, patient, time);
    if (visit && is_side_visit(event, stated, visit))
        visit = covering_of_kinds(changes, patient, CLINIC_KINDS, time);
    return visit && can_mean(event, stated, visit, time) ? part_meant(changes, stated, visit)
                                                         : NULL;
}

static bool is_at_end_of_life(struct changes *changes, struct visit *visit, int64_t time)
{
    const struct stay stay = stay_open(changes->workspace, changes->config, visit);

    return stay_setting_is_on(&stay, CONCEPT_END_OF_LIFE, time);
}

/* A bedside system can go on using the number of a stay whose discharge never came. But a day case
 * is also a later stay, and it takes nothing from the ward's. */
static bool is_overtaken(struct changes *changes, const struct patient *patient,
                         const struct visit_facts *stated, struct visit *visit, int64_t time)
{
    const struct visit *next = history_first(changes->workspace, patient,
                                             KIND_BIT(HISTORY_REGISTERED_STAY), visit->start + 1);

    if (!next || next->record.key == visit->partner_key || next->class != CLASS_INPATIENT ||
        next->described <= visit->described || !covers(next, time))
        return false;
    return !is_stated(stated->ward) || text_equal_any_case(stated->ward, next->ward) ||
           visit->last_heard < next->start - SILENT_BEFORE_NEXT ||
           is_at_end_of_life(changes, visit, time);
}

static bool takes_results(struct changes *changes, const struct patient *patient,
                          const struct visit_facts *stated, struct visit *visit, int64_t time)
{
    if (visit->described == NO_TIME || !visit_took_place(visit))
        return false;
    if (visit->stage == STAGE_ENDED)
        return time <= visit->end;
    return !visit_is_registered_stay(visit) || !is_overtaken(changes, patient, stated, visit, time);
}

/* A stay whose discharge was lost must not silence the sets of a visit that ADT has yet to open. */
static bool would_silence(struct changes *changes, struct visit *stay, int64_t time)
{
    return stay->last_heard < time - SILENT_AT_END_OF_LIFE &&
           is_at_end_of_life(changes, stay, time);
}

/* Some emergency departments send results and no ADT. Theirs is a visit of its own if it leads up
 * to the stay, or if the stay has fallen silent. */
static bool is_own_attendance(const struct visit_facts *stated, const struct visit *stay,
                              int64_t time)
{
    return stated->class == CLASS_EMERGENCY && !stay->was_emergency &&
           (time < stay->start || stay->last_heard < time - DAY);
}

/* When the stay was discharged or cancelled, or the patient last seen since; or NO_TIME. */
static int64_t closed_until(const struct visit *visit)
{
    if (visit->stage == STAGE_ENDED && visit_is_registered_stay(visit))
        return GREATER(visit->end, visit->seen_after_end);
    return visit->stage == STAGE_CANCELLED && visit->had_admit_event ? visit->last_heard : NO_TIME;
}

/* The latest stay to have begun by then, if it is closed. */
static struct visit *last_closed_stay(struct changes *changes, const struct patient *patient,
                                      int64_t time)
{
    struct history_walk walk =
        history_walk(changes->workspace, patient, KIND_BIT(HISTORY_ANY), NO_TIME, time);

    for (int tried = 0; tried < MOST_VISITS_BETWEEN && history_next(&walk); tried++) {
        struct visit *visit = visit_load(changes->workspace, walk.visit_key);

        if (closed_until(visit) != NO_TIME)
            return visit;
    }
    return NULL;
}

/* Where no stay is open, what comes from the bedside follows the last one, closed as it is. `found`
 * is the visit that the message names or falls in, or NULL. */
static struct visit *follow_closed_stay(struct changes *changes, const struct patient *patient,
                                        struct visit *found, int64_t time)
{
    struct visit *stay = last_closed_stay(changes, patient, time);

    if (!stay || time > closed_until(stay) + FOLLOWS_STAY_FOR)
        return found;
    if (!found || (found->described == NO_TIME && !found->was_emergency))
        return stay;
    return found->described != NO_TIME && found->start < stay->start &&
                   found->partner_key != stay->record.key
               ? stay
               : found;
}

struct visit *visit_match_for_result(struct changes *changes, const struct patient *patient,
                                     const struct visit_facts *stated, int64_t time,
                                     bool at_bedside)
{
    const uint64_t stays = KIND_BIT(HISTORY_REGISTERED_STAY);
    bool names_visit = is_stated(stated->number) || is_stated(stated->account);
    struct visit *found = visit_match_find(changes, patient, stated, time);

    if (found && (names_visit || visit_is_registered_stay(found)) &&
        takes_results(changes, patient, stated, found, time))
        return found;

    struct visit *stay = covering_of_kinds(changes, patient, stays, time);
    if (!stay)
        stay = about_to_start(changes, patient, stays, time);
    if (stay && names_visit && at_bedside && would_silence(changes, stay, time))
        return found;
    if (stay)
        return (!found || found->described == NO_TIME) && is_own_attendance(stated, stay, time) &&
                       (names_visit || found)
                   ? found
                   : stay;

    return at_bedside &&
                   (stated->class != CLASS_EMERGENCY || (found && found->described != NO_TIME))
               ? follow_closed_stay(changes, patient, found, time)
               : found;
}

void visit_set_number(struct changes *changes, struct visit *visit,
                      const struct visit_facts *stated)
{
    visit->number = stated->number;
    visit->number_echo = stated->number_echo;
    visit->has_own_number = true;
    history_name(changes->workspace, visit, VISIT_NUMBER, stated->number);
    changes_note_visit(changes, visit);
}

void visit_set_account(struct changes *changes, struct visit *visit,
                       const struct visit_facts *stated)
{
    if (!is_stated(stated->account) || text_equal(visit->account, stated->account))
        return;
    visit->account = stated->account;
    visit->account_echo = stated->account_echo;
    if (!visit->has_own_number)
        visit->number = stated->account;
    history_name(changes->workspace, visit, ACCOUNT_NUMBER, stated->account);
    changes_note_visit(changes, visit);
}

struct visit *visit_match_take(struct changes *changes, const struct patient *patient,
                               struct visit *visit, const struct visit_facts *stated, int64_t time)
{
    if (!visit) {
        visit = visit_create(changes->workspace, patient->record.key, time);
        changes_note_visit(changes, visit);
    }
    if (is_stated(stated->number) && !visit->has_own_number)
        visit_set_number(changes, visit, stated);
    if (visit->account.length == 0)
        visit_set_account(changes, visit, stated);
    changes_touch(changes, visit);
    return visit;
}
