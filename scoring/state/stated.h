/* stated.h - values that a message may state, leave out or clear. */
#pragma once

#include "scoring/facts.h"

static inline bool is_time(int64_t time)
{
    return time > CLEARED_TIME;
}

static inline bool is_stated(struct text text)
{
    return text.length > 0 && !text_equal(text, CLEARED_TEXT);
}

/* The newest message sets or clears a value. Any other only fills a gap. */
static inline void take_text(struct text *held, struct text stated, bool newest)
{
    if (stated.length > 0 && (newest || held->length == 0))
        *held = is_stated(stated) ? stated : NO_TEXT;
}
