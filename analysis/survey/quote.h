/* quote.h - puts a sender's text into drafted YAML. */
#pragma once

#include "base/buffer.h"

/* Escapes what YAML does not allow or takes for a line end, so it is safe in a comment too. */
void add_quoted(struct buffer *out, struct text text);

/* A configuration's strings hold no NUL. */
static inline bool can_be_quoted(struct text text)
{
    return !text.length || !memchr(text.at, '\0', text.length);
}
