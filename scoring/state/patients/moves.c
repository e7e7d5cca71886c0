#include "scoring/state/patients/moves.h"

#include "scoring/state/readings/adoption.h"
#include "scoring/state/readings/transfer.h"
#include "scoring/state/stated.h"
#include "scoring/state/visits/listing.h"
#include "scoring/state/visits/open_stays.h"
#include "scoring/state/visits/visit_match.h"

/* A merge lists the visits of the patient who has fewer, if the difference is at least this. */
enum { WORTH_SWAPPING = 16 };

/* A visit that is between two patients' histories. */
struct loose_visit {
    struct visit *visit;
    struct visit_names names;
    bool is_unplaced;
};

struct loose_visits {
    struct loose_visit *items;
    size_t count, capacity;
};

static struct loose_visit take_out(struct changes *changes, struct visit *visit)
{
    struct loose_visit loose = {visit, history_take_names(changes->workspace, visit),
                                history_is_unplaced(visit)};

    open_stays_remove(changes->workspace, visit);
    listing_detach(changes, visit);
    return loose;
}

static void merge_classes(struct visit *survivor, const struct visit *other)
{
    if (survivor->class == CLASS_UNKNOWN || (other->is_admission && !survivor->is_admission)) {
        survivor->class = other->class;
        survivor->class_echo = other->class_echo;
        survivor->admitted = other->admitted;
        survivor->is_admission = other->is_admission;
    }
    survivor->was_emergency |= other->was_emergency;
    survivor->was_assessed |= other->was_assessed;
    if (survivor->was_emergency && survivor->class == CLASS_INPATIENT)
        survivor->class_before_admission = CLASS_EMERGENCY;
}

/* The merged visit lasts as long as either did. */
static bool has_later_word_on_stage(const struct visit *other, const struct visit *survivor)
{
    return !visit_took_place(survivor) ||
           (other->staged > survivor->staged &&
            (survivor->stage == STAGE_ENDED || survivor->staged == NO_TIME));
}

static bool has_better_start(const struct visit *other, const struct visit *survivor)
{
    bool is_guess = other->start_source == START_FIRST_HEARD;

    if (is_guess != (survivor->start_source == START_FIRST_HEARD))
        return !is_guess;
    return other->start < survivor->start;
}

static void merge_details(struct visit *survivor, const struct visit *other)
{
    if (has_later_word_on_stage(other, survivor)) {
        survivor->stage = other->stage;
        survivor->end = other->end;
        survivor->disposition = other->disposition;
    }
    if (has_better_start(other, survivor)) {
        survivor->start = other->start;
        survivor->start_source = other->start_source;
    }
    merge_classes(survivor, other);
    take_text(&survivor->location_echo, other->location_echo, false);
    take_text(&survivor->ward, other->ward, false);
    take_text(&survivor->facility, other->facility, false);
    take_text(&survivor->arrival_ward, other->arrival_ward, false);
    take_text(&survivor->admission_type, other->admission_type, false);
    take_text(&survivor->service, other->service, false);
    take_text(&survivor->source, other->source, false);
    if (survivor->diagnoses.count == 0)
        survivor->diagnoses = other->diagnoses;
    survivor->procedure_count = GREATER(survivor->procedure_count, other->procedure_count);
    survivor->last_heard = GREATER(survivor->last_heard, other->last_heard);
    survivor->staged = GREATER(survivor->staged, other->staged);
}

static void merge_into(struct changes *changes, struct visit *survivor, struct loose_visit other)
{
    open_stays_remove(changes->workspace, survivor);
    if (visit_took_place(other.visit))
        merge_details(survivor, other.visit);
    open_stays_add(changes->workspace, survivor);
    changes_note_stay(changes, survivor, ALL_TIME);
    survivor->retired |= other.visit->retired;
    survivor->moved = GREATER(survivor->moved, other.visit->moved);
    survivor->heard_live |= other.visit->heard_live;
    survivor->seen_after_end = GREATER(survivor->seen_after_end, other.visit->seen_after_end);
    if (!survivor->former_patient_key)
        survivor->former_patient_key = other.visit->former_patient_key;
    if (survivor->shown.count == 0)
        survivor->shown = other.visit->shown;
    history_give_names(changes->workspace, survivor, other.names);
    transfer_all(changes, other.visit, survivor, REASON_MERGED);
    changes_note_visit(changes, survivor);
}

void moves_merge_visits(struct changes *changes, struct visit *survivor, struct visit *other)
{
    merge_into(changes, survivor, take_out(changes, other));
}

void moves_renumber_visit(struct changes *changes, struct visit *visit,
                          const struct visit_facts *stated)
{
    open_stays_remove(changes->workspace, visit);
    visit_set_number(changes, visit, stated);
    open_stays_add(changes->workspace, visit);
}

/* The patient's own visit that is the same as this one of somebody else's, or NULL. */
static struct visit *twin_of(struct changes *changes, const struct patient *patient,
                             struct loose_visit loose)
{
    const struct visit *visit = loose.visit;

    if (loose.is_unplaced)
        return visit_match_covering(changes, patient, visit->start);
    if (visit->number.length == 0 || visit->leaving)
        return NULL;

    struct visit *twin =
        history_find(changes->workspace, patient,
                     visit->has_own_number ? VISIT_NUMBER : ACCOUNT_NUMBER, visit->number);

