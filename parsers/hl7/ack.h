/* ack.h - writes and reads HL7 acknowledgements. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

/* HL7 table 0357. */
enum ack_error {
    ACK_NO_ERROR = 0,
    ACK_SEGMENT_ORDER = 100, /* also for bytes that are not HL7 */
    ACK_FIELD_MISSING = 101,
    ACK_DATA_TYPE = 102,
    ACK_PROCESSING_ID = 202,
    ACK_APPLICATION_ERROR = 207,
};

struct ack_answer {
    enum ack_error error; /* any but ACK_NO_ERROR gives AE or CE, with an ERR segment */
    const char *cause;    /* in words, for the ERR segment */
    /* Follow MSH-15 and MSH-16, which may ask for no reply or for two. Otherwise there is one. */
    bool strict;
    int64_t now;     /* for MSH-7 */
    uint64_t serial; /* for MSH-10; with `now`, it should be unique */
};

/* Appends the replies to a message, each in its MLLP frame, in the message's own HL7 version. Reads
 * only the first MSH, and answers even if there is none. The arena is for scratch. */
void ack_add_frames(struct buffer *out, struct text message, const struct ack_answer *answer,
                    struct arena *arena);

/* MSH-10 of a message, decoded as ack_read() decodes MSA-2. Empty if there is none. */
struct text ack_control_id(struct text message, struct arena *arena);

enum ack_verdict {
    ACK_ACCEPTED, /* AA or CA */
    ACK_FAILED,   /* AE or CE */
    ACK_REJECTED, /* AR or CR */
};

struct ack {
    enum ack_verdict verdict;
    struct text code;       /* MSA-1: one of the six above */
    struct text control_id; /* MSA-2 */
    struct text reason;     /* the peer's own words, from ERR or MSA-3: they may name a patient */
};

/* Fails unless the reply is HL7 with a known MSA-1. The texts live in the reply or the arena. */
MUST_CHECK bool ack_read(struct ack *ack, struct text reply, struct arena *arena,
                         struct error *err);

/* A peer that cannot read a message cannot quote its id, so a refusal may leave MSA-2 empty. */
static inline bool ack_answers(const struct ack *ack, struct text control_id)
{
    return text_equal(ack->control_id, control_id) ||
           (!ack->control_id.length && ack->verdict != ACK_ACCEPTED);
}
