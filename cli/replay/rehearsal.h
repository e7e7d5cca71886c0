/* rehearsal.h - plays past messages through the engine as if each had arrived when it was sent, so
 * that its pagers' timers fire as they would have. */
#pragma once

#include "scoring/alerts/burden.h"

/* Zero it, and set the configuration. */
struct rehearsal {
    const struct scoring_config *config;
    struct {
        struct timed_message *items;
        size_t count, capacity;
    } messages;
    struct arena scratch;

    /* Once it has been played. A gap in the feed counts for a day at most. */
    int64_t seconds;
};

/* Copies the message, since they are played in order of time. `received` may be END_OF_TIME. False
 * if the engine would refuse it. */
MUST_CHECK bool rehearsal_add(struct rehearsal *rehearsal, struct text bytes, int64_t received,
                              struct error *err);

/* Gives the observer the output for each message, job and timer. */
void rehearsal_play(struct rehearsal *rehearsal,
                    void (*observe)(void *context, const struct engine_output *output),
                    void *context);

void rehearsal_free(struct rehearsal *rehearsal);
