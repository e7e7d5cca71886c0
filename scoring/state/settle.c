#include "scoring/state/settle.h"

#define REMEMBERED_KINDS (ALL_KINDS << HISTORY_REMEMBERED)
#define COUNTED_KINDS                                                                              \
    (KIND_BIT(HISTORY_ADMISSION) | KIND_BIT(HISTORY_EMERGENCY) | KIND_BIT(HISTORY_OUTPATIENT))
#define KINDS_SCORED_ON_HISTORY                                                                    \
    (KIND_BIT(HISTORY_INPATIENT) | KIND_BIT(HISTORY_EMERGENCY) | KIND_BIT(HISTORY_ASSESSED) |      \
     KIND_BIT(HISTORY_UNPLACED))

/* The later visits, latest first, that a change of history is carried to. */
enum { MOST_RESCORED = 400 };

static bool is_waiting(const struct visit *visit)
{
    return visit_took_place(visit) && visit->stage == STAGE_OPEN &&
           visit->class == CLASS_EMERGENCY && !visit->partner_key && !visit->admission_planned &&
           !visit->discharge_pending && !visit->retired;
}

static void list_waiting(struct workspace *workspace, struct visit *visit)
{
    int64_t since = is_waiting(visit) ? visit->start : NO_TIME;

    if (since == visit->waiting_since)
        return;

    struct timeline waiting = timeline_open(workspace, KEY_WAITING_VISITS);
    struct text payload = visit_reference(workspace, visit);
    if (visit->waiting_since != NO_TIME)
        timeline_remove_equal(waiting, visit->waiting_since, 0, payload);
    if (since != NO_TIME)
        timeline_add(waiting, since, 0, payload);
    visit->waiting_since = since;
    visit->record.changed = true;
}

struct visit_list settle_waiting(struct workspace *workspace, int64_t from, int64_t to)
{
    struct timeline waiting = timeline_open(workspace, KEY_WAITING_VISITS);
    struct visit_list visits = {0};

    for (struct moment moment = timeline_earliest(waiting, ALL_KINDS, from, to); moment.count;
         moment = timeline_earliest(waiting, ALL_KINDS, moment.time + 1, to)) {
        for (size_t i = 0; i < moment.count; i++)
            ARENA_APPEND(&workspace->arena, &visits,
                         visit_load(workspace, visit_referred_to(&moment.entries[i])));
    }
    return visits;
}

static void set_partner(struct ledger *ledger, struct visit *visit, int64_t key, bool continues)
{
    visit->partner_key = key;
    visit->continues_partner = continues;
    ledger_note_everything(ledger, visit);
    list_waiting(ledger->workspace, visit);
}

static void unlink_stay(struct ledger *ledger, struct visit *visit)
{
    if (!visit->partner_key)
        return;

    struct visit *partner = visit_load(ledger->workspace, visit->partner_key);
    set_partner(ledger, partner, 0, false);
    set_partner(ledger, visit, 0, false);
    /* It may now belong with another. */
    ledger_note_visit(ledger, partner);
}

static bool can_be_continued(const struct visit *visit)
{
    return visit->listed_kinds & KIND_BIT(HISTORY_EMERGENCY) && visit->class != CLASS_INPATIENT;
}

/* The emergency visit that an admission continues, or NULL. Of two admissions, the first does. */
static struct visit *visit_continued(struct ledger *ledger, const struct patient *patient,
                                     const struct visit *admission)
{
    if (!(admission->listed_kinds & KIND_BIT(HISTORY_INPATIENT)) || admission->was_emergency)
        return NULL;

    struct history_walk walk = history_walk(ledger->workspace, patient, KIND_BIT(HISTORY_EMERGENCY),
                                            NO_TIME, admission->start);
    if (!history_next(&walk))
        return NULL;

    struct visit *emergency = visit_load(ledger->workspace, walk.visit_key);
    bool is_free = !emergency->partner_key || emergency->partner_key == admission->record.key ||
                   visit_load(ledger->workspace, emergency->partner_key)->start > admission->start;
    bool in_time = admission->start <= visit_last_moment(emergency) + CONTINUES_WITHIN;
    return can_be_continued(emergency) && is_free && in_time ? emergency : NULL;
}

