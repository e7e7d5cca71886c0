/* events.h - applies what a message says of one patient. */
#pragma once

#include "scoring/state/ledger.h"

struct applied {
    int64_t patient_key;
    int64_t prior_key;        /* of the patient in MRG, or 0 */
    bool birth_date_conflict; /* so nothing was applied */
};

struct applied events_apply(struct ledger *ledger, const struct subject *subject);

/* Marks the patient as one about whom a message could not be applied. */
struct applied events_quarantine(struct ledger *ledger, const struct subject *subject);
