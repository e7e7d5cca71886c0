#include "scoring/state/records/seen.h"

#include "base/calendar.h"
#include "scoring/state/records/timeline.h"

/* Fingerprints sort by the minute of their event, then by hash. So a feed keeps to the last few
 * records however many there are, and 100 bits of hash tell the messages of one minute apart. */
enum { HASH_BITS = 36, MINUTE_BITS = 27 };

/* The numbers are stored. */
enum { KIND_LIVE = 0, KIND_IMPORTED = 1, KIND_QUARANTINED = 2 };

struct mark {
    int64_t place;
    uint64_t rest;
};

static struct mark mark_of(const uint64_t fingerprint[2], int64_t content_time)
{
    uint64_t minute = (uint64_t)(content_time / MINUTE) & (((uint64_t)1 << MINUTE_BITS) - 1);

    return (struct mark){(int64_t)(minute << HASH_BITS | fingerprint[0] >> (64 - HASH_BITS)),
                         htole64(fingerprint[1])};
}

static struct text payload_of(const struct mark *mark)
{
    return (struct text){(const char *)&mark->rest, sizeof mark->rest};
}

enum sighting seen_add(struct workspace *workspace, const uint64_t fingerprint[2],
                       int64_t content_time, bool imported, bool quarantined)
{
    struct timeline seen = timeline_open(workspace, KEY_SEEN_MESSAGES, REDOABLE_RECORD);
    struct mark mark = mark_of(fingerprint, content_time);
    struct text payload = payload_of(&mark);
    struct moment held = timeline_at(seen, mark.place);
    size_t import = moment_find_equal(held, KIND_IMPORTED, payload);
    bool was_imported = import < held.count;

    if (moment_find_equal(held, KIND_LIVE, payload) < held.count || (imported && was_imported))
        return SEEN_BEFORE;
    /* Only the live feed is guarded against a crash, so only it may try the message again. */
    if ((imported || quarantined) &&
        moment_find_equal(held, KIND_QUARANTINED, payload) < held.count)
        return SEEN_BEFORE;
    if (was_imported)
        timeline_remove(seen, mark.place, import);
    timeline_add(seen, mark.place,
                 quarantined ? KIND_QUARANTINED
                 : imported  ? KIND_IMPORTED
                             : KIND_LIVE,
                 payload);
    return was_imported ? SEEN_IN_IMPORT : SEEN_NEVER;
}

void seen_forget(struct workspace *workspace, const uint64_t fingerprint[2], int64_t content_time)
{
    struct timeline seen = timeline_open(workspace, KEY_SEEN_MESSAGES, REDOABLE_RECORD);
    struct mark mark = mark_of(fingerprint, content_time);

    if (!timeline_remove_equal(seen, mark.place, KIND_QUARANTINED, payload_of(&mark)) &&
        !timeline_remove_equal(seen, mark.place, KIND_LIVE, payload_of(&mark)))
        timeline_remove_equal(seen, mark.place, KIND_IMPORTED, payload_of(&mark));
}
