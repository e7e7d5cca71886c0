/* hl7_writer.h - text for a message that has the delimiters |^~\&. */
#pragma once

#include "base/buffer.h"

/* Escapes delimiters and control characters, so that the text stays one value. */
void hl7_add_escaped(struct buffer *out, struct text text);
