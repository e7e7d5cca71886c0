/* history.h - a patient's visits, in order of start and by number, in one timeline. */
#pragma once

#include "scoring/state/patients/patient.h"
#include "scoring/state/visits/visit.h"

/* A visit is listed under each kind that fits it. The numbers are stored. */
enum history_kind {
    HISTORY_ANY = 0,       /* planned and cancelled ones too, which have no other kind */
    HISTORY_INPATIENT = 1, /* its class is inpatient */
    HISTORY_ADMISSION = 2, /* and it counts as a past admission */
    HISTORY_EMERGENCY = 3, /* it is, or began as, an emergency visit */
    HISTORY_OUTPATIENT = 4,
    HISTORY_OTHER_CLASS = 5,
    HISTORY_UNPLACED = 6, /* holds results that named no visit and fell in none */
    HISTORY_ASSESSED = 7,
    HISTORY_NAME = 8, /* not a listing, but a number that leads to a visit */
    HISTORY_REGISTERED_STAY = 9,
    HISTORY_RESULTS_ONLY = 10, /* it has a number, which ADT has never used */
    HISTORY_LEAVING = 11,      /* it is being emptied, and has no other kind */
    /* From here on, kinds that a score asks for: see `remembers` in score.h. */
    HISTORY_FIRST_REMEMBERED = 16,
    HISTORY_DIABETES = 22,
};
_Static_assert(HISTORY_DIABETES == 22, "these numbers are stored");

/* How far back a score looks at other visits, those that it remembers aside. */
#define HISTORY_SPAN (365 * DAY)

/* A stay that is still open can lie behind this many that began after it. */
enum { MOST_VISITS_BETWEEN = 64 };

/* Walks the visits of some kinds, latest first, without loading them:
 *
 *     struct history_walk walk = history_walk(workspace, patient, kinds, from, to);
 *     while (history_next(&walk))
 *         ... walk.start, walk.kind, visit_load(workspace, walk.visit_key) ...
 *
 * A visit comes once for each of those kinds that it has. */
struct history_walk {
    int64_t visit_key;
    int64_t start;
    enum history_kind kind;

    struct timeline timeline;
    uint64_t kinds;
    int64_t from;
    struct moment moment;
};

/* `kinds` are KIND_BITs. `from` and `to` bound the start, and are included. */
struct history_walk history_walk(struct workspace *workspace, const struct patient *patient,
                                 uint64_t kinds, int64_t from, int64_t to);
bool history_next(struct history_walk *walk);

struct visit_list {
    struct visit **items;
    size_t count, capacity;
};

/* Every visit, in order of start. */
struct visit_list history_all(struct workspace *workspace, const struct patient *patient);

/* The same, with those that are leaving. */
struct visit_list history_every_record(struct workspace *workspace, const struct patient *patient);

/* The first visit of those kinds to start at or after a time, or NULL. */
struct visit *history_first(struct workspace *workspace, const struct patient *patient,
                            uint64_t kinds, int64_t from);

enum name_sort { VISIT_NUMBER, ACCOUNT_NUMBER };

/* A name leads to the visit that was last given it, or to NULL. */
struct visit *history_find(struct workspace *workspace, const struct patient *patient,
                           enum name_sort sort, struct text name);
void history_name(struct workspace *workspace, struct visit *visit, enum name_sort sort,
                  struct text name);

/* For a visit that is deleted, merged or moved to another patient. */
struct visit_names history_take_names(struct workspace *workspace, struct visit *visit);
void history_give_names(struct workspace *workspace, struct visit *visit, struct visit_names names);

static inline bool history_is_unplaced(const struct visit *visit)
{
    return visit->listed_kinds & KIND_BIT(HISTORY_UNPLACED);
}

/* The kinds that a visit should have now, but for those that scores ask for. */
uint64_t history_kinds(const struct visit *visit);

/* Lists the visit under these kinds and its present start, in place of any others. */
void history_list(struct workspace *workspace, struct visit *visit, uint64_t kinds);
