/* copy.h - the copy of a patient that a rebuild makes in memory. Private to this folder. */
#pragma once

#include "scoring/engine_state.h"

struct copy {
    struct workspace workspace;
    int64_t patient_key;
    int64_t elsewhere_key; /* takes the visits that were moved to other patients */
    int64_t after;         /* the number of the last message played */
    int64_t latest_sent;   /* the latest MSH-7 among them that is not in the future */
};

void copy_begin(struct copy *copy, const struct patient *patient);
void copy_free(struct copy *copy);

/* Plays a slice of the patient's messages, and returns whether it has caught up. Those that turn
 * out to be somebody else's are moved to them, and they are rebuilt in turn. */
bool copy_catch_up(struct copy *copy, struct engine *engine, struct changes *real,
                   struct patient *patient);

/* Whether a message with that MSH-10 has been played, or moved. */
bool copy_accounts_for(struct copy *copy, struct text control_id);
