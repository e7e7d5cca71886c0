/* doubt.h - evidence in a message that conflicts with what was known. An operator should hear of
 * it.
 */
#pragma once

enum doubt {
    DOUBT_AFTER_DISCHARGE, /* readings timed after the end of their stay */
    DOUBT_AFTER_DEATH,
    DOUBT_UNMATCHED,     /* its number could not be tied to a patient whom ADT has named */
    DOUBT_SHARED_NUMBER, /* a national number is listed with two record numbers of one authority */
    DOUBT_BIRTH_DATE,    /* PID-7 contradicts the patient's */
    DOUBT_PREGNANCY,     /* recorded for a man, or outside the ages of 8 to 60 */
    DOUBT_COUNT
};
_Static_assert(DOUBT_PREGNANCY == 5, "these numbers are stored");

#define DOUBT_BIT(doubt) (1U << (doubt))
