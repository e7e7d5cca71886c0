#include "scoring/state/moves.h"

#include "scoring/state/identity.h"
#include "scoring/state/placement.h"
#include "scoring/state/settle.h"
#include "scoring/state/stated.h"

/* What the orphans of one visit have in common. */
static struct orphan orphan_of(struct ledger *ledger, const struct visit *visit, enum reason reason)
{
    struct visit *copy = arena_alloc(&ledger->workspace->arena, sizeof *copy);

    *copy = *visit;
    return (struct orphan){.reason = reason,
                           .patient = patient_load(ledger->workspace, visit->patient_key),
                           .visit = copy};
}

static void abandon(struct ledger *ledger, struct orphan orphan, enum score_id score,
                    struct text standing)
{
    orphan.score = score;
    orphan.standing = standing;
    if (standing.length)
        ARENA_APPEND(&ledger->workspace->arena, &ledger->orphans, orphan);
}

static void abandon_results(struct ledger *ledger, struct visit *visit, enum reason reason)
{
    struct orphan orphan = orphan_of(ledger, visit, reason);
    struct timeline timeline = visit_timeline(ledger->workspace, visit);
    struct moment moment = {NO_TIME};

    while ((moment = timeline_earliest(timeline, NEWS2_KINDS, moment.time, END_OF_TIME)).count) {
        size_t index = moment_find(moment, NEWS2_KINDS);

        abandon(ledger, orphan, SCORE_NEWS2, moment.entries[index].payload);
        timeline_remove(timeline, moment.time, index);
    }
    for (enum score_id score = 0; score < SCORE_COUNT; score++) {
        abandon(ledger, orphan, score, visit->standings[score]);
        visit->standings[score] = NO_TEXT;
    }
    visit->last_sent.count = 0;
}

/* Whether the timeline already has this very reading, or any NEWS2 where the entry is one. */
static bool has_counterpart(struct timeline timeline, const struct entry *entry)
{
    if (NEWS2_KINDS & KIND_BIT(entry->kind))
        return timeline_latest(timeline, NEWS2_KINDS, entry->time, entry->time).count > 0;
    return timeline_has_equal(timeline, entry->time, entry->kind, entry->payload);
}

static void move_entries(struct ledger *ledger, struct visit *to, struct visit *from, int64_t first,
                         int64_t last)
{
    struct orphan orphan = orphan_of(ledger, from, REASON_MERGED);
    struct timeline source = visit_timeline(ledger->workspace, from);
    struct timeline target = visit_timeline(ledger->workspace, to);
    struct moment moment;

    while ((moment = timeline_earliest(source, ALL_KINDS, first, last)).count) {
        struct entry entry = moment.entries[0];

        timeline_remove(source, entry.time, 0);
        if (!has_counterpart(target, &entry))
            timeline_add_old(target, entry.time, entry.kind, entry.payload);
        else if (NEWS2_KINDS & KIND_BIT(entry.kind))
            abandon(ledger, orphan, SCORE_NEWS2, entry.payload);
        ledger_note_stay(ledger, to);
        ledger_note_stay(ledger, from);
    }
}

