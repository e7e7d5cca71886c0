#include "scoring/state/lifecycle.h"

#include "scoring/state/coding.h"
#include "scoring/state/stated.h"
#include "scoring/state/visit_match.h"

/* One message's effect on one visit. */
struct step {
    struct changes *changes;
    struct visit *visit;
    const struct visit_facts *stated;
    enum event event;
    int64_t time;
    int64_t mark; /* see struct turn */
    bool is_new;
    bool newest;  /* no later message has described the visit */
    bool in_turn; /* no later message has opened, ended or cancelled it */
};

/* A field that holds only a date does not replace a better time on that day. */
static int64_t refined(int64_t stated, bool is_date, int64_t known)
{
    return is_date && known >= stated && known < stated + DAY ? known : stated;
}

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

static void set_class(struct visit *visit, enum visit_class class, struct text echo)
{
    if (class == CLASS_INPATIENT && visit->class != CLASS_INPATIENT) {
        bool attended = visit->class == CLASS_EMERGENCY || visit->class == CLASS_OUTPATIENT;

        visit->class_before_admission =
            attended && visit_took_place(visit) ? visit->class : CLASS_UNKNOWN;
    }
    if (class != CLASS_INPATIENT) {
        visit->is_admission = false;
        visit->admitted = NO_TIME;
        visit->class_before_admission = CLASS_UNKNOWN;
    }
    visit->was_emergency |= class == CLASS_EMERGENCY;
    visit->class = class;
    visit->class_echo = echo;
}

/* The class that the message states, or that its event implies. */
static enum visit_class stated_class(const struct step *step, struct text *echo)
{
    enum visit_class class = step->stated->class;

    *echo = step->stated->class_echo;
    if (class != CLASS_INPATIENT && (step->event == EVENT_TO_INPATIENT ||
                                     (step->event == EVENT_ADMIT && class == CLASS_UNKNOWN))) {
        *echo = TEXT("I");
        return CLASS_INPATIENT;
    }
    if (step->event == EVENT_TO_OUTPATIENT &&
        (class == CLASS_INPATIENT || class == CLASS_UNKNOWN)) {
        *echo = TEXT("O");
        return CLASS_OUTPATIENT;
    }
    return class;
}

static void describe_class(const struct step *step)
{
    struct visit *visit = step->visit;
    struct text echo;
    enum visit_class class = stated_class(step, &echo);
    bool corrects =
        step->newest && (step->event == EVENT_UPDATE || step->event == EVENT_TO_OUTPATIENT);
    bool is_vague = class == CLASS_OTHER || class == CLASS_PRE_ADMIT;

    if (class == CLASS_UNKNOWN || (visit->class != CLASS_UNKNOWN && is_vague))
        return;
    if (visit->class == CLASS_INPATIENT && class != CLASS_INPATIENT && !corrects) {
        /* A message from the emergency department, about the time before the admission. */
        if (class == CLASS_EMERGENCY) {
            visit->was_emergency = true;
            visit->class_before_admission = CLASS_EMERGENCY;
            take_text(&visit->arrival_ward, step->stated->ward, false);
        }
        return;
    }
    if (!step->newest && visit->class != CLASS_UNKNOWN)
        return;
    if (step->event == EVENT_UPDATE && class == CLASS_OUTPATIENT && visit->class == CLASS_EMERGENCY)
        visit->was_emergency = false;
    set_class(visit, class, echo);
}

static void describe_place(const struct step *step)
{
    struct visit *visit = step->visit;
    const struct visit_facts *stated = step->stated;

    if (stated->location_echo.length && (step->newest || visit->location_echo.length == 0)) {
        take_text(&visit->location_echo, stated->location_echo, true);
        visit->ward = is_stated(stated->ward) ? stated->ward : NO_TEXT;
        take_text(&visit->facility, stated->facility, true);
    }
    take_text(&visit->facility, step->changes->facts->sending_facility, false);

    bool assessed = name_list_has(&step->changes->config->gaps.assessment_units, stated->ward);
    if (assessed || (stated->class == CLASS_EMERGENCY && visit->class == CLASS_EMERGENCY))
        take_text(&visit->arrival_ward, stated->ward, step->newest && !visit->is_admission);
    visit->was_assessed |= assessed;
}

static bool is_better_start(const struct step *step, enum start_source source, int64_t start)
{
    const struct visit *visit = step->visit;

    if (source != visit->start_source)
        return source > visit->start_source;
    if (source != START_STATED)
        return start < visit->start;
    /* An old message's PV1-44 counts only as the arrival that came before an admission. */
    return step->newest || (start < visit->start && visit->class_before_admission != CLASS_UNKNOWN);
}

