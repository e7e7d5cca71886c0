/* history.h - a patient's visits, in order of start and by number, in one timeline. */
#pragma once

#include "scoring/state/patient.h"
#include "scoring/state/visit.h"

/* A visit is listed under each kind that fits it. The numbers are stored. */
enum history_kind {
    HISTORY_ANY,       /* planned and cancelled ones too, which have no other kind */
    HISTORY_INPATIENT, /* its class is inpatient */
    HISTORY_ADMISSION, /* and it counts as a past admission */
    HISTORY_EMERGENCY, /* it is, or began as, an emergency visit */
    HISTORY_OUTPATIENT,
    HISTORY_OTHER_CLASS,
    HISTORY_UNPLACED, /* holds results that named no visit and fell in none */
    HISTORY_ASSESSED,
    HISTORY_NAME,            /* not a listing, but a number that leads to a visit */
    HISTORY_REMEMBERED = 16, /* plus a score's id: see `remembers` in score.h */
};

/* How far back a score looks at other visits, those that it remembers aside. */
#define HISTORY_SPAN (365 * DAY)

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

/* The kinds that a visit should have now, but for HISTORY_REMEMBERED. */
uint64_t history_kinds(const struct visit *visit);

/* Lists the visit under these kinds and its present start, in place of any others. */
void history_list(struct workspace *workspace, struct visit *visit, uint64_t kinds);
