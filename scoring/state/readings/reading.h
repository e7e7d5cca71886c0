/* reading.h - one observed or ordered value, as an entry in its visit's timeline. */
#pragma once

#include "scoring/facts.h"
#include "scoring/state/records/kinds.h"

/* The readings of one message that lie this close to the first make one set. */
#define SET_SPAN (5 * MINUTE)

/* How a reading came to be filed, beside what its message said of it. The numbers are stored. */
enum reading_mark {
    MARK_CORRECTED = 1 << 0, /* OBX-11 C; of a void, that a correction took it away */
    MARK_IMPORTED = 1 << 1,
    MARK_ORDER = 1 << 2,     /* it holds until it runs out or is ended */
    MARK_ENDED = 1 << 3,     /* an order that a message has ended */
    MARK_AHEAD = 1 << 4,     /* it is timed after its own MSH-7 */
    MARK_DISPLACED = 1 << 5, /* a void whose place a set with another filler number took */
};
_Static_assert(MARK_DISPLACED == 32, "marks are stored");

struct reading {
    enum concept concept;
    enum rejection rejection;
    unsigned flags; /* enum reading_flag */
    unsigned marks; /* enum reading_mark */
    int64_t value;
    int64_t time;
    int64_t set_time;    /* that of the last reading in its set */
    struct text message; /* MSH-10 */
    /* As in struct observation. An order has its placer number in `order`, and its filler number in
     * `sub_id`. */
    uint32_t code, order, sub_id, issuer;
    enum concept former_concept; /* of a void */
    union {
        int64_t sent;  /* of a correction, its MSH-7; of a void, that of what took it away */
        int64_t until; /* of an order: when it stops holding, or END_OF_TIME */
    };
};

static inline bool reading_flags_are_charted(unsigned flags)
{
    return !(flags & (READING_DEVICE | READING_LABORATORY));
}

static inline bool reading_is_charted(const struct reading *reading)
{
    return reading_flags_are_charted(reading->flags) || !concept_is_vital_sign(reading->concept);
}

/* Whether it is too weak to replace an earlier reading that scores more: nobody tried to take it,
 * or it was sent before its own time, and so may be the older of the two. */
static inline bool reading_is_weak(const struct reading *reading)
{
    return reading->marks & MARK_AHEAD ||
           (reading->rejection == REJECTED_UNOBTAINABLE &&
            !(reading->flags & READING_UNRECORDABLE) && reading_is_charted(reading));
}

/* How many such readings in a row are looked past. */
enum { MOST_WEAK_READINGS = 16 };

/* Two systems may use one order number. A message that names no system may mean either. */
static inline bool reading_may_be_from(const struct reading *reading, uint32_t issuer)
{
    return !reading->issuer || !issuer || reading->issuer == issuer;
}

uint32_t reading_kind(const struct reading *reading);

void reading_add(struct timeline timeline, const struct reading *reading);
void reading_unpack_into(struct workspace *workspace, const struct entry *entry,
                         struct reading *reading);

static inline struct reading reading_unpack(struct workspace *workspace, const struct entry *entry)
{
    struct reading reading;

    reading_unpack_into(workspace, entry, &reading);
    return reading;
}

/* The payload of its entry, in the workspace's scratch. */
struct text reading_pack(struct workspace *workspace, const struct reading *reading);

/* Starts a result's input from a reading: its value or rejection, source, time and cautions. */
struct input;
void reading_fill_input(const struct reading *reading, struct input *input);
