/* follow_up.h - what happened to a patient after a result, from ADT alone. docs/validation.md lists
 * the outcomes, and why a result is left out. */
#pragma once

#include "analysis/validate/episodes.h"
#include "analysis/validate/feed/feed_log.h"
#include "scoring/state/visits/stay.h"

/* Why a result is not counted. */
enum omit_reason {
    OMIT_NONE,
    OMIT_FOLLOW_UP,
    OMIT_NO_DECISION,
    OMIT_LEFT,
    OMIT_TRANSFERRED,
    OMIT_IN_INTENSIVE_CARE,
    OMIT_LATE,
    OMIT_NOT_SCORED,
    OMIT_WITHDRAWN,
    OMIT_NO_VALUE,
    OMIT_NOT_IN_FILE,
    OMIT_AMBIGUOUS,
    OMIT_NO_EVENT_TIME,
    OMIT_AFTER_EVENT,
    OMIT_DIED_FIRST,
    OMIT_TRAINED_ON,
    OMIT_COUNT,
    OMIT_OTHER_COHORT /* the question does not arise, so it is not even counted as left out */
};

struct follow_up {
    enum omit_reason omission;
    bool happened;
    /* A version of the result must have arrived before `known`, have been issued by `closed`, and
     * have no input later than `occurred`. */
    uint32_t known;
    int64_t closed, occurred;
};

struct stretch {
    int64_t start, end;
    uint32_t known;
};

/* One patient's death and spells in intensive care. A zeroed one is ready for course_load(). */
struct course {
    struct feed_log *log;
    int64_t feed_end;
    int64_t admission_lag; /* the longest that follow_admission_lag() gives in this feed */
    struct stretch death;  /* it starts at END_OF_TIME if there is none */
    struct {
        struct stretch *items; /* by start */
        size_t count, capacity;
    } intensive;
};

/* Also puts the moves of each of the patient's visits in order of time. */
void course_load(struct course *course, const struct stay *stay);
void course_free(struct course *course);

/* The unit that the visit was in at a time, or NOT_FOUND. */
uint32_t course_unit(const struct course *course, const struct stay *stay, int64_t time);

/* Fills in all but the patient. False if the patient was in intensive care then, or had died. */
bool course_spell(const struct course *course, const struct stay *stay, int64_t time,
                  struct spell *spell);

/* How long after its emergency visit had ended, with no disposition, the stay went on as an
 * admission; or 0. */
int64_t follow_admission_lag(const struct stay *stay);

/* Why the feed cannot show whether a stay that has ended is followed by an admission before
 * `until`: OMIT_TRANSFERRED, OMIT_DIED_FIRST or OMIT_NONE. `death` may be NO_TIME.
 */
enum omit_reason follow_lost_after(const struct stay *stay, bool readmitted, int64_t death,
                                   int64_t until);

/* Each is about a result for that time, in a stay of the patient who is loaded. */
typedef struct follow_up (*follower)(const struct course *course, const struct stay *stay,
                                     int64_t time, int64_t horizon);

struct follow_up follow_admission(const struct course *course, const struct stay *stay,
                                  int64_t time, int64_t horizon);
/* Admission within the horizon of being sent home from the emergency department. */
struct follow_up follow_return(const struct course *course, const struct stay *stay, int64_t time,
                               int64_t horizon);
struct follow_up follow_deterioration(const struct course *course, const struct stay *stay,
                                      int64_t time, int64_t horizon);
struct follow_up follow_readmission(const struct course *course, const struct stay *stay,
                                    int64_t time, int64_t horizon);