static void describe_start(const struct step *step)
{
    struct visit *visit = step->visit;
    bool arrives = step->event == EVENT_ADMIT || step->event == EVENT_REGISTER;
    enum start_source source = is_time(step->stated->start) ? START_STATED
                               : arrives                    ? START_EVENT
                                                            : START_FIRST_HEARD;
    int64_t start = step->time;

    if (source == START_STATED)
        start = refined(step->stated->start, step->stated->start_is_date,
                        arrives ? step->time : visit->start);
    if (visit->stage == STAGE_PLANNED)
        source = START_FIRST_HEARD;
    if (visit->class_before_admission != CLASS_UNKNOWN && start > visit->start) {
        /* Some sites put the time of admission in PV1-44, where the arrival had been. */
        if (source == START_STATED && step->newest)
            visit->admitted = start;
    } else if (is_better_start(step, source, start)) {
        visit->start = start;
        visit->start_source = GREATER(source, visit->start_source);
    }
}

static void describe_admission_time(const struct step *step)
{
    struct visit *visit = step->visit;
    bool admits = step->event == EVENT_TO_INPATIENT ||
                  (step->event == EVENT_ADMIT && step->stated->class == CLASS_INPATIENT);

    if (visit->class != CLASS_INPATIENT)
        return;
    if (visit->class_before_admission == CLASS_UNKNOWN)
        visit->admitted = visit->start;
    else if (visit->admitted == NO_TIME || (admits && step->time < visit->admitted))
        visit->admitted = step->time;
}

static void describe(const struct step *step)
{
    struct visit *visit = step->visit;
    const struct visit_facts *stated = step->stated;

    describe_class(step);
    describe_place(step);
    describe_start(step);
    describe_admission_time(step);
    take_text(&visit->admission_type, stated->admission_type, step->newest);
    take_text(&visit->service, stated->service, step->newest);
    take_text(&visit->source, stated->source, step->newest);
    if (step->in_turn || visit->stage == STAGE_ENDED || visit->staged == NO_TIME)
        take_text(&visit->disposition, stated->disposition, step->newest);
    if (step->newest && event_is_adt(step->event)) {
        visit_set_account(step->changes, visit, stated);
        visit->described = GREATER(visit->described, step->mark);
    }
}

static void leave_planning(const struct step *step)
{
    set_stage(step, STAGE_OPEN);
    step->visit->class = CLASS_UNKNOWN;
    step->visit->was_emergency = false;
    step->visit->start = step->time;
    step->visit->start_source = START_FIRST_HEARD;
}

static void plan(const struct step *step)
{
    struct visit *visit = step->visit;
    bool unconfirmed = visit->staged == NO_TIME && !visit->was_emergency && !visit->is_admission;

    if (visit->stage == STAGE_PLANNED || (visit->stage == STAGE_OPEN && unconfirmed) ||
        (visit->stage == STAGE_CANCELLED && step->in_turn)) {
        visit->stage = STAGE_PLANNED;
        describe(step);
    } else if (visit->stage == STAGE_OPEN && step->in_turn) {
        visit->admission_planned = true;
    }
}

static void arrive(const struct step *step)
{
    struct visit *visit = step->visit;
    struct text echo;
    enum visit_class class = stated_class(step, &echo);
    bool admits = class == CLASS_INPATIENT && visit->class != CLASS_INPATIENT;
    int64_t begins = is_time(step->stated->start) ? step->stated->start : step->time;

    if (class == CLASS_PRE_ADMIT) {
        plan(step);
        return;
    }
    if (step->in_turn && (visit->stage == STAGE_PLANNED || visit->stage == STAGE_CANCELLED))
        leave_planning(step);
    else if (step->in_turn && !is_time(step->stated->end) &&
             (visit->stage == STAGE_OPEN || admits || begins > visit->end))
        set_stage(step, STAGE_OPEN);
    describe(step);
    visit->had_admit_event |= step->event == EVENT_ADMIT;
    if (visit->registered == NO_TIME && visit->stage == STAGE_OPEN)
        visit->registered = changes_now(step->changes);
}

static void end_visit(const struct step *step, int64_t known)
{
    const struct visit_facts *stated = step->stated;
    struct visit *visit = step->visit;

    visit->end = is_time(stated->end) ? refined(stated->end, stated->end_is_date, known) : known;
    if (visit->start_source == START_FIRST_HEARD)
        visit->start = LESSER(visit->start, visit->end);
}

/* The emergency department closes its part of a visit that has since become an admission. */
static bool is_about_emergency_part(const struct step *step)
{
    return step->stated->class == CLASS_EMERGENCY && step->visit->is_admission &&
           step->visit->was_emergency;
}