    /* Two sites can give one number to visits that are far apart. */
    return twin && twin->start <= visit_last_moment(visit) + DAY &&
                   visit->start <= visit_last_moment(twin) + DAY
               ? twin
               : NULL;
}

/* Into the history of the patient to whom its key now leads. */
static struct visit *put_back(struct changes *changes, struct loose_visit loose)
{
    struct visit *twin =
        twin_of(changes, patient_load(changes->workspace, loose.visit->patient_key), loose);

    if (twin) {
        merge_into(changes, twin, loose);
        return twin;
    }
    history_give_names(changes->workspace, loose.visit, loose.names);
    open_stays_add(changes->workspace, loose.visit);
    return loose.visit;
}

static void put_all_back(struct changes *changes, struct loose_visits loose)
{
    for (size_t i = 0; i < loose.count; i++)
        put_back(changes, loose.items[i]);
    listing_update(changes);
    for (size_t i = loose.count; i-- > 0;)
        adopt_readings(changes, loose.items[i].visit);
}

/* Each chain knows whom it went out under, so reviewing them all withdraws those that are wrong. */
static void disown(struct changes *changes, struct visit *visit)
{
    visit->former_account_echo = visit->account_echo;
    visit->shown.count = 0;
    changes_note_everything(changes, visit);
}

struct visit *moves_reassign_visit(struct changes *changes, struct visit *visit,
                                   struct patient *patient)
{
    if (patient_load(changes->workspace, visit->patient_key) == patient)
        return visit;

    struct loose_visit loose = take_out(changes, visit);
    disown(changes, visit);
    visit->former_patient_key = visit->patient_key;
    visit->patient_key = patient->record.key;
    visit->number_used = 0;
    return put_back(changes, loose);
}

static void swap_histories(struct patient *a, struct patient *b)
{
    const struct patient old = *a;

    a->history_key = b->history_key;
    a->visit_count = b->visit_count;
    b->history_key = old.history_key;
    b->visit_count = old.visit_count;
}

void moves_merge_patients(struct changes *changes, struct patient *survivor, struct patient *other)
{
    struct workspace *workspace = changes->workspace;
    bool swaps = other->visit_count >= survivor->visit_count + WORTH_SWAPPING;
    struct visit_list visits = history_every_record(workspace, swaps ? survivor : other);
    struct loose_visits loose = {0};

    /* Latest first, so that none has later visits to bring up to date. */
    for (size_t i = visits.count; i-- > 0;)
        ARENA_APPEND(&workspace->arena, &loose, take_out(changes, visits.items[i]));
    if (swaps)
        swap_histories(survivor, other);
    other->merged_into = survivor->record.key;
    other->merged_by = changes->number;
    other->merged_at = changes_turn(changes).mark;
    ARENA_APPEND(&workspace->arena, &survivor->merged_keys, other->record.key);
    patient_absorb(workspace, survivor, other);
    put_all_back(changes, loose);
    changes_note_person(changes, survivor, other);
}

static bool was_opened_for(const struct visit *visit, struct patient_list records)
{
    const struct patient *leaver = records.items[0];

    for (size_t i = 0; i < leaver->numbers.count; i++) {
        if (visit->number_used == patient_number_hash(leaver->numbers.items[i].id))
            return true;
    }
    for (size_t i = 0; i < records.count; i++) {
        if (visit->patient_key == records.items[i]->record.key)
            return true;
    }
    return false;
}

static void cut_off(struct workspace *workspace, struct patient_list records)
{
    struct patient *leaver = records.items[0];
    struct patient *parent = patient_record(workspace, leaver->merged_into);
    size_t kept = 0;

    for (size_t i = 0; i < parent->merged_keys.count; i++) {
        if (parent->merged_keys.items[i] != leaver->record.key)
            parent->merged_keys.items[kept++] = parent->merged_keys.items[i];
    }
    parent->merged_keys.count = kept;
    leaver->merged_into = 0;
    parent->record.changed = leaver->record.changed = true;
    for (size_t i = 0; i < records.count; i++)
        records.items[i]->survivor = NULL;
}

void moves_part_patients(struct changes *changes, struct patient *survivor, struct patient *leaver)
{
    struct workspace *workspace = changes->workspace;
    struct patient_list records = patient_records(workspace, leaver);
    struct visit_list visits = history_every_record(workspace, survivor);
    const struct patient before = *survivor;
    struct loose_visits loose = {0};

    for (size_t i = visits.count; i-- > 0;) {
        if (was_opened_for(visits.items[i], records))
            ARENA_APPEND(&workspace->arena, &loose, take_out(changes, visits.items[i]));
    }
    if (leaver->merged_into) {
        patient_release(survivor, leaver);
        cut_off(workspace, records);
    }
    for (size_t i = 0; i < loose.count; i++) {
        struct visit *visit = loose.items[i].visit;

        disown(changes, visit);
        if (patient_load(workspace, visit->patient_key) != leaver)
            visit->patient_key = leaver->record.key;
    }
    put_all_back(changes, loose);
    changes_note_person(changes, survivor, &before);
}

void moves_delete_visit(struct changes *changes, struct visit *visit)
{
    transfer_all(changes, take_out(changes, visit).visit, NULL, REASON_DELETED);
}

bool moves_is_later_visit(const struct changes *changes, const struct visit *visit)
{
    return LESSER(visit->start, visit->registered) > changes_turn(changes).sent;
}
