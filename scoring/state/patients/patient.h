/* patient.h - a person: their numbers, and what the feed has said of them.
 *
 * A record that is merged or linked into another stays as it was, and points to that one. So a
 * merge moves no number and no visit, and can be undone. */
#pragma once

#include "scoring/facts.h"
#include "scoring/state/records/timeline.h"

enum { MOST_BIRTH_DATES = 32 };

struct known_number {
    struct patient_number id;
    struct text echo; /* PID-3, as last sent under this number */
    bool retired;     /* by a merge */
};

/* Messages that were not applied because of their birth date. */
struct set_aside {
    int birth_date;
    int64_t after; /* the number of the message before the first of them */
    /* Once ADT has confirmed the date: that message's number and MSH-7. Until then 0. */
    int64_t confirmed_by, confirmed_at;
    bool confirmed_live;
};

struct patient {
    struct record record;
    int64_t merged_into; /* or 0 */
    int64_t merged_at;   /* MSH-7 of that merge or link */
    int64_t merged_by;   /* the number of that message; 0 if it came before the upgrade */
    bool was_renumbered; /* that merge was into a record with no visits of its own */
    struct {
        int64_t *items; /* those that point straight to this one */
        size_t count, capacity;
    } merged_keys;
    struct {
        struct known_number *items; /* never empty; the first is the main one */
        size_t count, capacity;
    } numbers;

    struct text name_echo;
    int birth_date;      /* YYYYMMDD, with 00 for an unknown part; 0 if unknown */
    char sex;            /* 'F', 'M' or 'U'; 0 if unknown */
    int64_t death_time;  /* NO_TIME while alive */
    int64_t described;   /* when the latest ADT was sent; NO_TIME if there has been none */
    int64_t quarantined; /* the time of the latest message about them that could not be applied */
    bool removed;        /* by an A29; the record stays so that their messages can be found */
    struct {
        int *items; /* every one that they have had */
        size_t count, capacity;
    } birth_dates;
    struct {
        struct set_aside *items;
        size_t count, capacity;
    } set_aside;
    int64_t repeated_hour_sent; /* the latest MSH-7 in an hour that autumn repeats, or NO_TIME */

    int64_t history_key; /* see history.h */
    int64_t visit_count; /* of those listed there */
    int64_t listed_day;  /* see recent.h; or NO_TIME */

    /* See rebuild.h. */
    int64_t rebuild_step;
    bool rebuild_past_stays;
    int64_t parted_from; /* whose messages may have been filed in this patient's visits, or 0 */

    /* What an older message must not undo: see struct turn. */
    int64_t renumbered_at; /* the latest merge into them, or NO_TIME */
    int64_t apart_from;    /* whom they were last said not to be, or 0 */
    int64_t apart_at;

    uint32_t registrar;  /* the patient_registrar() of their latest ADT, or 0 */
    bool is_listed_away; /* see recent.h */
    /* Some visit has had a reading of a pregnancy or a birth. If not, none need be searched. */
    bool has_maternity_history;

    struct text watch; /* packed: see alerts/watch.h */

    size_t news_place;        /* not stored: see alerts/alerts.c */
    struct patient *survivor; /* not stored: where merged_into leads in the end, once known */
};

/* The patient whom the key stands for, after any merges. patient_find() gives NULL if there is
 * none, as after an erasure. */
struct patient *patient_load(struct workspace *workspace, int64_t key);
struct patient *patient_find(struct workspace *workspace, int64_t key);

/* That very record, whether or not it has been merged. */
struct patient *patient_record(struct workspace *workspace, int64_t key);

struct patient *patient_create(struct workspace *workspace, struct patient_number id);
/* Under a key that is reserved along with the next. */
struct patient *patient_create_at(struct workspace *workspace, int64_t key,
                                  struct patient_number id);

struct patient_list {
    struct patient **items;
    size_t count, capacity;
};

/* The record, and then every one that leads to it. */
struct patient_list patient_records(struct workspace *workspace, struct patient *patient);

/* Stands for a number and its authority. It is never 0. */
uint32_t patient_number_hash(struct patient_number id);

/* Stands for a message's MSH-4. It is never 0. */
uint32_t patient_registrar(const struct facts *facts);

/* The current number with that hash, or else the main one. */
const struct known_number *patient_number_for(const struct patient *patient, uint32_t hash);

/* Forgets what the feed said of them, and keeps who they are. */
void patient_reset(struct patient *patient);

/* A date that leaves out its day or month agrees with any that has the rest. */
bool birth_dates_agree(int a, int b);

/* Whether the date contradicts every birth date that the patient has had. */
bool patient_contradicts(const struct patient *patient, int birth_date);

/* Where a message stands among those that describe one thing. */
struct turn {
    int64_t sent; /* it is the newest unless one with a later mark has been applied */
    int64_t mark; /* what later messages are compared with */
};

/* A message that is not ADT only fills gaps, as an old ADT does. */
#define NO_TURN ((struct turn){NO_TIME, NO_TIME})

void patient_describe(struct workspace *workspace, struct patient *patient,
                      const struct person_facts *facts, struct turn turn, int64_t occurred);

/* Takes the other's birth dates, and whatever else is not known of the patient; and the reverse. */
void patient_absorb(struct workspace *workspace, struct patient *patient, struct patient *other);
void patient_release(struct patient *patient, const struct patient *other);
