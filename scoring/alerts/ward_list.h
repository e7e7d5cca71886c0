/* ward_list.h - the patients who are now in hospital, sickest first. It only reads, and needs no
 * pager. */
#pragma once

#include "scoring/alerts/place.h"
#include "scoring/engine.h"

enum { TREND_SETS = 4, MOST_OTHER_SCORES = 4 };

struct ward_score {
    const struct score *score;
    int64_t time;
    enum status status;
    struct band band;
    bool has_value, has_probability;
    int value;
    double probability;
    uint64_t flags;
};

struct ward_patient {
    struct patient_number id;
    struct text name, visit, facility, ward;
    struct bed bed;
    bool is_on_leave;

    /* The chart that they are on. It has a result unless there is a reason. */
    struct ward_score main;
    enum reason reason;    /* REASON_NO_INPUTS if there has been no set */
    int spo2_scale;        /* or 0 */
    int trend[TREND_SETS]; /* the totals of the last sets, earliest first */
    size_t trend_count;
    struct ward_score others[MOST_OTHER_SCORES]; /* that escalate */
    size_t other_count;

    int64_t due; /* or NO_TIME */
    bool is_overdue;
    int urgency;
};

struct ward_list {
    struct ward_patient *items;
    size_t count, capacity;
    struct arena arena;
    size_t unread; /* patients who are left out, because their records are damaged */
};

/* `ward` is in any letter case, or NULL for all. If it fails, the list has all that could be read.
 */
MUST_CHECK bool ward_list_read(struct engine *engine, const char *ward, int64_t now,
                               struct ward_list *list, struct error *err);
void ward_list_free(struct ward_list *list);
