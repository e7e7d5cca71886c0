/* seen.h - the fingerprints of applied messages, by which a resent one is known. */
#pragma once

#include "scoring/state/records/workspace.h"

enum sighting {
    SEEN_NEVER,
    SEEN_IN_IMPORT, /* and it has now come live, so its results have yet to be sent */
    SEEN_BEFORE,
};

/* Both take two of a message's facts. A message that was only quarantined is new when it comes live
 * to be scored. To add a run of messages a second time changes nothing. */
enum sighting seen_add(struct workspace *workspace, const uint64_t fingerprint[2],
                       int64_t content_time, bool imported, bool quarantined);
void seen_forget(struct workspace *workspace, const uint64_t fingerprint[2], int64_t content_time);
