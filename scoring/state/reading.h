/* reading.h - one observed value, as an entry in its visit's timeline. */
#pragma once

#include "scoring/facts.h"
#include "scoring/state/timeline.h"

/* The kinds in a visit's timeline, which are stored. A charted reading's kind is its concept. */
enum {
    KIND_FIRST_MONITORED = CONCEPT_FIRST_DERIVED, /* plus a vital sign's concept */
    KIND_COMPLETE_NEWS2 = KIND_FIRST_MONITORED + VITAL_SIGN_COUNT,
    KIND_OTHER_NEWS2,
};

#define VITAL_SIGNS (CONCEPT_BIT(VITAL_SIGN_COUNT) - 1)
#define OXYGEN_CONCEPTS                                                                            \
    (CONCEPT_BIT(CONCEPT_ON_OXYGEN) | CONCEPT_BIT(CONCEPT_OXYGEN_FLOW) | CONCEPT_BIT(CONCEPT_FIO2))
#define ALERTNESS_CONCEPTS (CONCEPT_BIT(CONCEPT_CONSCIOUSNESS) | CONCEPT_BIT(CONCEPT_GCS))

/* From a set of CONCEPT_BITs, the kinds of their readings. */
#define CHARTED(concepts) (concepts)
#define MONITORED(concepts) (((concepts)&VITAL_SIGNS) << KIND_FIRST_MONITORED)
#define READINGS_OF(concepts) (CHARTED(concepts) | MONITORED(concepts))

#define NEWS2_KINDS (KIND_BIT(KIND_COMPLETE_NEWS2) | KIND_BIT(KIND_OTHER_NEWS2))

/* The readings of one message that lie this close to the first make one set. */
#define SET_SPAN (5 * MINUTE)

struct reading {
    enum concept concept;
    enum rejection rejection;
    unsigned flags; /* enum reading_flag */
    int64_t value;
    int64_t time;
    int64_t set_time;             /* that of the last reading in its set */
    uint32_t code, order, sub_id; /* as in struct observation */
    struct text message;          /* MSH-10 */
};

static inline enum concept kind_concept(unsigned kind)
{
    return (enum concept)(kind >= KIND_FIRST_MONITORED ? kind - KIND_FIRST_MONITORED : kind);
}

unsigned reading_kind(const struct reading *reading);

void reading_add(struct timeline timeline, const struct reading *reading);
struct reading reading_unpack(struct workspace *workspace, const struct entry *entry);

/* Starts a result's input from a reading: its value or rejection, source, time and cautions. */
struct input;
void reading_fill_input(const struct reading *reading, struct input *input);

/* For qsort(), on anything whose first member is a time. */
int by_leading_time(const void *a, const void *b);
