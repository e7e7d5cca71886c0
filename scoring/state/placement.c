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

/* A visit that no ADT has dated began some time before it was first heard of. */
static struct visit *undated_after(struct ledger *ledger, const struct patient *patient,
                                   int64_t time)
{
    struct visit *next = history_first(ledger->workspace, patient, KIND_BIT(HISTORY_ANY), time);

    return next && visit_took_place(next) && next->start_source == START_FIRST_HEARD &&
                   next->start - visit_lapse(next) <= time
               ? next
               : NULL;
}

struct visit *placement_covering(struct ledger *ledger, const struct patient *patient, int64_t time)
{
    /* Clinic visits are seldom closed, so they come second. */
    static const uint64_t by_preference[] = {
        KIND_BIT(HISTORY_INPATIENT) | KIND_BIT(HISTORY_EMERGENCY),
        KIND_BIT(HISTORY_OUTPATIENT) | KIND_BIT(HISTORY_OTHER_CLASS),
        KIND_BIT(HISTORY_UNPLACED),
    };

    for (size_t i = 0; i < COUNT_OF(by_preference); i++) {
        struct visit *visit = covering_of_kinds(ledger, patient, by_preference[i], time);

        if (visit)
            return visit;
    }
    return undated_after(ledger, patient, time);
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

struct visit *placement_find(struct ledger *ledger, const struct patient *patient,
                             const struct visit_facts *stated, int64_t time, bool opens)
{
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
        return opens && is_over_by(visit, time) ? NULL : visit;
    visit = placement_covering(ledger, patient, time);
    if (visit && opens && (is_stated(stated->account) || !is_same_arrival(visit, time)))
        return NULL;
    return visit;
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
                                const struct visit_facts *stated, int64_t time, bool opens)
{
    struct visit *visit = placement_find(ledger, patient, stated, time, opens);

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
