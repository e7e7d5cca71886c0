#include "scoring/state/visits/lifecycle.h"

#include "scoring/state/stated.h"
#include "scoring/state/visits/coding.h"
#include "scoring/state/visits/description.h"

/* Conditions */

static bool is_unconfirmed(const struct step *step)
{
    const struct visit *visit = step->visit;

    return visit->staged == NO_TIME && !visit->was_emergency && !visit->is_admission;
}

static bool states_no_end(const struct step *step)
{
    return !is_time(step->stated->end);
}

static bool admits_or_begins_later(const struct step *step)
{
    struct text echo;
    bool admits =
        stated_class(step, &echo) == CLASS_INPATIENT && step->visit->class != CLASS_INPATIENT;
    int64_t begins = is_time(step->stated->start) ? step->stated->start : step->time;

    return states_no_end(step) && (admits || begins > step->visit->end);
}

/* The emergency department closes its part of a visit that has since become an admission. */
static bool is_about_emergency_part(const struct step *step)
{
    return step->stated->class == CLASS_EMERGENCY && step->visit->is_admission &&
           step->visit->was_emergency;
}

static bool states_attendance(const struct step *step)
{
    return step->stated->class != CLASS_PRE_ADMIT;
}

static bool is_new(const struct step *step)
{
    return step->is_new;
}

static bool is_newest(const struct step *step)
{
    return step->newest;
}

static bool states_past_end(const struct step *step)
{
    return is_time(step->stated->end) && step->stated->end <= step->changes->facts->sent;
}

static bool is_news_of_plan(const struct step *step)
{
    return step->is_new && !states_attendance(step);
}

static bool is_news_of_past_visit(const struct step *step)
{
    return step->is_new && states_past_end(step);
}

static bool began_as_attendance(const struct step *step)
{
    return step->visit->class_before_admission != CLASS_UNKNOWN;
}

/* Actions */

static void set_stage(const struct step *step, enum stage stage)
{
    struct visit *visit = step->visit;

    if (visit->stage == STAGE_ENDED && stage != STAGE_ENDED) {
        visit->end = NO_TIME;
        visit->disposition = NO_TEXT;
        visit->seen_after_end = NO_TIME;
    }
    visit->stage = stage;
    visit->discharge_pending = false;
    visit->staged = GREATER(visit->staged, step->mark);
}

static void set_open(const struct step *step)
{
    set_stage(step, STAGE_OPEN);
}

static void set_cancelled(const struct step *step)
{
    set_stage(step, STAGE_CANCELLED);
}

/* These two leave `staged` alone, so that any arrival or discharge, however old, overrules them. */
static void assume_planned(const struct step *step)
{
    step->visit->stage = STAGE_PLANNED;
}

static void assume_ended(const struct step *step)
{
    step->visit->stage = STAGE_ENDED;
    step->visit->is_admission = step->visit->class == CLASS_INPATIENT;
}

static void open_afresh(const struct step *step)
{
    set_stage(step, STAGE_OPEN);
    step->visit->class = CLASS_UNKNOWN;
    step->visit->was_emergency = false;
    step->visit->start = step->time;
    step->visit->start_source = START_FIRST_HEARD;
}

static void note_arrival(const struct step *step)
{
    struct visit *visit = step->visit;

    visit->had_admit_event |= step->event == EVENT_ADMIT;
    if (visit->registered == NO_TIME && visit->stage == STAGE_OPEN)
        visit->registered = changes_now(step->changes);
}

static void take_end(const struct step *step, int64_t known)
{
    const struct visit_facts *stated = step->stated;
    struct visit *visit = step->visit;

    visit->end = is_time(stated->end) ? refined(stated->end, stated->end_is_date, known) : known;
    if (visit->start_source == START_FIRST_HEARD)
        visit->start = LESSER(visit->start, visit->end);
}

static void discharge(const struct step *step)
{
    set_stage(step, STAGE_ENDED);
    take_text(&step->visit->disposition, step->stated->disposition, true);
    take_end(step, step->time);
}

static void correct_end(const struct step *step)
{
    if (step->newest)
        take_end(step, step->visit->end);
}

static void plan_admission(const struct step *step)
{
    step->visit->admission_planned = true;
}

static void drop_plan(const struct step *step)
{
    step->visit->admission_planned = false;
}

static void drop_admission(const struct step *step)
{
    step->visit->is_admission = step->visit->admission_planned = false;
    step->visit->described = GREATER(step->visit->described, step->mark);
}

static void restore_class(const struct step *step)
{
    enum visit_class before = step->visit->class_before_admission;

    set_class(step->visit, before, before == CLASS_EMERGENCY ? TEXT("E") : TEXT("O"));
    describe_place(step);
}

static void drop_death(const struct step *step)
{
    struct patient *patient = patient_load(step->changes->workspace, step->visit->patient_key);

    if (patient->death_time > step->visit->start - DAY && patient->death_time <= step->time) {
        patient->death_time = NO_TIME;
        patient->record.changed = true;
    }
}