static void discharge(const struct step *step)
{
    struct visit *visit = step->visit;

    if (is_about_emergency_part(step))
        return;
    if (step->in_turn && visit->stage == STAGE_PLANNED && step->stated->class != CLASS_PRE_ADMIT)
        leave_planning(step);
    describe(step);
    if (step->in_turn && visit_took_place(visit)) {
        set_stage(step, STAGE_ENDED);
        take_text(&visit->disposition, step->stated->disposition, true);
        end_visit(step, step->time);
    }
}

static void update(const struct step *step)
{
    struct visit *visit = step->visit;
    bool has_ended = is_time(step->stated->end) && step->stated->end <= step->changes->facts->sent;

    if (step->is_new && step->stated->class == CLASS_PRE_ADMIT)
        visit->stage = STAGE_PLANNED;
    describe(step);
    if (has_ended && step->is_new && visit->stage == STAGE_OPEN) {
        visit->stage = STAGE_ENDED;
        visit->is_admission = visit->class == CLASS_INPATIENT;
    }
    if (has_ended && step->newest && visit->stage == STAGE_ENDED)
        end_visit(step, visit->end);
}

static void cancel_admission(const struct step *step)
{
    struct visit *visit = step->visit;
    enum visit_class before = visit->class_before_admission;

    if (!step->in_turn)
        return;
    set_stage(step, before == CLASS_UNKNOWN ? STAGE_CANCELLED : STAGE_OPEN);
    visit->is_admission = visit->admission_planned = false;
    visit->described = GREATER(visit->described, step->mark);
    if (before != CLASS_UNKNOWN) {
        set_class(visit, before, before == CLASS_EMERGENCY ? TEXT("E") : TEXT("O"));
        describe_place(step);
    }
}

static void cancel_plan(const struct step *step)
{
    if (step->in_turn && (step->is_new || step->visit->stage == STAGE_PLANNED))
        set_stage(step, STAGE_CANCELLED);
    if (step->in_turn)
        step->visit->admission_planned = false;
}

static void cancel_discharge(const struct step *step)
{
    struct visit *visit = step->visit;
    struct patient *patient = patient_load(step->changes->workspace, visit->patient_key);

    describe(step);
    if (!step->in_turn || !visit_took_place(visit))
        return;
    if (visit->stage == STAGE_ENDED && patient->death_time > visit->start - DAY &&
        patient->death_time <= step->time) {
        patient->death_time = NO_TIME;
        patient->record.changed = true;
    }
    set_stage(step, STAGE_OPEN);
    visit->disposition = NO_TEXT;
}

static void note_pending(const struct step *step)
{
    if (is_about_emergency_part(step))
        return;
    describe(step);
    if (step->newest && step->visit->stage == STAGE_OPEN)
        step->visit->discharge_pending = step->event == EVENT_PENDING_DISCHARGE;
}

/* Any other move shows that the patient is back. */
static void transfer(const struct step *step)
{
    describe(step);
    if (step->newest)
        step->visit->leave_began = step->changes->facts->begins_leave ? step->time : NO_TIME;
}

/* `proves_stay`: with the class of an inpatient, the event shows that an admission took place. */
static const struct {
    void (*act)(const struct step *step);
    bool proves_stay;
} rules[EVENT_COUNT] = {
    [EVENT_OBSERVATIONS] = {update},
    [EVENT_ORDER] = {update},
    [EVENT_CODING] = {update},
    [EVENT_UPDATE] = {update},
    [EVENT_ADMIT] = {arrive, true},
    [EVENT_REGISTER] = {arrive, true},
    [EVENT_TO_INPATIENT] = {arrive, true},
    [EVENT_TO_OUTPATIENT] = {describe},
    [EVENT_TRANSFER] = {transfer, true},
    [EVENT_PRE_ADMIT] = {plan},
    [EVENT_CANCEL_PRE_ADMIT] = {cancel_plan},
    [EVENT_CANCEL_ADMIT] = {cancel_admission},
    [EVENT_PENDING_DISCHARGE] = {note_pending, true},
    [EVENT_CANCEL_PENDING] = {note_pending, true},
    [EVENT_DISCHARGE] = {discharge, true},
    [EVENT_CANCEL_DISCHARGE] = {cancel_discharge, true},
};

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
    if (!rules[event].act || (!is_adt && event != EVENT_CODING && !adds_to_adt(&step)))
        return;
    rules[event].act(&step);
    if (rules[event].proves_stay && visit->class == CLASS_INPATIENT && visit_took_place(visit))
        visit->is_admission = true;
    if (is_adt || event == EVENT_CODING)
        take_coding(&step, subject);
    note_effects(changes, visit, &before);
}
