/* seen.h - the fingerprints of applied messages, by which a resent one is known. */
#pragma once

#include "scoring/facts.h"
#include "scoring/state/records/workspace.h"

enum sighting {
    SEEN_NEVER,
    SEEN_IN_IMPORT, /* and it has now come live, so its results have yet to be sent */
    SEEN_BEFORE,
};

/* A message that was only quarantined is new when it comes live to be scored. */
enum sighting seen_add(struct workspace *workspace, const struct facts *facts, bool imported,
                       bool quarantined);

/* Takes two of a message's facts. */
void seen_forget(struct workspace *workspace, const uint64_t fingerprint[2], int64_t content_time);
