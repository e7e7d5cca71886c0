/* copy.h - the copy of a patient that a rebuild makes in memory. Private to this folder.
 *
 * It lives through what the real patient did, in the same order. So each record that has been
 * merged into them has a stand-in, which is merged by the same message, and so has each patient
 * from whom a visit came. Only a merge that has been undone is left out. */
#pragma once

#include "scoring/engine_state.h"

struct key_list {
    int64_t *items;
    size_t count, capacity;
};

struct copy {
    struct workspace workspace;
    int64_t patient_key;    /* the real patient's stand-in */
    int64_t stand_ins_key;  /* a timeline: each one's key, under that of its real record */
    int64_t traces_key;     /* see trace.h */
    int64_t after;          /* the number of the last message played */
    int64_t latest_sent;    /* the latest MSH-7 among the patient's own that is not in the future */
    struct key_list donors; /* real patients whose messages were filed in this one's visits */
    struct key_list takers; /* and those to whom this one's visits were moved */
    struct {
        struct stray {
            struct moved_message move;
            bool is_adt;
        } * items; /* the patient's messages that are about somebody else */
        size_t count, capacity;
    } strays;
};

void copy_begin(struct copy *copy, struct workspace *real, const struct patient *patient);
void copy_free(struct copy *copy);

/* The same, but for its donors, as when it was begun. */
void copy_rewind(struct copy *copy, struct workspace *real, const struct patient *patient);

/* For donors and takers. Returns false if the patient is listed already, or there are too many. */
bool key_list_add_patient(struct key_list *list, struct workspace *real, int64_t key);

/* The record that stands for a real one, whether or not it has been merged yet. */
struct patient *copy_stand_in(struct copy *copy, struct workspace *real, int64_t key);

static inline struct patient *copy_patient(struct copy *copy)
{
    return patient_load(&copy->workspace, copy->patient_key);
}
