/* ledger.h - what the message in hand has changed, and so what must be scored again. */
#pragma once

#include "scoring/state/stay.h"

/* A standing result that has lost its visit. The engine withdraws it. */
struct orphan {
    enum score_id score;
    enum reason reason;
    struct text standing; /* packed */
    struct patient *patient;
    struct visit *visit; /* a copy, as it was */
};

struct ledger {
    struct workspace *workspace;
    const struct scoring_config *config;
    const struct facts *facts;
    /* The HISTORY_REMEMBERED kinds that a visit should have. */
    uint64_t (*remembered)(const struct visit *visit);

    struct visit_list touched, unsettled;
    struct {
        struct orphan *items;
        size_t count, capacity;
    } orphans;
};

/* Each of these implies the ones before it. */
void ledger_touch(struct ledger *ledger, struct visit *visit);
void ledger_note_details(struct ledger *ledger, struct visit *visit);
void ledger_note_everything(struct ledger *ledger, struct visit *visit);

/* Everything, in the visit and in the rest of its stay. */
void ledger_note_stay(struct ledger *ledger, struct visit *visit);

/* A change to the visit itself, after which it must be listed and linked again. */
void ledger_note_visit(struct ledger *ledger, struct visit *visit);

/* A reading added to, or removed from, the visit's own timeline. */
void ledger_note_reading(struct ledger *ledger, struct visit *visit, const struct reading *reading);
