#include "cli/replay/rehearsal.h"

#include "base/memory.h"
#include "cli/replay/replay.h"
#include "scoring/alerts/alerts.h"
#include "scoring/alerts/timers.h"

#include <stdlib.h>

struct timed_message {
    int64_t time;
    size_t order;
    /* Freed once it is played, so that the engine's records grow into the same memory. */
    char *bytes;
    size_t length;
};

bool rehearsal_add(struct rehearsal *rehearsal, struct text bytes, int64_t received,
                   struct error *err)
{
    struct mapped_message mapped;

    arena_reset(&rehearsal->scratch);
    engine_map(rehearsal->config->mapping, bytes, &rehearsal->scratch, &mapped);
    if (mapped.outcome != MAPPING_READ) {
        *err = mapped.error;
        return false;
    }
    if (mapped.facts.subjects.count && mapped.facts.sent > 0)
        LIST_APPEND(&rehearsal->messages,
                    ((struct timed_message){
                        LESSER(mapped.facts.sent, received), rehearsal->messages.count,
                        memcpy(xmalloc(bytes.length), bytes.at, bytes.length), bytes.length}));
    return true;
}

static int by_time(const void *first, const void *second)
{
    const struct timed_message *a = first, *b = second;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

/* Fires the timers from one time until just before another. */
static void pass_time(struct replay *replay, int64_t from, int64_t to)
{
    struct alert_status status = {from * MILLISECONDS};
    struct error err;

    while (alerts_status(replay->engine, status.next, &status, &err) &&
           status.next < to * MILLISECONDS)
        replay->observe(replay->context, alerts_work(replay->engine, status.next, &perfect_outbox));
}

void rehearsal_play(struct rehearsal *rehearsal,
                    void (*observe)(void *context, const struct engine_output *output),
                    void *context)
{
    struct timed_message *messages = rehearsal->messages.items;
    size_t count = rehearsal->messages.count;
    struct replay replay = replay_begin(rehearsal->config);

    replay.observe = observe;
    replay.context = context;
    if (count)
        qsort(rehearsal->messages.items, count, sizeof *messages, by_time);
    for (size_t i = 0; i < count; i++) {
        int64_t now = replay.now = messages[i].time;
        struct text bytes = {messages[i].bytes, messages[i].length};
        bool is_last = i + 1 == count;

        replay_follow(&replay, bytes, engine_process(replay.engine, bytes, ENGINE_REPLAY, now));
        free(messages[i].bytes);
        messages[i].bytes = NULL;
        /* After the last, only the waits that it began are seen out. */
        pass_time(&replay, now, is_last ? now + MINUTE + 1 : messages[i + 1].time);
        rehearsal->seconds += is_last ? 0 : LESSER(messages[i + 1].time - now, DAY);
    }
    replay_end(&replay);
}

void rehearsal_free(struct rehearsal *rehearsal)
{
    for (size_t i = 0; i < rehearsal->messages.count; i++)
        free(rehearsal->messages.items[i].bytes);
    free(rehearsal->messages.items);
    arena_free(&rehearsal->scratch);
}