static void link_admission(struct ledger *ledger, const struct patient *patient,
                           struct visit *admission)
{
    struct visit *emergency = visit_continued(ledger, patient, admission);

    if (!emergency && admission->continues_partner)
        unlink_stay(ledger, admission);
    if (!emergency || admission->partner_key == emergency->record.key)
        return;
    unlink_stay(ledger, admission);
    unlink_stay(ledger, emergency);
    set_partner(ledger, admission, emergency->record.key, true);
    set_partner(ledger, emergency, admission->record.key, false);
}

static void link_stay(struct ledger *ledger, const struct patient *patient, struct visit *visit)
{
    if (visit->partner_key && !visit->continues_partner)
        link_admission(ledger, patient, visit_load(ledger->workspace, visit->partner_key));
    link_admission(ledger, patient, visit);

    /* Messages can come in any order, so the admission may be known before the emergency visit. */
    struct visit *next =
        can_be_continued(visit) && !visit->partner_key
            ? history_first(ledger->workspace, patient, KIND_BIT(HISTORY_INPATIENT), visit->start)
            : NULL;
    if (next)
        link_admission(ledger, patient, next);
    if (visit->partner_key)
        ledger_note_details(ledger, visit_load(ledger->workspace, visit->partner_key));
}

/* The last start of a visit that can feel a change in what is remembered from `after`. */
static int64_t remembered_until(struct ledger *ledger, const struct patient *patient,
                                uint64_t kinds, int64_t after)
{
    int64_t until = NO_TIME;

    for (; kinds; kinds &= kinds - 1) {
        const struct visit *next =
            history_first(ledger->workspace, patient, kinds & -kinds, after + 1);

        until = GREATER(until, next ? next->start : END_OF_TIME);
    }
    return until;
}

static void list_visit(struct ledger *ledger, const struct patient *patient, struct visit *visit,
                       uint64_t kinds)
{
    bool was_listed = visit->listed_kinds != 0;
    bool moved = visit->listed_start != visit->start || visit->listed_end != visit->end;
    uint64_t changed = moved ? kinds | visit->listed_kinds : kinds ^ visit->listed_kinds;
    int64_t from = was_listed ? LESSER(visit->start, visit->listed_start) : visit->start;
    int64_t last =
        GREATER(GREATER(visit->start, visit->listed_start), GREATER(visit->end, visit->listed_end));

    history_list(ledger->workspace, visit, kinds);
    visit->listed_end = visit->end;
    if (!(changed & (COUNTED_KINDS | REMEMBERED_KINDS)))
        return;

    int64_t until = remembered_until(ledger, patient, changed & REMEMBERED_KINDS, last);
    struct history_walk later = history_walk(ledger->workspace, patient, KINDS_SCORED_ON_HISTORY,
                                             from, GREATER(until, last + HISTORY_SPAN));
    for (int count = 0; count < MOST_RESCORED && history_next(&later); count++)
        ledger_note_details(ledger, visit_load(ledger->workspace, later.visit_key));
}

void settle_visits(struct ledger *ledger)
{
    /* All are listed before any is linked, since a link is found through the listings. */
    for (size_t i = 0; i < ledger->unsettled.count; i++) {
        struct visit *visit = ledger->unsettled.items[i];
        uint64_t remembered = visit_took_place(visit) ? ledger->remembered(visit) : 0;

        list_visit(ledger, patient_load(ledger->workspace, visit->patient_key), visit,
                   history_kinds(visit) | remembered);
    }
    for (size_t i = 0; i < ledger->unsettled.count; i++) {
        struct visit *visit = ledger->unsettled.items[i];

        link_stay(ledger, patient_load(ledger->workspace, visit->patient_key), visit);
        list_waiting(ledger->workspace, visit);
        visit->changes.unsettled = false;
    }
    ledger->unsettled.count = 0;
}

void settle_detach(struct ledger *ledger, struct visit *visit)
{
    unlink_stay(ledger, visit);
    list_visit(ledger, patient_load(ledger->workspace, visit->patient_key), visit, 0);
    ledger_note_visit(ledger, visit);
}
