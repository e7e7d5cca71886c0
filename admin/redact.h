/* redact.h - cuts one patient out of a stored message. */
#pragma once

#include "base/buffer.h"
#include "scoring/facts.h"

struct person_name {
    struct text family, given;
};

/* Zero it, then add the numbers, with their text in `arena`. */
struct redactor {
    struct arena arena, scratch;
    struct {
        struct patient_number *items;
        size_t count, capacity;
    } numbers;
    struct {
        struct person_name *items;
        size_t count, capacity;
    } names;
    struct buffer redacted;
};

/* Learns the patient's names from one of their messages, to know them where there is no number. */
void redactor_learn(struct redactor *redactor, struct text message);

/* Whom the engine found a message to be about. */
enum attribution {
    ABOUT_UNKNOWN, /* it was refused or not used */
    ABOUT_OTHERS,
    ABOUT_PATIENT_AND_OTHERS,
};

/* Returns the message itself if it does not name the patient, nothing if it must go altogether, and
 * otherwise a shorter copy, which lasts until the next call. */
struct text redact(struct redactor *redactor, struct text message, enum attribution attribution);

void redactor_free(struct redactor *redactor);
