/* changes.h - what the message in hand has changed, and so what must be scored again. */
#pragma once

#include "scoring/state/visits/stay.h"

static inline bool event_is_adt(enum event event)
{
    return event >= EVENT_ADMIT;
}

/* A chain that has lost its visit. The engine withdraws its result. */
struct orphan {
    uint32_t score_number;
    enum reason reason;
    struct text chain; /* packed */
    struct visit *visit;
};

struct changes {
    struct workspace *workspace;
    const struct scoring_config *config;
    const struct facts *facts;
    int64_t arrived; /* by the wall clock; NO_TIME unless the message is live */
    int64_t number;  /* of the message, as in struct past_message */
    bool imported;
    int moves_left;  /* how many more moments may be transferred before a job takes over */
    unsigned doubts; /* DOUBT_BITs */
    /* The history kinds that scores want a visit listed under. */
    uint64_t (*remembered)(const struct scoring_config *config, const struct visit *visit);
    /* Whether a change to the person can alter a result of the visit that repeats. */
    bool (*alters_sets)(const struct stay *stay, const struct patient *before);

    struct visit_list touched, unlisted;
    struct {
        struct orphan *items;
        size_t count, capacity;
    } orphans;
};

/* Where the message stands among those that describe a patient or a visit. */
struct turn changes_turn(const struct changes *changes);

/* The message's MSH-7, unless it arrived before then. */
int64_t changes_now(const struct changes *changes);

/* Each of these implies the ones before it. */
void changes_touch(struct changes *changes, struct visit *visit);
void changes_note_details(struct changes *changes, struct visit *visit);
void changes_note_span(struct changes *changes, struct visit *visit, struct span span);
void changes_note_everything(struct changes *changes, struct visit *visit);

/* A span of the visit, and of the rest of its stay. */
void changes_note_stay(struct changes *changes, struct visit *visit, struct span span);

/* A change to the visit itself, after which it must be listed and linked again. */
void changes_note_visit(struct changes *changes, struct visit *visit);

/* A reading added to, or removed from, the visit's own timeline. */
void changes_note_reading(struct changes *changes, struct visit *visit,
                          const struct reading *reading);
void changes_note_removal(struct changes *changes, struct visit *visit,
                          const struct reading *reading);

/* The same for one visit alone, and a reading that may lie elsewhere. */
void changes_add_reading(struct changes *changes, struct visit *visit,
                         struct changed_reading changed);

/* Notes the visits that a change to the person can affect. `before` is a copy from before it. */
void changes_note_person(struct changes *changes, const struct patient *patient,
                         const struct patient *before);

#define ALL_TIME ((struct span){NO_TIME, END_OF_TIME})

/* How many of a patient's visits, latest first, a change elsewhere is carried to. */
enum { MOST_VISITS_RESCORED = 400 };
