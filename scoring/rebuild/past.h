/* past.h - walks the stored messages of several patient records, in order of arrival. */
#pragma once

#include "scoring/state/patients/patient.h"

struct past_walk {
    struct workspace *workspace;
    int64_t after; /* the number of the last message given */
    struct {
        struct past_source {
            int64_t key;
            int64_t
                next; /* the number of its next message; 0 if not known, and -1 if it has none */
        } * items;
        size_t count, capacity;
    } sources;
};

/* Over the patient's own record and those merged into it. It lasts as long as the workspace's work.
 */
struct past_walk past_walk(struct workspace *workspace, struct patient *patient, int64_t after);
void past_walk_add(struct past_walk *walk, struct patient *other);

/* Copies the bytes to the arena, and gives the key of a record that the message mentions. Returns
 * false after the last, or if the workspace has failed. */
bool past_next(struct past_walk *walk, struct arena *arena, struct past_message *message,
               int64_t *key);

/* Whether that source has a message after the last one given. */
bool past_has_more(struct past_walk *walk, size_t index);