static void drop_discharge(const struct step *step)
{
    set_open(step);
    step->visit->disposition = NO_TEXT;
}

static void note_pending(const struct step *step)
{
    step->visit->discharge_pending = step->event == EVENT_PENDING_DISCHARGE;
}

/* Any other move shows that the patient is back. */
static void note_leave(const struct step *step)
{
    step->visit->leave_began = step->changes->facts->begins_leave ? step->time : NO_TIME;
}

/* The table */

enum news {
    NO_NEWS,
    PLAN,
    CANCEL_PLAN,
    ARRIVAL,
    CANCEL_ADMISSION,
    TRANSFER,
    CHANGE_OF_CLASS,
    UPDATE,
    PENDING,
    DISCHARGE,
    CANCEL_DISCHARGE,
};

/* `proves_stay`: with the class of an inpatient, the event shows that an admission took place. */
static const struct {
    enum news news;
    bool proves_stay;
} events[EVENT_COUNT] = {
    [EVENT_OBSERVATIONS] = {UPDATE},
    [EVENT_ORDER] = {UPDATE},
    [EVENT_CODING] = {UPDATE},
    [EVENT_UPDATE] = {UPDATE},
    [EVENT_ADMIT] = {ARRIVAL, true},
    [EVENT_REGISTER] = {ARRIVAL, true},
    [EVENT_TO_INPATIENT] = {ARRIVAL, true},
    [EVENT_TO_OUTPATIENT] = {CHANGE_OF_CLASS},
    [EVENT_TRANSFER] = {TRANSFER, true},
    [EVENT_PRE_ADMIT] = {PLAN},
    [EVENT_CANCEL_PRE_ADMIT] = {CANCEL_PLAN},
    [EVENT_CANCEL_ADMIT] = {CANCEL_ADMISSION},
    [EVENT_PENDING_DISCHARGE] = {PENDING, true},
    [EVENT_CANCEL_PENDING] = {PENDING, true},
    [EVENT_DISCHARGE] = {DISCHARGE, true},
    [EVENT_CANCEL_DISCHARGE] = {CANCEL_DISCHARGE, true},
};

enum {
    OPEN = 1 << STAGE_OPEN,
    ENDED = 1 << STAGE_ENDED,
    PLANNED = 1 << STAGE_PLANNED,
    CANCELLED = 1 << STAGE_CANCELLED,
    ANY = OPEN | ENDED | PLANNED | CANCELLED,
};

enum timing { EVEN_IF_LATE, IN_TURN };

/* The first row that fits is followed, and if none does, nothing happens. */
static const struct transition {
    enum news news;
    unsigned from;
    enum timing timing;
    bool (*condition)(const struct step *step); /* or NULL */
    void (*actions[3])(const struct step *step);
} transitions[] = {
    {UPDATE, ANY, EVEN_IF_LATE, is_news_of_plan, {assume_planned, describe}},
    {UPDATE, OPEN, EVEN_IF_LATE, is_news_of_past_visit, {describe, assume_ended, correct_end}},
    {UPDATE, ENDED, EVEN_IF_LATE, states_past_end, {describe, correct_end}},
    {UPDATE, ANY, EVEN_IF_LATE, NULL, {describe}},

    {PLAN, PLANNED, EVEN_IF_LATE, NULL, {describe}},
    {PLAN, OPEN, EVEN_IF_LATE, is_unconfirmed, {assume_planned, describe}},
    {PLAN, OPEN, IN_TURN, NULL, {plan_admission}},
    {PLAN, CANCELLED, IN_TURN, NULL, {assume_planned, describe}},

    {CANCEL_PLAN, PLANNED, IN_TURN, NULL, {set_cancelled, drop_plan}},
    {CANCEL_PLAN, ANY, IN_TURN, is_new, {set_cancelled, drop_plan}},
    {CANCEL_PLAN, ANY, IN_TURN, NULL, {drop_plan}},

    {ARRIVAL, PLANNED | CANCELLED, IN_TURN, NULL, {open_afresh, describe, note_arrival}},
    {ARRIVAL, OPEN, IN_TURN, states_no_end, {set_open, describe, note_arrival}},
    {ARRIVAL, ENDED, IN_TURN, admits_or_begins_later, {set_open, describe, note_arrival}},
    {ARRIVAL, ANY, EVEN_IF_LATE, NULL, {describe, note_arrival}},

    {CANCEL_ADMISSION,
     ANY,
     IN_TURN,
     began_as_attendance,
     {set_open, drop_admission, restore_class}},
    {CANCEL_ADMISSION, ANY, IN_TURN, NULL, {set_cancelled, drop_admission}},

    {TRANSFER, ANY, EVEN_IF_LATE, is_newest, {describe, note_leave}},
    {TRANSFER, ANY, EVEN_IF_LATE, NULL, {describe}},

    {CHANGE_OF_CLASS, ANY, EVEN_IF_LATE, NULL, {describe}},

    {PENDING, ANY, EVEN_IF_LATE, is_about_emergency_part, {0}},
    {PENDING, OPEN, EVEN_IF_LATE, is_newest, {describe, note_pending}},
    {PENDING, ANY, EVEN_IF_LATE, NULL, {describe}},

    {DISCHARGE, ANY, EVEN_IF_LATE, is_about_emergency_part, {0}},
    {DISCHARGE, PLANNED, IN_TURN, states_attendance, {open_afresh, describe, discharge}},
    {DISCHARGE, OPEN | ENDED, IN_TURN, NULL, {describe, discharge}},
    {DISCHARGE, ANY, EVEN_IF_LATE, NULL, {describe}},

    {CANCEL_DISCHARGE, ENDED, IN_TURN, NULL, {describe, drop_death, drop_discharge}},
    {CANCEL_DISCHARGE, OPEN, IN_TURN, NULL, {describe, drop_discharge}},
    {CANCEL_DISCHARGE, ANY, EVEN_IF_LATE, NULL, {describe}},
};

