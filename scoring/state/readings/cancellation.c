/* Removes the values of a request that has been cancelled. */
#include "scoring/state/readings/filing.h"
#include "scoring/state/readings/voids.h"

/* Removes one reading of the request, if there is any. */
static bool cancel_one(struct changes *changes, struct visit *visit, int64_t time,
                       const struct cancelled_request *request)
{
    struct timeline timeline = visit_timeline(changes->workspace, visit);
    struct moment moment = timeline_at(timeline, time);

    for (size_t i = 0; i < moment.count; i++) {
        if (moment.entries[i].fresh || !kinds_have(READING_KINDS, moment.entries[i].kind))
            continue;

        struct reading reading = reading_unpack(changes->workspace, &moment.entries[i]);
        if (reading.order != request->order || !reading_may_be_from(&reading, request->issuer) ||
            reading.marks & MARK_ORDER ||
            (reading.concept == CONCEPT_VOID && !(reading.marks & MARK_DISPLACED)))
            continue;
        timeline_remove(timeline, time, i);
        changes_note_removal(changes, visit, &reading);
        if (reading_leaves_void(&reading)) {
            void_add(changes, visit, reading, 0);
            voids_forget(changes, visit, time, reading.code, true);
        }
        return true;
    }
    return false;
}

static void cancel_at(struct changes *changes, const struct stay *stay, int64_t time,
                      const struct cancelled_request *request)
{
    for (size_t side = 0; side < stay->timeline_count; side++) {
        while (cancel_one(changes, stay_visit_on(stay, side), time, request))
            continue;
    }
}

void file_cancellation(struct changes *changes, struct visit *visit,
                       const struct cancelled_request *request)
{
    /* Charted values are sought apart, so that a monitor's do not use up the reach. */
    const struct kinds searches[] = {CHARTED_KINDS, READING_KINDS};
    struct stay stay = stay_open(changes->workspace, changes->config, visit);

    for (size_t i = 0; i < 2 * COUNT_OF(searches); i++) {
        int direction = i % 2 ? 1 : -1;
        struct readings found = {.time = request->time + (direction < 0)};

        for (int step = 0;
             step < CORRECTION_REACH && stay_step(&stay, searches[i / 2], direction, &found);
             step++)
            cancel_at(changes, &stay, found.time, request);
    }
}
