/* stated.h - values that a message may state, leave out or clear, and how records hold them. */
#pragma once

#include "parsers/pack.h"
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

/* An unknown time takes one byte. */
static inline void pack_time(struct buffer *out, int64_t time)
{
    pack_signed(out, time == NO_TIME ? 0 : time + (time >= 0));
}

static inline int64_t unpack_time(struct unpacker *in)
{
    int64_t packed = unpack_signed(in);

    in->damaged |= packed < NO_TIME || packed > END_OF_TIME;
    return packed == 0 || in->damaged ? NO_TIME : packed - (packed > 0);
}

/* The length of a list, which cannot be more than the bytes that are left. */
static inline size_t unpack_count(struct unpacker *in)
{
    return unpack_below(in, in->rest.length);
}
