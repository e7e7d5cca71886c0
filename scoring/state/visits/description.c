#include "scoring/state/visits/description.h"

#include "scoring/state/stated.h"
#include "scoring/state/visits/visit_match.h"

void set_class(struct visit *visit, enum visit_class class, struct text echo)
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

enum visit_class stated_class(const struct step *step, struct text *echo)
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

void describe_place(const struct step *step)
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

void describe(const struct step *step)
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
