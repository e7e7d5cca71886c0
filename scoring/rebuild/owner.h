/* owner.h - which real records a stored message is about. What has been learnt of a patient since
 * does not overrule where it was filed: only a parting does, or a number that now reads otherwise.
 */
#pragma once

#include "scoring/state/changes.h"

struct held_message {
    struct changes *real;          /* whose facts are the message's */
    const struct patient *patient; /* who is being rebuilt */
    struct arena *arena;           /* that lasts as long as the message */
    int64_t number;
    int64_t source_key; /* a record that it is held for */
};

bool event_moves_visits(enum event event);

/* The record's key, or 0 if the subject is nobody who is known. */
int64_t owner_of(const struct held_message *held, const struct subject *subject);

/* The record that MRG names, or 0. Where its authority is unclear, it is one that the message
 * was found to be about when it came. */
int64_t owner_of_prior(const struct held_message *held, const struct subject *subject);

/* The record from which the subject takes a visit, or 0. Between two who were one at the time,
 * nothing moved, and the message is held for only one of them. */
int64_t owner_of_moved_visit(const struct held_message *held, const struct subject *subject,
                             int64_t key);