static void remove_visit(struct ledger *ledger, struct visit *visit)
{
    settle_detach(ledger, visit);
    history_take_names(ledger->workspace, visit);
    timeline_clear(visit_timeline(ledger->workspace, visit));
    record_delete(&visit->record);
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

void moves_merge_visits(struct ledger *ledger, struct visit *survivor, struct visit *other)
{
    struct orphan orphan = orphan_of(ledger, other, REASON_MERGED);

    move_entries(ledger, survivor, other, INT64_MIN, INT64_MAX);
    for (enum score_id score = 0; score < SCORE_COUNT; score++) {
        if (survivor->standings[score].length)
            abandon(ledger, orphan, score, other->standings[score]);
        else
            survivor->standings[score] = other->standings[score];
    }
    if (visit_took_place(other))
        merge_details(survivor, other);
    ledger_note_stay(ledger, survivor);
    survivor->retired |= other->retired;
    survivor->last_sent.count = 0;
    history_give_names(ledger->workspace, survivor, history_take_names(ledger->workspace, other));
    remove_visit(ledger, other);
    ledger_note_visit(ledger, survivor);
}

/* The patient's own visit that is the same as this one of somebody else's, or NULL. */
static struct visit *twin_of(struct ledger *ledger, const struct patient *patient,
                             const struct visit *visit)
{
    if (history_is_unplaced(visit))
        return placement_covering(ledger, patient, visit->start);
    if (visit->number.length == 0)
        return NULL;

    struct visit *twin =
        history_find(ledger->workspace, patient,
                     visit->has_own_number ? VISIT_NUMBER : ACCOUNT_NUMBER, visit->number);

    /* Two sites can give one number to visits that are far apart. */
    return twin && twin->start <= visit_last_moment(visit) + DAY &&
                   visit->start <= visit_last_moment(twin) + DAY
               ? twin
               : NULL;
}

static struct visit *hand_over(struct ledger *ledger, struct visit *visit, struct patient *patient)
{
    struct visit *twin = twin_of(ledger, patient, visit);

    if (twin) {
        moves_merge_visits(ledger, twin, visit);
        return twin;
    }

    struct visit_names names = history_take_names(ledger->workspace, visit);
    settle_detach(ledger, visit);
    visit->patient_key = patient->record.key;
    history_give_names(ledger->workspace, visit, names);
    ledger_note_everything(ledger, visit);
    return visit;
}

struct visit *moves_reassign_visit(struct ledger *ledger, struct visit *visit,
                                   struct patient *patient)
{
    if (visit->patient_key == patient->record.key)
        return visit;
    abandon_results(ledger, visit, REASON_WRONG_PATIENT);
    return hand_over(ledger, visit, patient);
}

void moves_merge_patients(struct ledger *ledger, struct patient *survivor, struct patient *other)
{
    struct visit_list visits = history_all(ledger->workspace, other);

    for (size_t i = visits.count; i-- > 0;)
        hand_over(ledger, visits.items[i], survivor);
    settle_visits(ledger);
    for (size_t i = 0; i < visits.count; i++)
        moves_adopt_unplaced(ledger, visits.items[i]);
    identity_redirect(ledger->workspace, other, survivor->record.key);
    patient_absorb(ledger->workspace, survivor, other);
    record_delete(&other->record);
}

static void adopt(struct ledger *ledger, struct visit *visit, struct visit *unplaced)
{
    /* The readings that an emergency visit's GAPS rests on stay with it, named or not. */
    bool came_from_emergency = unplaced->was_emergency && !visit->was_emergency;
    int64_t first = came_from_emergency ? visit->start : visit_first_moment(visit);
    int64_t last = visit_last_moment(visit);

    if (unplaced->start >= first && unplaced->last_heard <= last)
        moves_merge_visits(ledger, visit, unplaced);
    else
        move_entries(ledger, visit, unplaced, first, last);
    settle_visits(ledger);
}

void moves_adopt_unplaced(struct ledger *ledger, struct visit *visit)
{
    if (!visit_took_place(visit) || history_is_unplaced(visit))
        return;

    const struct patient *patient = patient_load(ledger->workspace, visit->patient_key);
    for (int64_t until = visit_last_moment(visit); until >= visit_first_moment(visit);) {
        struct history_walk walk =
            history_walk(ledger->workspace, patient, KIND_BIT(HISTORY_UNPLACED), NO_TIME, until);

        if (!history_next(&walk))
            return;
        until = walk.start - 1;
        adopt(ledger, visit, visit_load(ledger->workspace, walk.visit_key));
    }
}

void moves_delete_visit(struct ledger *ledger, struct visit *visit)
{
    abandon_results(ledger, visit, REASON_DELETED);
    remove_visit(ledger, visit);
}

void moves_delete_patient(struct ledger *ledger, struct patient *patient)
{
    struct visit_list visits = history_all(ledger->workspace, patient);

    /* Latest first, so that no deletion has later visits to bring up to date. */
    for (size_t i = visits.count; i-- > 0;)
        moves_delete_visit(ledger, visits.items[i]);
    patient->removed = patient->record.changed = true;
}
