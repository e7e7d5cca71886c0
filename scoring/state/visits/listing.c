#include "scoring/state/visits/listing.h"

#include "scoring/state/readings/orders.h"

#define REMEMBERED_KINDS (UINT64_MAX << HISTORY_FIRST_REMEMBERED)
#define COUNTED_KINDS                                                                              \
    (KIND_BIT(HISTORY_ADMISSION) | KIND_BIT(HISTORY_EMERGENCY) | KIND_BIT(HISTORY_OUTPATIENT))
#define KINDS_SCORED_ON_HISTORY                                                                    \
    (KIND_BIT(HISTORY_INPATIENT) | KIND_BIT(HISTORY_EMERGENCY) | KIND_BIT(HISTORY_ASSESSED) |      \
     KIND_BIT(HISTORY_UNPLACED))

/* Arrivals of one second are spread over this many places, so that none holds very many. */
enum { PLACES_PER_SECOND = 1 << 20 };

/* How many visits of other classes are looked past for the stay before. */
enum { MOST_SIDE_VISITS = 8 };

static bool is_waiting(const struct visit *visit)
{
    return visit_took_place(visit) && visit->stage == STAGE_OPEN &&
           visit->class == CLASS_EMERGENCY && !visit->partner_key && !visit->admission_planned &&
           !visit->discharge_pending && !visit->retired;
}

static int64_t waiting_place(int64_t since, const struct visit *visit)
{
    return since * PLACES_PER_SECOND + visit->record.key % PLACES_PER_SECOND;
}

void listing_update_waiting(struct workspace *workspace, struct visit *visit)
{
    int64_t since = is_waiting(visit) ? visit->start : NO_TIME;

    if (since == visit->waiting_since)
        return;

    struct timeline waiting = timeline_open(workspace, KEY_WAITING_VISITS, 0);
    struct text payload = visit_reference(workspace, visit);
    if (visit->waiting_since != NO_TIME)
        timeline_remove_equal(waiting, waiting_place(visit->waiting_since, visit), 0, payload);
    if (since != NO_TIME)
        timeline_add(waiting, waiting_place(since, visit), 0, payload);
    visit->waiting_since = since;
    visit->record.changed = true;
}

struct visit_list listing_waiting(struct workspace *workspace, int64_t from, int64_t to)
{
    struct timeline waiting = timeline_open(workspace, KEY_WAITING_VISITS, 0);
    struct visit_list visits = {0};

    from *= PLACES_PER_SECOND;
    to = (to + 1) * PLACES_PER_SECOND - 1;
    for (struct moment moment = timeline_earliest(waiting, ALL_KINDS, from, to); moment.count;
         moment = timeline_earliest(waiting, ALL_KINDS, moment.time + 1, to)) {
        for (size_t i = 0; i < moment.count; i++)
            ARENA_APPEND(&workspace->arena, &visits,
                         visit_load(workspace, visit_referred_to(&moment.entries[i])));
    }
    return visits;
}

static void set_partner(struct changes *changes, struct visit *visit, int64_t key, bool continues)
{
    visit->partner_key = key;
    visit->continues_partner = continues;
    changes_note_everything(changes, visit);
    visit->changes.uncovers = true;
    listing_update_waiting(changes->workspace, visit);
}

static void unlink_stay(struct changes *changes, struct visit *visit)
{
    if (!visit->partner_key)
        return;

    struct visit *partner = visit_load(changes->workspace, visit->partner_key);
    set_partner(changes, partner, 0, false);
    set_partner(changes, visit, 0, false);
    /* It may now belong with another. */
    changes_note_visit(changes, partner);
}

static bool can_be_continued(const struct visit *visit)
{
    return visit->listed_kinds & KIND_BIT(HISTORY_EMERGENCY) && visit->class != CLASS_INPATIENT;
}

/* The emergency visit that an admission continues, or NULL. Of two admissions, the first does. */
static struct visit *visit_continued(struct changes *changes, const struct patient *patient,
                                     const struct visit *admission)
{
    if (!(admission->listed_kinds & KIND_BIT(HISTORY_INPATIENT)) || admission->was_emergency)
        return NULL;

    struct history_walk walk = history_walk(changes->workspace, patient,
                                            KIND_BIT(HISTORY_EMERGENCY), NO_TIME, admission->start);
    if (!history_next(&walk))
        return NULL;

    struct visit *emergency = visit_load(changes->workspace, walk.visit_key);
    bool is_free = !emergency->partner_key || emergency->partner_key == admission->record.key ||
                   visit_load(changes->workspace, emergency->partner_key)->start > admission->start;
    bool in_time = admission->start <= visit_last_moment(emergency) + CONTINUES_WITHIN;
    return can_be_continued(emergency) && is_free && in_time ? emergency : NULL;
}

static void link_admission(struct changes *changes, const struct patient *patient,
                           struct visit *admission)
{
    struct visit *emergency = visit_continued(changes, patient, admission);

    if (!emergency && admission->continues_partner)
        unlink_stay(changes, admission);
    if (!emergency || admission->partner_key == emergency->record.key)
        return;
    unlink_stay(changes, admission);
    unlink_stay(changes, emergency);
    set_partner(changes, admission, emergency->record.key, true);
    set_partner(changes, emergency, admission->record.key, false);
}

static void link_stay(struct changes *changes, const struct patient *patient, struct visit *visit)
{
    if (visit->partner_key && !visit->continues_partner)
        link_admission(changes, patient, visit_load(changes->workspace, visit->partner_key));
    link_admission(changes, patient, visit);

    /* Messages can come in any order, so the admission may be known before the emergency visit. */
    struct visit *next =
        can_be_continued(visit) && !visit->partner_key
            ? history_first(changes->workspace, patient, KIND_BIT(HISTORY_INPATIENT), visit->start)
            : NULL;
    if (next)
        link_admission(changes, patient, next);
    if (visit->partner_key)
        changes_note_details(changes, visit_load(changes->workspace, visit->partner_key));
}

