#include "analysis/validate/feed/follow_up.h"

#include "base/memory.h"
#include "base/order.h"
#include "scoring/scores/readmission_features.h"

#include <stdlib.h>

static const struct follow_up unbounded = {
    .known = NEVER_KNOWN, .closed = END_OF_TIME, .occurred = END_OF_TIME};

static struct visit_log *log_of(const struct course *course, const struct visit *visit)
{
    return feed_log_visit(course->log, visit->record.key);
}

static int by_time(const void *left, const void *right)
{
    const struct ward_move *a = left, *b = right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void add_intensive_care(struct course *course, const struct visit *visit)
{
    struct visit_log *entry = log_of(course, visit);
    const struct ward_move *moves = entry->moves.items;
    size_t count = entry->moves.count;

    if (count > 1)
        qsort(entry->moves.items, count, sizeof *moves, by_time);
    for (size_t i = 0; i < count; i++) {
        struct stretch spell = {moves[i].time == NO_TIME ? visit->start : moves[i].time,
                                i + 1 < count ? moves[i + 1].time : visit_last_moment(visit),
                                moves[i].arrival};

        if (moves[i].intensive)
            LIST_APPEND(&course->intensive, spell);
    }
}

static void note_death(struct course *course, int64_t time, uint32_t known)
{
    course->death.start = LESSER(course->death.start, time);
    course->death.known = LESSER(course->death.known, known);
}

/* A death at exactly midnight was dated by its day alone. It is put at the time of the message that
 * told of it, or else at the end of that day, so that the day's results still precede it. */
static int64_t death_time(const struct stay *stay, int64_t told)
{
    int64_t time = stay->patient->death_time;

    if ((time + timezone_offset(stay->config->zone, time)) % DAY != 0)
        return time;
    return told >= time && told < time + DAY ? told : time + DAY - 1;
}

static void add_stated_death(struct course *course, const struct stay *stay)
{
    const struct patient *patient = stay->patient;
    struct patient_log first = *feed_log_patient(course->log, patient->record.key);

    for (size_t i = 0; i < patient->merged_keys.count; i++) {
        const struct patient_log *other =
            feed_log_patient(course->log, patient->merged_keys.items[i]);

        if (other->died < first.died)
            first = *other;
    }
    note_death(course, death_time(stay, first.death_told), first.died);
}

void course_load(struct course *course, const struct stay *stay)
{
    struct visit_list visits = history_all(stay->workspace, stay->patient);

    course->intensive.count = 0;
    course->death = (struct stretch){END_OF_TIME, END_OF_TIME, NEVER_KNOWN};
    if (stay->patient->death_time != NO_TIME)
        add_stated_death(course, stay);
    for (size_t i = 0; i < visits.count; i++) {
        const struct visit *visit = visits.items[i];

        if (!visit_took_place(visit))
            continue;
        add_intensive_care(course, visit);
        if (visit_departure(visit) == DEPARTURE_DIED)
            note_death(course,
                       visit->end != NO_TIME ? visit->end : log_of(course, visit)->death_told,
                       log_of(course, visit)->died);
    }
    if (course->intensive.count > 1)
        qsort(course->intensive.items, course->intensive.count, sizeof(struct stretch),
              by_leading_int64);
}

void course_free(struct course *course)
{
    free(course->intensive.items);
}

uint32_t course_unit(const struct course *course, const struct stay *stay, int64_t time)
{
    const struct visit_log *entry = log_of(course, stay->visit);
    size_t at = 0;

    while (at + 1 < entry->moves.count && entry->moves.items[at + 1].time <= time)
        at++;
    return entry->moves.count ? entry->moves.items[at].unit : NOT_FOUND;
}

/* Whether the patient went on to another hospital, whose events the feed does not show. The other
 * numbered dispositions are to care homes and the like. */
static bool went_to_hospital(const struct visit *visit)
{
    static const char *const care_homes[] = {"3",  "03", "4",  "04", "21",
                                             "64", "83", "84", "87", "92"};

    for (size_t i = 0; i < COUNT_OF(care_homes); i++) {
        if (text_is(visit->disposition, care_homes[i]))
            return false;
    }
    return visit->stage == STAGE_ENDED && visit_departure(visit) == DEPARTURE_ELSEWHERE;
}

int64_t follow_admission_lag(const struct stay *stay)
{
    const struct visit *visit = stay->visit, *last = stay_last_visit(stay);

    if (visit->stage != STAGE_ENDED || visit_departure(visit) != DEPARTURE_UNKNOWN ||
        visit->end == NO_TIME || last->start <= visit->end)
        return 0;
    return last->start - visit->end;
}

/* An end with no disposition may yet turn out to be an admission. It waits only as long as this
 * feed's admissions take: holding back discharges alone for longer would overstate the rate. */
static enum omit_reason why_undecided(const struct course *course, const struct visit *visit)
{
    enum departure departure = visit_departure(visit);

    if (visit->stage != STAGE_ENDED)
        return visit_last_moment(visit) < course->feed_end ? OMIT_NO_DECISION : OMIT_FOLLOW_UP;
    if (departure == DEPARTURE_AGAINST_ADVICE)
        return OMIT_LEFT;
    if (departure == DEPARTURE_HOSPICE || went_to_hospital(visit))
        return OMIT_TRANSFERRED;
    if (departure == DEPARTURE_UNKNOWN && visit->end + course->admission_lag > course->feed_end)
        return OMIT_FOLLOW_UP;
    return OMIT_NONE;
}

struct follow_up follow_admission(const struct course *course, const struct stay *stay,
                                  int64_t time UNUSED, int64_t horizon UNUSED)
{
    const struct visit *visit = stay->visit, *last = stay_last_visit(stay);
    struct follow_up follow_up = unbounded;
    bool died = stay_ended_in_death(stay);

    follow_up.happened =
        died || last->class == CLASS_INPATIENT ||
        (visit->stage == STAGE_ENDED && visit_departure(visit) == DEPARTURE_ADMITTED);
    follow_up.known = log_of(course, visit)->ended;
    follow_up.known = LESSER(follow_up.known, log_of(course, last)->admitted);
    if (died)
        follow_up.known = LESSER(follow_up.known, course->death.known);
    if (!follow_up.happened)
        follow_up.omission = why_undecided(course, visit);
    return follow_up;
}

/* Until the horizon has passed a result is left out even if its event has come: counting only the
 * early events of recent patients would overstate the rate. */
static struct follow_up watch(const struct course *course, int64_t until, struct stretch event)
{
    struct follow_up follow_up = unbounded;

    follow_up.closed = until;
    follow_up.omission = until > course->feed_end ? OMIT_FOLLOW_UP : OMIT_NONE;
    follow_up.happened = event.start <= until;
    if (follow_up.happened) {
        follow_up.known = event.known;
        follow_up.occurred = event.start;
    }
    return follow_up;
}

/* A transfer is lost whatever follows: a return from the other hospital is no readmission. */
enum omit_reason follow_lost_after(const struct stay *stay, bool readmitted, int64_t death,
                                   int64_t until)
{
    if (went_to_hospital(stay->visit))
        return OMIT_TRANSFERRED;
    return !readmitted && death != NO_TIME && death <= until ? OMIT_DIED_FIRST : OMIT_NONE;
}

struct follow_up follow_readmission(const struct course *course, const struct stay *stay,
                                    int64_t time, int64_t horizon)
{
    struct stretch event = {END_OF_TIME, .known = NEVER_KNOWN};

    if (stay->visit->stage == STAGE_ENDED && readmission_followed(stay, &event.start))
        event.known = log_of(course, history_first(stay->workspace, stay->patient,
                                                   KIND_BIT(HISTORY_ADMISSION), event.start))
                          ->admitted;
    struct follow_up follow_up = watch(course, GREATER(stay->visit->end, time) + horizon, event);
    enum omit_reason lost =
        follow_lost_after(stay, follow_up.happened, course->death.start, follow_up.closed);

    if (lost)
        follow_up.omission = lost;
    return follow_up;
}

struct follow_up follow_return(const struct course *course, const struct stay *stay, int64_t time,
                               int64_t horizon)
{
    struct follow_up decision = follow_admission(course, stay, time, 0);

    if (decision.happened)
        decision.omission = OMIT_OTHER_COHORT;
    return decision.omission ? decision : follow_readmission(course, stay, time, horizon);
}

/* The first spell that starts after the time, or the count. */
static size_t spell_after(const struct course *course, int64_t time)
{
    size_t low = 0, high = course->intensive.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (course->intensive.items[middle].start <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Death, or the start of that spell in intensive care if it came first. */
static struct stretch next_event(const struct course *course, size_t next)
{
    const struct stretch *spells = course->intensive.items;

    if (next == course->intensive.count || spells[next].start >= course->death.start)
        return course->death;
    return (struct stretch){spells[next].start,
                            .known = LESSER(spells[next].known, course->death.known)};
}

struct follow_up follow_deterioration(const struct course *course, const struct stay *stay,
                                      int64_t time, int64_t horizon)
{
    const struct visit *last = stay_last_visit(stay);
    size_t next = spell_after(course, time);
    struct follow_up follow_up = watch(course, time + horizon, next_event(course, next));

    if (next && course->intensive.items[next - 1].end > time)
        follow_up.omission = OMIT_IN_INTENSIVE_CARE;
    else if (!follow_up.happened && went_to_hospital(last) && last->end < time + horizon)
        follow_up.omission = OMIT_TRANSFERRED;
    return follow_up;
}

bool course_spell(const struct course *course, const struct stay *stay, int64_t time,
                  struct spell *spell)
{
    const struct visit *last = stay_last_visit(stay);
    size_t next = spell_after(course, time);
    int64_t back_on_ward = next ? course->intensive.items[next - 1].end : NO_TIME;
    int64_t event = next_event(course, next).start;
    int64_t end = LESSER(event, visit_last_moment(last));

    /* A stay whose discharge never came would add days that nobody spent in hospital. */
    bool has_end = last->stage == STAGE_ENDED || end == event;

    *spell = (struct spell){.stay = last->record.key,
                            .start = GREATER(stay_start(stay), back_on_ward),
                            .end = has_end ? LESSER(end, course->feed_end) : NO_TIME,
                            .event = event};
    return back_on_ward <= time && time <= event;
}