/* Some sites announce a planned visit with an A04 of class P. */
static enum news news_of(const struct step *step)
{
    enum news news = events[step->event].news;
    struct text echo;

    return news == ARRIVAL && stated_class(step, &echo) == CLASS_PRE_ADMIT ? PLAN : news;
}

static void follow_transition(const struct step *step)
{
    enum news news = news_of(step);

    for (const struct transition *row = transitions; row < transitions + COUNT_OF(transitions);
         row++) {
        if (row->news != news || !(row->from & 1U << step->visit->stage) ||
            (row->timing == IN_TURN && !step->in_turn) || (row->condition && !row->condition(step)))
            continue;
        for (size_t i = 0; i < COUNT_OF(row->actions) && row->actions[i]; i++)
            row->actions[i](step);
        return;
    }
}

static void take_coding(const struct step *step, const struct subject *subject)
{
    struct visit *visit = step->visit;
    struct turn turn = changes_turn(step->changes);
    bool newest = turn.sent >= visit->coded;

    if (subject->states_diagnoses && (newest || subject->updates_diagnoses)) {
        coding_apply(&step->changes->workspace->arena, visit, subject);
        visit->coded = GREATER(visit->coded, turn.mark);
    }
    if (subject->procedure_count && (newest || visit->procedure_count == 0))
        visit->procedure_count = subject->procedure_count;
}

/* Whether a result or an order, of which a visit has many, can tell anything new about it. An
 * admission that continues an emergency visit did not begin as one, whatever class its results
 * have. */
static bool adds_to_adt(const struct step *step)
{
    const struct visit *visit = step->visit;

    return visit->described == NO_TIME || visit->class == CLASS_UNKNOWN ||
           visit->start_source == START_FIRST_HEARD ||
           (step->stated->class == CLASS_EMERGENCY && !visit->was_emergency &&
            !visit->continues_partner);
}

static void note_effects(struct changes *changes, struct visit *visit, const struct visit *before)
{
    changes_note_visit(changes, visit);
    visit->changes.uncovers |=
        visit->end != before->end || !text_equal(visit->disposition, before->disposition);
    if (visit_is_newborn(visit) != visit_is_newborn(before))
        changes_note_stay(changes, visit, ALL_TIME);
}

void lifecycle_hear(struct changes *changes, struct visit *visit, int64_t time)
{
    changes_touch(changes, visit);
    visit->last_heard = GREATER(visit->last_heard, LESSER(time, changes->facts->sent));
    visit->heard_live |= !changes->imported;
    /* Retention has emptied it, but it is in use after all. */
    if (visit->retired && visit->stage != STAGE_ENDED) {
        visit->retired = false;
        changes_note_visit(changes, visit);
    }
}

void lifecycle_apply(struct changes *changes, struct visit *visit, const struct subject *subject,
                     int64_t time)
{
    enum event event = changes->facts->event;
    bool is_adt = event_is_adt(event);
    struct turn turn = is_adt ? changes_turn(changes) : NO_TURN;
    const struct visit before = *visit;
    struct step step = {
        .changes = changes,
        .visit = visit,
        .stated = &subject->visit,
        .event = event,
        .time = time,
        .mark = turn.mark,
        .is_new = visit->listed_kinds == 0,
    };

    step.newest = turn.sent >= visit->described && (is_adt || time >= visit->last_heard);
    step.in_turn = turn.sent >= visit->staged;
    lifecycle_hear(changes, visit, time);
    if (!events[event].news || (!is_adt && event != EVENT_CODING && !adds_to_adt(&step)))
        return;
    follow_transition(&step);
    if (events[event].proves_stay && visit->class == CLASS_INPATIENT && visit_took_place(visit))
        visit->is_admission = true;
    if (is_adt || event == EVENT_CODING)
        take_coding(&step, subject);
    note_effects(changes, visit, &before);
}
