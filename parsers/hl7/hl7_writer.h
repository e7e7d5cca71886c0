/* hl7_writer.h - text for a message that has the delimiters |^~\&. */
#pragma once

#include "base/buffer.h"

/* Escapes delimiters and control characters, so that the text stays one value. */
void hl7_add_escaped(struct buffer *out, struct text text);

/* Ends an MSH that has reached MSH-12 with that version's name for UTF-8. "UNICODE UTF-8" came in
 * 2.5, and MSH-18 itself in 2.3. */
void hl7_add_utf8_name(struct buffer *out, int version);

/* 2.3.1 is 231. What is not a version of HL7 v2 counts as 2.5.1. */
int hl7_version_number(struct text version);
