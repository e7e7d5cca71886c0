/* visit.h - one attendance or admission. The numbers of its enums are stored. */
#pragma once

#include "scoring/facts.h"
#include "scoring/result.h"
#include "scoring/state/timeline.h"

enum stage {
    STAGE_OPEN,
    STAGE_ENDED,
    STAGE_PLANNED, /* pre-admitted: the patient has not arrived */
    STAGE_CANCELLED,
    STAGE_COUNT
};

/* How much a visit's start can be trusted. A better source replaces a worse. */
enum start_source { START_FIRST_HEARD, START_EVENT, START_STATED, START_SOURCE_COUNT };

enum { MOST_DIAGNOSES = 200 };

/* The last NEWS2 that one destination was sent for the visit, by which monitors are paced. */
struct last_sent {
    uint32_t route_key;
    enum band band;
    int64_t time;
};

struct changed_reading {
    unsigned kind; /* see reading.h */
    int64_t time;
};

/* What the message in hand has changed. It is not stored. */
struct visit_changes {
    bool touched;
    bool unsettled;    /* its listings and its partner have yet to be brought up to date */
    bool details;      /* anything but readings: of the visit, its patient or their other visits */
    bool everything;   /* so that every result must be worked out again */
    bool uncovers;     /* a NEWS2 no longer makes the earlier ones history */
    bool charted;      /* some reading that is not a monitor's */
    uint64_t concepts; /* CONCEPT_BITs of the readings added or removed in its stay */
    int64_t earliest;  /* of their times */
    struct {
        struct changed_reading *items;
        size_t count, capacity;
    } readings;
    struct {
        int64_t *items; /* the times of its own sets that gained or lost a reading */
        size_t count, capacity;
    } sets;
};

/* Where its numbers stand in its patient's visit list. */
struct visit_names {
    int64_t *items;
    size_t count, capacity;
};

struct visit {
    struct record record; /* the key after it is that of its timeline of readings and results */
    int64_t patient_key;
    struct text number, account; /* number is the account's, or empty, if PV1-19 never came */
    struct text number_echo, account_echo, class_echo, location_echo;
    struct text ward, facility;
    struct text arrival_ward; /* where it was last as an emergency visit or under assessment */
    struct text admission_type, service, source, disposition; /* PV1-4, 10, 14 and 36 */

    enum stage stage;
    enum visit_class class;
    enum visit_class class_before_admission;
    enum start_source start_source;
    bool has_own_number;
    bool was_emergency; /* stays true after an admission under the same number */
    bool was_assessed;  /* has been in one of the site's assessment units */
    bool is_admission;  /* an event that admits has said so; an A08 or a result is not enough */
    bool admission_planned, discharge_pending;
    bool retired; /* retention has dropped its readings, so its old results are left alone */

    int64_t start;    /* never NO_TIME */
    int64_t admitted; /* when it became an inpatient visit, or NO_TIME */
    int64_t end;      /* NO_TIME unless it has ended */
    int64_t last_heard;
    /* When the latest ADT of each sort was recorded, or NO_TIME. */
    int64_t described, staged, coded;

    /* The emergency visit that this one continues, or the admission that continues it; or 0. */
    int64_t partner_key;
    bool continues_partner;

    struct {
        struct diagnosis *items; /* by rank */
        size_t count, capacity;
    } diagnoses;
    int procedure_count;

    /* How it stands in its patient's visit list, and in the list of those waiting. */
    struct visit_names names;
    uint64_t listed_kinds;
    int64_t listed_start, listed_end, waiting_since;

    struct text standings[SCORE_COUNT]; /* packed; NEWS2's are in the timeline instead */
    struct {
        struct last_sent *items;
        size_t count, capacity;
    } last_sent;

    struct visit_changes changes;
};

struct visit *visit_load(struct workspace *workspace, int64_t key);
struct visit *visit_create(struct workspace *workspace, int64_t patient_key, int64_t start);

static inline struct timeline visit_timeline(struct workspace *workspace, const struct visit *visit)
{
    return timeline_open(workspace, visit->record.key + 1);
}

/* The payload of an entry that stands for the visit, in the workspace's scratch; and the reverse.
 */
struct text visit_reference(struct workspace *workspace, const struct visit *visit);
int64_t visit_referred_to(const struct entry *entry);

/* Whether the patient really came: it is open or has ended. */
static inline bool visit_took_place(const struct visit *visit)
{
    return !visit->record.deleted && (visit->stage == STAGE_OPEN || visit->stage == STAGE_ENDED);
}

/* The earliest reading, of those that name no visit, which can be this one's. */
int64_t visit_first_moment(const struct visit *visit);

/* Its end, or else when it lapses for want of messages. */
int64_t visit_last_moment(const struct visit *visit);
int64_t visit_lapse(const struct visit *visit);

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
