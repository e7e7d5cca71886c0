/* visit.h - one attendance or admission. */
#pragma once

#include "scoring/facts.h"
#include "scoring/result.h"
#include "scoring/state/records/kinds.h"

enum stage {
    STAGE_OPEN = 0,
    STAGE_ENDED = 1,
    STAGE_PLANNED = 2, /* pre-admitted: the patient has not arrived */
    STAGE_CANCELLED = 3,
    STAGE_COUNT
};
_Static_assert(STAGE_CANCELLED == 3, "these numbers are stored");

/* How much a visit's start can be trusted. A better source replaces a worse. */
enum start_source { START_FIRST_HEARD = 0, START_EVENT = 1, START_STATED = 2, START_SOURCE_COUNT };
_Static_assert(START_STATED == 2, "these numbers are stored");

enum { MOST_DIAGNOSES = 200 };

/* A charted set after a discharge shows that the patient is still there, for this long. */
#define PRESENT_AFTER_SET (12 * HOUR)

/* Times from one to another, both included. It is empty if from > to. */
struct span {
    int64_t from, to;
};

/* What one destination has on show for a score that repeats. */
struct shown {
    uint32_t route_key, score_number;
    int64_t time;
    int value, rank;
    bool escalates;
    bool stopped;          /* it has been told that the patient is not scored */
    uint64_t flags;        /* the FLAG_BITs that made it escalate */
    int64_t falling_since; /* when a device's results fell below it, or NO_TIME */
    int64_t past_told; /* the time of a device's result since, which went out as history; or 0 */
};

/* Where the result of a score that has one in a visit lies in its timeline. */
struct result_place {
    uint32_t score_number;
    int64_t time;
};

enum reminder_kind {
    REMINDER_INCOMPLETE = 0, /* it calls for the next set sooner than any before it */
    REMINDER_BEHIND = 1,     /* it escalates, and may have come from a slow clock */
    REMINDER_KIND_COUNT
};
_Static_assert(REMINDER_BEHIND == 1, "these numbers are stored");

/* See publish/reminders.h. */
struct reminder {
    enum reminder_kind kind;
    uint32_t score_number;
    int64_t time;  /* of the result */
    int64_t until; /* when that next set is due; or the latest that this one can have been taken */
    /* The rest are for one that is behind. */
    int64_t
        overtaken; /* the time of a complete result that seemed later when it came, or NO_TIME */
    uint32_t sender;
    int urgency;
    int64_t arrived;
    bool is_charted;
};

/* A visit number that only results have used, whose readings were filed here. */
struct guest {
    uint32_t number;
    int64_t first_time;
};

/* Entries that have yet to leave the timeline. */
struct transfer {
    int64_t to_key; /* a visit's, or 0 if they are deleted */
    struct span span;
};

/* The message whose work on the visit goes on as a job. */
struct job_cause {
    struct text control_id;
    int64_t number, sent;
    bool imported, rebuilds;
};

struct changed_reading {
    enum concept concept;
    bool charted, is_order, is_removed;
    enum { IN_VISIT, IN_PARTNER } place;
    int64_t time, set_time;
};

/* What the message in hand has changed. It is not stored. */
struct visit_changes {
    bool touched;
    bool unlisted;  /* its listings and its partner have yet to be brought up to date */
    bool details;   /* anything but readings: of the visit, its patient or their other visits */
    bool uncovers;  /* a result may no longer be history */
    bool current;   /* its current results must be worked out again */
    bool afresh;    /* as if none had gone out, after a rebuild */
    bool charted;   /* some reading that is not a device's or a laboratory's */
    bool unmatched; /* the message's patient number is doubtful */
    bool has_span, inherits;
    struct span inherited; /* in which what it takes from the patient's other visits may differ */
    int64_t taken_from;    /* the key of the patient whose history it has left, or 0 */
    struct span span;      /* in which every result must be worked out again */
    uint64_t concept_bits; /* the KIND_BITs of the concepts in `readings` */
    int64_t earliest;      /* of their times */
    struct {
        struct changed_reading *items; /* those added or removed in its stay */
        size_t count, capacity;
    } readings;
    const struct visit_facts *stated; /* what a result's own message says of it, or NULL */
};

/* Where its numbers stand in its patient's visit list. */
struct visit_names {
    int64_t *items;
    size_t count, capacity;
};

struct visit {
    struct record record; /* the key after it is that of its timeline of readings and results */
    int64_t patient_key;  /* whose it was when opened or moved; a merge does not change this */
    int64_t former_patient_key; /* from whom it was last moved, or 0 */
    struct text former_account_echo;
    struct text number, account; /* number is the account's, or empty, if PV1-19 never came */
    struct text number_echo, account_echo, class_echo, location_echo;
    struct text ward, facility;
    struct text arrival_ward; /* where it was last as an emergency visit or under assessment */
    struct text admission_type, service, source, disposition; /* PV1-4, 10, 14 and 36 */

    uint32_t number_used; /* the patient_number_hash() that its ADT goes by, or 0 */
    enum stage stage;
    enum visit_class class;
    enum visit_class class_before_admission;
    enum start_source start_source;
    bool has_own_number;
    bool was_emergency;   /* stays true after an admission under the same number */
    bool was_assessed;    /* has been in one of the site's assessment units */
    bool is_admission;    /* an event that admits has said so; an A08 or a result is not enough */
    bool had_admit_event; /* an A01, whatever its class */
    bool admission_planned, discharge_pending;
    bool heard_live; /* some message about it was not imported */
    bool retired;    /* retention has dropped its readings, so its old results are left alone */

