/* hl7_time.h - HL7's DTM: YYYY[MM[DD[HH[MM[SS[.S...]]]]]][+/-ZZZZ]. */
#pragma once

#include "base/calendar.h"

enum time_precision { TO_YEAR, TO_MONTH, TO_DAY, TO_HOUR, TO_MINUTE, TO_SECOND };

struct hl7_time {
    struct civil_time civil; /* parts that were not given are at their least */
    enum time_precision precision;
    bool has_offset;
    int offset; /* seconds east of UTC */
};

/* Also reads ISO 8601, as in 2026-03-10T08:00:00Z. Fractions of a second are dropped. Returns
 * false unless the whole text is a real moment. */
MUST_CHECK bool hl7_time_parse(struct text text, struct hl7_time *time);