/* The latest other inpatient visit to have begun by its start. One that was cancelled counts, since
 * that is how a wrong visit number is put right. */
static struct visit *inpatient_visit_before(struct changes *changes, const struct patient *patient,
                                            const struct visit *visit)
{
    struct history_walk walk =
        history_walk(changes->workspace, patient, KIND_BIT(HISTORY_ANY), NO_TIME, visit->start);

    for (int tried = 0; tried < MOST_SIDE_VISITS && history_next(&walk); tried++) {
        struct visit *other = visit_load(changes->workspace, walk.visit_key);

        if (other == visit || other->class != CLASS_INPATIENT)
            continue;
        if (other->stage == STAGE_CANCELLED
                ? other->had_admit_event && other->record.key < visit->record.key
                : visit_took_place(other) && other->start < visit->start)
            return other;
    }
    return NULL;
}

/* The inpatient visit that ended, or was last heard of, just before this one began; or NULL. */
static struct visit *visit_before(struct changes *changes, const struct patient *patient,
                                  const struct visit *visit)
{
    int64_t start =
        visit->continues_partner
            ? LESSER(visit->start, visit_load(changes->workspace, visit->partner_key)->start)
            : visit->start;

    /* An admission that is cancelled keeps its orders, and so those that it was given. */
    if (visit->class != CLASS_INPATIENT || !visit->listed_kinds || visit->stage == STAGE_PLANNED)
        return NULL;

    struct visit *before = inpatient_visit_before(changes, patient, visit);
    if (!before)
        return NULL;

    /* The next site's admission often comes before the last one's discharge. */
    int64_t over =
        before->stage == STAGE_ENDED ? before->end : before->last_heard + PRESENT_AFTER_SET;
    bool is_known_over = before->stage != STAGE_OPEN || visit->described != NO_TIME;
    return is_known_over && start <= over + CONTINUES_WITHIN ? before : NULL;
}

static void link_previous(struct changes *changes, const struct patient *patient,
                          struct visit *visit)
{
    const struct visit *before = visit_before(changes, patient, visit);
    int64_t key = before ? before->record.key : 0;

    if (key != visit->previous_key) {
        changes_note_everything(changes, visit);
        orders_note_carried(changes, visit);
    }
    visit->previous_key = key;
}

static void link_neighbours(struct changes *changes, const struct patient *patient,
                            struct visit *visit)
{
    struct visit *next =
        history_first(changes->workspace, patient, KIND_BIT(HISTORY_INPATIENT), visit->start + 1);

    link_previous(changes, patient, visit);
    if (next)
        link_previous(changes, patient, next);
}

/* The last start of a visit that can feel a change in what is remembered from `after`. */
static int64_t remembered_until(struct changes *changes, const struct patient *patient,
                                uint64_t kinds, int64_t after)
{
    int64_t until = NO_TIME;

    for (; kinds; kinds &= kinds - 1) {
        const struct visit *next =
            history_first(changes->workspace, patient, kinds & -kinds, after + 1);

        until = GREATER(until, next ? next->start : END_OF_TIME);
    }
    return until;
}

static void list_visit(struct changes *changes, const struct patient *patient, struct visit *visit,
                       uint64_t kinds)
{
    bool was_listed = visit->listed_kinds != 0;
    bool moved = visit->listed_start != visit->start || visit->listed_end != visit->end;
    uint64_t changed = moved ? kinds | visit->listed_kinds : kinds ^ visit->listed_kinds;
    int64_t from = was_listed ? LESSER(visit->start, visit->listed_start) : visit->start;
    int64_t last =
        GREATER(GREATER(visit->start, visit->listed_start), GREATER(visit->end, visit->listed_end));

    history_list(changes->workspace, visit, kinds);
    visit->listed_end = visit->end;
    if (!(changed & (COUNTED_KINDS | REMEMBERED_KINDS)))
        return;

    int64_t until = remembered_until(changes, patient, changed & REMEMBERED_KINDS, last);
    struct history_walk later = history_walk(changes->workspace, patient, KINDS_SCORED_ON_HISTORY,
                                             from, GREATER(until, last + HISTORY_SPAN));
    for (int count = 0; count < MOST_VISITS_RESCORED && history_next(&later); count++)
        changes_note_details(changes, visit_load(changes->workspace, later.visit_key));
}

void listing_update(struct changes *changes)
{
    /* All are listed before any is linked, since a link is found through the listings. */
    for (size_t i = 0; i < changes->unlisted.count; i++) {
        struct visit *visit = changes->unlisted.items[i];
        uint64_t remembered =
            visit_took_place(visit) ? changes->remembered(changes->config, visit) : 0;

        list_visit(changes, patient_load(changes->workspace, visit->patient_key), visit,
                   history_kinds(visit) | remembered);
    }
    for (size_t i = 0; i < changes->unlisted.count; i++) {
        struct visit *visit = changes->unlisted.items[i];
        const struct patient *patient = patient_load(changes->workspace, visit->patient_key);

        link_stay(changes, patient, visit);
        link_neighbours(changes, patient, visit);
        listing_update_waiting(changes->workspace, visit);
        visit->changes.unlisted = false;
    }
    changes->unlisted.count = 0;
}

void listing_detach(struct changes *changes, struct visit *visit)
{
    const struct patient *patient = patient_load(changes->workspace, visit->patient_key);

    unlink_stay(changes, visit);
    list_visit(changes, patient, visit, 0);
    visit->changes.taken_from = patient->record.key;
    link_neighbours(changes, patient, visit);
    changes_note_visit(changes, visit);
}