    int64_t start;    /* never NO_TIME */
    int64_t admitted; /* when it became an inpatient visit, or NO_TIME */
    int64_t end;      /* NO_TIME unless it has ended */
    int64_t last_heard;
    int64_t registered; /* when ADT first told of it, by the earlier of two clocks; or NO_TIME */
    int64_t seen_after_end; /* the time of the latest charted set after its end, or NO_TIME */
    int64_t leave_began;    /* NO_TIME unless ADT has the patient on leave */
    /* When the latest ADT of each sort was sent, or NO_TIME. */
    int64_t described, staged, coded, moved;

    /* The emergency visit that this one continues, or the admission that continues it; or 0. */
    int64_t partner_key;
    bool continues_partner;
    int64_t previous_key; /* the inpatient visit that ended just before this one, or 0 */

    struct {
        struct diagnosis *items; /* by rank */
        size_t count, capacity;
    } diagnoses;
    int procedure_count;

    /* How it stands in its patient's visit list, and in the list of those waiting. */
    struct visit_names names;
    uint64_t listed_kinds;
    int64_t listed_start, listed_end, waiting_since;

    struct {
        struct result_place *items;
        size_t count, capacity;
    } result_places;
    struct {
        struct shown *items;
        size_t count, capacity;
    } shown;
    struct {
        struct guest *items;
        size_t count, capacity;
    } guests;
    struct {
        struct reminder *items;
        size_t count, capacity;
    } reminders;

    /* Of the set that arrived last. Both are NO_TIME until one has come from a fast clock. */
    int64_t last_set_time, last_set_arrived;
    /* For counting sets that are on time: that of the last one, and when the next is due. */
    int64_t counted_set, next_set_due;

    /* Work that is left to do on it: see jobs.h. */
    int64_t review_from, review_to; /* results to work out again; both NO_TIME if none */
    struct {
        struct transfer *items;
        size_t count, capacity;
    } transfers;
    enum reason leaving; /* why it is deleted once its timeline is empty, or REASON_NONE */
    struct job_cause cause;
    bool pregnancy_was_missed; /* a rebuild has found one, and its results have yet to follow */

    uint64_t scores_given; /* see visit_may_have_results() */

    struct visit_changes changes;
};

struct visit *visit_load(struct workspace *workspace, int64_t key);
/* NULL if there is none under that key, as after an erasure. */
struct visit *visit_find(struct workspace *workspace, int64_t key);
struct visit *visit_create(struct workspace *workspace, int64_t patient_key, int64_t start);
/* A blank one, under a key that is reserved along with the next. */
struct visit *visit_create_at(struct workspace *workspace, int64_t key);

static inline struct timeline visit_timeline(struct workspace *workspace, const struct visit *visit)
{
    return timeline_open(workspace, visit->record.key + 1, visit->record.key);
}

/* The payload of an entry that stands for the visit, in the workspace's scratch; and the reverse.
 */
struct text visit_reference(struct workspace *workspace, const struct visit *visit);
int64_t visit_referred_to(const struct entry *entry);

/* The visit remembers which scores have given it results, since a search of a long stay for those
 * of a score that has none can be slow. Versions before 2.1.0 did not, and left this bit unset. */
#define SCORES_ARE_NOTED ((uint64_t)1 << 63)

static inline void visit_note_results(struct visit *visit, uint32_t score_number)
{
    visit->scores_given |= (uint64_t)1 << score_number % 63;
    visit->record.changed = true;
}

static inline bool visit_may_have_results(const struct visit *visit, uint32_t score_number)
{
    return !(visit->scores_given & SCORES_ARE_NOTED) ||
           visit->scores_given >> score_number % 63 & 1;
}

static inline bool visit_is_gone(const struct visit *visit)
{
    return visit->record.deleted || visit->leaving;
}

/* Whether the patient really came: it is open or has ended. */
static inline bool visit_took_place(const struct visit *visit)
{
    return !visit_is_gone(visit) && (visit->stage == STAGE_OPEN || visit->stage == STAGE_ENDED);
}

/* Whether ADT opened it as an inpatient or emergency visit. */
bool visit_is_registered_stay(const struct visit *visit);

/* Whether the patient has yet to leave it, as far as is known at that time. */
bool visit_is_in_progress(const struct visit *visit, int64_t now);

/* By PV1-4, and by PV1-2. */
static inline bool visit_is_newborn(const struct visit *visit)
{
    return text_is_any_case(visit->admission_type, "N");
}

static inline bool visit_is_obstetric(const struct visit *visit)
{
    return text_is_any_case(visit->class_echo, "B");
}

/* The earliest reading, of those that name no visit, which can be this one's. */
int64_t visit_first_moment(const struct visit *visit);

/* Its end, or else when it lapses for want of messages. */
int64_t visit_last_moment(const struct visit *visit);
int64_t visit_lapse(const struct visit *visit);

static inline bool visit_is_over_before(const struct visit *visit, int64_t time)
{
    return GREATER(visit_last_moment(visit), visit->last_heard) < time;
}

enum departure {
    DEPARTURE_UNKNOWN, /* PV1-36 is empty, or a local code */
    DEPARTURE_HOME,
    DEPARTURE_AGAINST_ADVICE,
    DEPARTURE_ADMITTED,
    DEPARTURE_ELSEWHERE,
    DEPARTURE_HOSPICE,
    DEPARTURE_DIED,
};

/* What PV1-36 says, whether or not the visit has ended. */
enum departure visit_departure(const struct visit *visit);
