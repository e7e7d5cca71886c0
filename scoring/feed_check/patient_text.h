/* patient_text.h - keeps patients out of the status. A slipped field can put a name or a number
 * where a sender, a ward or a code should be, so such a text is first held against its message. */
#pragma once

#include "parsers/hl7/hl7.h"

enum { LONGEST_PLAIN_NAME = 40 };

/* Whether the text holds any word of the segments that describe a patient. It is true, too, of a
 * message that is too large to check. */
bool repeats_patient_text(struct text text, const struct hl7_message *message);

/* Whether it is short enough to name a system or a place, and holds no word of a name, number,
 * birth date or street that the message gives for a person. */
bool is_plain_name(struct text text, const struct hl7_message *message);
